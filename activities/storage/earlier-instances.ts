/** Starts that concern an instance which has ended: one that repeats its start, and one that compensates its writes. */

import type { Database } from "../../infra/database/database.ts";
import { resolve, resolvedBytes, type ValueStore } from "../../workflows/context/values.ts";
import { type Failure, StepwellError } from "../../workflows/contract/errors.ts";
import { NO_USAGE, type Start, type StatusName, type Usage, type Warning } from "../../workflows/contract/instance.ts";
import { isEqual, type Json, type JsonObject } from "../../workflows/contract/json.ts";
import { withoutVersion } from "../../workflows/contract/process-name.ts";
import { fitted } from "../../workflows/definition/json-schema.ts";
import type { Identity } from "../../workflows/engine/core/state.ts";
import type { Opened } from "../../workflows/engine/core/storage.ts";
import type { Ending } from "../../workflows/engine/core/work-state.ts";
import { storable } from "../sql/columns.ts";

export interface EarlierInstance {
  uid: string;
  process: string;
  version: number | null;
  status: StatusName;
  startedBy: string | null;
  isClosed: boolean;
  outcome: { result?: Json; error?: Failure } | null;
  usage: Usage | null;
  warnings: Warning[];
  started: { input: Json; version: number | null };
}

/** The latest other instance with this id that began its work. A start that was refused uses no id up. */
export async function earlierInstance(
  database: Database,
  asker: Identity,
  id: string,
): Promise<EarlierInstance | undefined> {
  const [row] = await database.query<EarlierInstance>(
    `select uid, process, version, status, started_by as "startedBy", closed_at is not null as "isClosed", outcome, usage,
       warnings, (select data from events where events.uid = instances.uid and seq = 1) as started
     from instances where id = $1 and tenant = $2 and uid <> $3 and exists (select from visits where visits.uid = instances.uid)
     order by number desc limit 1`,
    [storable(id), asker.tenant, asker.uid],
  );
  return row;
}

/** How the earlier instance ended, if this start is the same as its own. `store` has its files. */
export async function repeatOf(
  earlier: EarlierInstance,
  start: Start,
  inputSchema: JsonObject,
  store: ValueStore,
  inlineResultBytes: number,
): Promise<Extract<Opened, { repeats: object }>["repeats"] | undefined> {
  const { process, startedBy, status, outcome, usage, warnings, started } = earlier;
  if (process !== withoutVersion(start.process) || startedBy !== (start.actor ?? null)) return undefined;
  // The instance holds its input with the defaults that were filled in when it started.
  const [held, given] = [await resolve(started.input, store), start.input ?? {}];
  if (!isEqual(held, given) && !isEqual(held, fitted(inputSchema, given).value)) return undefined;
  const { result = null, error = { code: "TERMINATED", message: "The instance was terminated." } } = outcome ?? {};
  let ending: Ending = status === "cancelled" ? { status } : { status: "failed", error };
  if (status.startsWith("completed"))
    ending = {
      status: "completed",
      result: resolvedBytes(result) > inlineResultBytes ? result : await resolve(result, store),
    };
  return { ending, usage: usage ?? NO_USAGE, warnings };
}

export function requireEnded(earlier: EarlierInstance | undefined, id: string): EarlierInstance {
  if (!earlier) throw new StepwellError("NOT_FOUND", `There is no instance "${id}" that has done anything.`);
  if (earlier.isClosed) return earlier;
  throw new StepwellError("INSTANCE_OPEN", `"${id}" has not ended. Send it the command compensate instead.`);
}
