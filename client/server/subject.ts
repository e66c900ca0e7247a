/** The instance that a request is about, if the caller may see it. One that they may not looks like none at all. */
import { setTimeout as delay } from "node:timers/promises";
import { type Client, type WorkflowExecutionDescription, WorkflowNotFoundError } from "@temporalio/client";
import { hasCode, StepwellError } from "../../workflows/contract/errors.ts";
import { DEFAULT_TENANT } from "../../workflows/contract/instance.ts";
import type { InstanceRow } from "../../workflows/contract/records.ts";
import { translate } from "../sdk/failures.ts";
import type { Caller } from "./caller.ts";
import type { Services } from "./services.ts";

const DESCRIBE_MS = 10_000;
const FIRST_RECORD = { polls: 200, everyMs: 50, describeEvery: 10 };

export interface Subject {
  id: string;
  /** Known with sign-in. */
  tenant: string | undefined;
  /** Whether Temporal's workflow of this id is this instance. If not, only its record is left. */
  isKept: boolean;
  record(): Promise<InstanceRow>;
}

/**
 * Workflow ids are shared by all tenants, so under sign-in each has a prefix of its own: `po-1` in `acme` is
 * `acme~po-1`. The default tenant needs one only for an id that could be taken for another's.
 */
export function qualified({ signedIn, tenant }: Caller, id: string): string {
  const prefix = `${tenant.replaceAll("%", "%25").replaceAll("~", "%7E")}~`;
  const isPlain = !signedIn || id.startsWith(prefix) || (tenant === DEFAULT_TENANT && !id.includes("~"));
  return isPlain ? id : prefix + id;
}

export function missing(id: string): StepwellError {
  return new StepwellError("NOT_FOUND", `There is no instance "${id}".`);
}

/** Throws one of Temporal's errors about the instance `id` as one of ours. */
export function rethrowing(id: string): (error: unknown) => never {
  return (error) => {
    throw translate(error, "its configured address", id);
  };
}

/** Undefined if Temporal has no such workflow. */
export function describeWorkflow(
  temporal: Client,
  id: string,
  onOutage: (error: unknown) => undefined,
): Promise<WorkflowExecutionDescription | undefined> {
  return temporal
    .withDeadline(Date.now() + DESCRIBE_MS, () => temporal.workflow.getHandle(id).describe())
    .catch((error) => (error instanceof WorkflowNotFoundError ? undefined : onOutage(error)));
}

/** `isExact`: the id comes from the records, so it gets no prefix. */
type Naming = { isExact?: boolean };

/** For a route that asks Temporal. Without sign-in it needs no database. */
export async function subjectOf(services: Services, caller: Caller, id: string, naming: Naming = {}): Promise<Subject> {
  if (!caller.signedIn) return { id, tenant: undefined, isKept: true, record: () => recordOf(services, caller, id) };
  const { row, isKept } = await find(services, caller, id, naming, rethrowing(id));
  return {
    id: row.id,
    tenant: row.tenant,
    isKept,
    record: async () => (await services.reader.instance(row.id, row.uid)) ?? row,
  };
}

/** For a message, which a wait's `from` may let somebody send who has no part in the instance. */
export async function addresseeOf(
  services: Services,
  caller: Caller,
  id: string,
  naming: Naming = {},
): Promise<{ instance: Subject; unseen?: true }> {
  try {
    return { instance: await subjectOf(services, caller, id, naming) };
  } catch (error) {
    if (!hasCode(error, "NOT_FOUND")) throw error;
    const wholeTenant = { ...caller, readScope: { tenant: caller.tenant, people: undefined } };
    return { instance: await subjectOf(services, wholeTenant, id, naming), unseen: true };
  }
}

/** For a route that reads the records, which it can while Temporal is down. */
export async function recordOf(services: Services, caller: Caller, id: string): Promise<InstanceRow> {
  return (await find(services, caller, id, {}, () => undefined)).row;
}

async function find(
  { stepwell: { temporal }, reader }: Services,
  caller: Caller,
  given: string,
  { isExact }: Naming,
  onOutage: (error: unknown) => undefined,
): Promise<{ row: InstanceRow; isKept: boolean }> {
  const readScope = caller.signedIn ? caller.readScope : undefined;
  // Children, and instances that were started through Temporal, have no prefix.
  for (const id of new Set([isExact ? given : qualified(caller, given), given])) {
    if (!/^[^\0]{1,1000}$/u.test(id)) continue;
    const describe = (): Promise<WorkflowExecutionDescription | undefined> => describeWorkflow(temporal, id, onOutage);
    const described = await describe();
    const uid = described?.raw.workflowExecutionInfo?.firstRunId || undefined;
    // Only for the caller's own tenant is a first record waited for: the wait itself would give another's away.
    const isDue =
      described?.status.name === "RUNNING" &&
      (!readScope || (described.memo?.tenant ?? DEFAULT_TENANT) === readScope.tenant);
    let current = uid === undefined ? undefined : await reader.instance(id, uid);
    for (let polls = 0; !current && isDue; polls++) {
      if (polls >= FIRST_RECORD.polls)
        throw new StepwellError("UNAVAILABLE", `Instance "${id}" has stored nothing yet. Is a storage worker running?`);
      await delay(FIRST_RECORD.everyMs);
      // A workflow that only repeats an earlier start ends without storing anything.
      const hasEnded = polls % FIRST_RECORD.describeEvery === 0 && (await describe())?.status.name !== "RUNNING";
      current = await reader.instance(id, uid);
      if (hasEnded) break;
    }
    const isKept = current !== undefined && (!readScope || current.tenant === readScope.tenant);
    const row = isKept ? current : await reader.instance(id, undefined, readScope?.tenant);
    if (row && (!readScope || (await reader.visible(readScope, [row.uid])).length > 0)) return { row, isKept };
  }
  throw missing(given);
}

/** Undefined when Temporal no longer has the instance. */
export async function unlessGone<T>({ isKept }: Subject, ask: () => Promise<T>): Promise<T | undefined> {
  return isKept ? ask().catch((error) => (hasCode(error, "NOT_FOUND") ? undefined : Promise.reject(error))) : undefined;
}
