/** How a run gets its instance: by opening a new one, or from the run before it. */
import { workflowInfo } from "@temporalio/workflow";
import type { Failure } from "../contract/errors.ts";
import { DEFAULT_TENANT, type Start, startSchema } from "../contract/instance.ts";
import { isDeeperThan, isObject, jsonBytes, withoutNulls } from "../contract/json.ts";
import { DEFAULT_LIMITS } from "../contract/limits.ts";
import { parseWith, problemsText } from "../contract/problems.ts";
import type { Definition } from "../definition/schema.ts";
import type { Effect } from "../engine/core/effects.ts";
import type { State } from "../engine/core/state.ts";
import type { Opened } from "../engine/core/storage.ts";
import { migrate } from "../engine/migrate.ts";
import { type Input, initialState } from "../engine/step.ts";
import { callStorage } from "./activities.ts";
import { unreadable } from "./payloads.ts";

/** What crosses continue-as-new. */
export interface Carried {
  fromRun: string;
  state: State;
  effects: Effect[];
  /** The store's hash of the last batch of records. */
  head: string | null;
  searchAttributes: boolean;
  /** Only a small one. Any other is loaded again by its hash. */
  definition?: Definition;
}

export type Beginning = Omit<Carried, "fromRun" | "definition"> & { definition: Definition; first?: Input };

/** No configuration allows more, and more could not be handed to an activity. */
const HARD_INPUT_BYTES = 1.5 * 1024 * 1024 + 4096;
const HARD_NESTING_LEVELS = 502;

/** Nobody but the run before can know that run's id, so nobody else can hand in a state. */
export function carriedState(argument: unknown): Carried | undefined {
  const from = workflowInfo().continuedFromExecutionRunId;
  if (!from || !isObject(argument) || argument.fromRun !== from) return undefined;
  const carried = argument as unknown as Carried;
  return { ...carried, ...migrate(carried) };
}

export async function resume(carried: Carried): Promise<Beginning> {
  const { identity, process } = carried.state;
  const definition =
    carried.definition ??
    (await callStorage("definition", [identity, process.hash], `load ${process.name}@${process.version}`));
  return { ...carried, definition };
}

/** `surplus` is a second argument that is not a carried state. */
export async function open(argument: unknown, surplus: unknown): Promise<Beginning> {
  const { firstExecutionRunId, workflowId, startTime, parent, memo } = workflowInfo();
  const parsed = parseStart(argument, surplus);
  const start = "code" in parsed ? undefined : parsed;
  const identity = { uid: firstExecutionRunId, id: workflowId, tenant: start?.tenant ?? DEFAULT_TENANT };
  const opened: Opened =
    "code" in parsed
      ? {
          refusal: parsed,
          settings: { limits: DEFAULT_LIMITS, tools: {}, hooks: [] },
          searchAttributes: false,
          process: { name: "", version: null, hash: "" },
        }
      : await callStorage(
          "open",
          [
            identity,
            parsed,
            { at: startTime.getTime(), parent: parent?.workflowId, needsNewId: memo?.startedWith !== undefined },
          ],
          `load ${parsed.process} and check the input`,
        );
  const { process, settings, searchAttributes } = opened;
  const { definition, input, key } =
    "definition" in opened ? opened : { definition: { name: process.name, nodes: {} }, input: null, key: undefined };
  const state = initialState(
    { identity, process, settings, input, key, startedBy: start?.actor ?? null, ...opened.child },
    Date.now(),
  );
  if ("repeats" in opened) {
    // It has ended before it has begun, and so stores nothing.
    const { ending, warnings, usage } = opened.repeats;
    Object.assign(state.status, { ending, warnings, closedAt: 0 });
    state.budget.usage = usage;
    return { state, definition, effects: [], head: null, searchAttributes };
  }
  const first: Input = {
    type: "start",
    via: start?.via,
    refusal: "refusal" in opened ? opened.refusal : undefined,
    compensates: "compensates" in opened ? opened.compensates : undefined,
  };
  return { state, definition, effects: [], head: null, searchAttributes, first };
}

function parseStart(argument: unknown, surplus: unknown): Start | Failure {
  if (surplus !== undefined && surplus !== null)
    return { code: "INVALID_INPUT", message: "The workflow takes one argument: { process, input, actor, tenant }." };
  const why = unreadable(argument);
  if (why !== undefined) return { code: "INVALID_INPUT", message: `The argument could not be decoded: ${why}` };
  if (isDeeperThan(argument, HARD_NESTING_LEVELS) || jsonBytes(argument) > HARD_INPUT_BYTES) {
    return { code: "TOO_LARGE", message: "The input is too large, or nested too deeply." };
  }
  const parsed = parseWith(startSchema, withoutNulls(argument));
  return "value" in parsed
    ? parsed.value
    : { code: "INVALID_INPUT", message: problemsText(parsed.problems, "The argument") };
}
