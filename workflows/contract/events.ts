import type { Failure } from "./errors.ts";
import type { DataByEventType } from "./event-data.ts";
import type { Json, JsonObject } from "./json.ts";

export type EventType = keyof DataByEventType;
export type EventData<Type extends EventType> = DataByEventType[Type];

/** The events that can carry a change to the context, and so may report that HISTORY was folded. */
export type ContextEventType =
  "node.completed" | "node.failed" | "knowledge.injected" | "context.summarized" | "context.resolved";

/** What every event has besides its type and data. */
export interface EventHead {
  /** 1, 2, 3 ... with no gap. */
  seq: number;
  /** ISO 8601, in workflow time. */
  time: string;
  node?: string;
  visit?: number;
  actor?: string;
}

/**
 * Checking an event's `type` tells the compiler what its `data` holds. A newer engine may have stored types that are
 * not known here, so a reader passes over those that it has no case for, and never treats them as an error.
 */
export type InstanceEvent<Type extends EventType = EventType> = {
  [One in Type]: EventHead & { type: One; data: EventData<One> };
}[Type];

/**
 * An event as users' programs get it, which the package exports as `InstanceEvent`. It narrows in the same way, and
 * any other key of its `data` can be read as JSON, such as one that a newer engine has added.
 */
export type PublicEvent<Type extends EventType = EventType> = {
  [One in Type]: EventHead & { type: One; data: EventData<One> & JsonObject };
}[Type];

/** For `find` and `filter`, whose results then have the data of those types: `events.find(ofType("task.opened"))`. */
export function ofType<Type extends EventType>(...types: Type[]) {
  return <Event extends { type: EventType }>(event: Event): event is Extract<Event, { type: Type }> =>
    types.some((type) => type === event.type);
}

/** One of these is the last event of every instance. */
export function isFinalEvent(type: EventType): boolean {
  return /^instance\.(completed|failed|cancelled|terminated)$/.test(type);
}

/** The error that an event reports, if it reports one. */
export function errorIn({ data }: InstanceEvent): Failure | undefined {
  return "error" in data ? data.error : undefined;
}

/** The output of the visit that an event ends, if it ends one that has an output. */
export function outputIn(event: InstanceEvent): Json | undefined {
  return event.type === "node.completed" || event.type === "node.failed" ? event.data.output : undefined;
}

/** The hooks that are told of an event after it has happened. `beforeNode` is asked, not told. */
export const HOOK_OF_EVENT = {
  "instance.started": "onInstanceStart",
  "instance.completed": "onInstanceEnd",
  "instance.failed": "onInstanceEnd",
  "instance.cancelled": "onInstanceEnd",
  "node.completed": "afterNode",
  "node.failed": "onError",
  "routed.back": "onSendBack",
  "task.opened": "onTaskOpened",
  "task.assigned": "onTaskAssigned",
  "task.reminded": "onTaskReminded",
} as const satisfies Partial<Record<EventType, string>>;

export type HookName = (typeof HOOK_OF_EVENT)[keyof typeof HOOK_OF_EVENT] | "beforeNode";

type EventTypeOfHook<Name extends HookName> = {
  [Type in keyof typeof HOOK_OF_EVENT]: (typeof HOOK_OF_EVENT)[Type] extends Name ? Type : never;
}[keyof typeof HOOK_OF_EVENT];

/** What `beforeNode` is asked about. It has the form of an event, but is never stored. */
export type BeforeNodeEvent = Omit<EventHead, "seq"> & {
  type: "node.started";
  data: { input: Json; vars: JsonObject };
};

/** The events that a hook of this name gets. */
export type EventOfHook<Name extends HookName> = Name extends "beforeNode"
  ? BeforeNodeEvent & { data: JsonObject }
  : WithoutSeq<PublicEvent<EventTypeOfHook<Name>>>;

type WithoutSeq<Event> = Event extends unknown ? Omit<Event, "seq"> : never;
