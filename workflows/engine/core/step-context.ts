/** One `step()` in progress: the state that it is changing, and what it has produced so far. */
import type { Answer } from "../../contract/commands.ts";
import {
  type EventData,
  type EventType,
  HOOK_OF_EVENT,
  type HookName,
  type InstanceEvent,
} from "../../contract/events.ts";
import type { Warning } from "../../contract/instance.ts";
import { own, toJson } from "../../contract/json.ts";
import { excerpt } from "../../contract/text.ts";
import type { Definition } from "../../definition/schema.ts";
import type { Effect } from "./effects.ts";
import type { JournalRecord } from "./journal.ts";
import type { Behaviours } from "./node-behaviour.ts";
import type { State } from "./state.ts";

/** Enough to read an instance. */
export interface Instance {
  behaviours: Behaviours;
  definition: Definition;
  state: State;
}

export interface Produced {
  effects: Effect[];
  /** Effects of earlier steps whose results are no longer wanted. */
  cancelled: string[];
  records: JournalRecord[];
  answers: { ticket: string; answer: Answer }[];
}

export interface StepContext extends Instance, Produced {
  /** Epoch milliseconds. */
  now: number;
  entropy: string;
}

export type Place = { node?: string | undefined; visit?: number | undefined; actor?: string | undefined };

const MOST_WARNINGS = 100;

export function isoTime(ms: number): string {
  return new Date(ms).toISOString();
}

/** Records a fact. The caller may add to the record what has to be stored with it. */
export function emit<Type extends EventType>(
  ctx: StepContext,
  type: Type,
  place: Place,
  data: EventData<Type>,
): JournalRecord<Type> {
  const { state } = ctx;
  const event = {
    seq: ++state.journal.written,
    type,
    time: isoTime(ctx.now),
    ...toJson(place),
    data: toJson(data),
  } as InstanceEvent;
  const hook = own<HookName>(HOOK_OF_EVENT, type);
  if (hook && state.settings.hooks.includes(hook)) state.hooks.notices.push(event);
  const record: JournalRecord = { event };
  if (state.calls.unrecorded) record.olderCalls = state.calls.unrecorded;
  delete state.calls.unrecorded;
  ctx.records.push(record);
  return record as JournalRecord<Type>;
}

export function warn({ state }: StepContext, warning: Warning): void {
  const kept = { ...warning, message: excerpt(warning.message, 500) };
  const isNew = !state.status.warnings.some(
    ({ code, message, node }) => code === kept.code && message === kept.message && node === kept.node,
  );
  // What the ending says of writes must not be crowded out.
  const most = kept.code === "WRITES_STANDING" ? 2 * MOST_WARNINGS : MOST_WARNINGS;
  if (isNew && state.status.warnings.length < most) state.status.warnings.push(kept);
}
