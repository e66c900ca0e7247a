import type { JsonObject } from "./json.ts";

export type EventType =
  | "instance.started"
  | "instance.admitted"
  | "instance.interrupted"
  | "instance.paused"
  | "instance.resumed"
  | "instance.reset"
  | "instance.upgraded"
  | "instance.completed"
  | "instance.failed"
  | "instance.cancelled"
  | "instance.terminated"
  | "node.started"
  | "node.completed"
  | "node.reused"
  | "node.failed"
  | "node.cancelled"
  | "item.started"
  | "item.completed"
  | "item.failed"
  | "child.started"
  | "child.interrupted"
  | "child.resumed"
  | "child.ended"
  | "knowledge.injected"
  | "knowledge.produced"
  | "knowledge.archived"
  | "context.summarized"
  | "context.selected"
  | "context.restored"
  | "context.corrected"
  | "model.answered"
  | "tool.completed"
  | "tool.failed"
  | "tool.compensated"
  | "branch.cancelled"
  | "task.opened"
  | "task.voted"
  | "task.advised"
  | "task.retracted"
  | "task.reassigned"
  | "task.reminded"
  | "task.escalated"
  | "task.closed"
  | "routed.to"
  | "routed.back"
  | "message.received"
  | "message.replied"
  | "message.dropped"
  | "hook.failed"
  | "command.accepted"
  | "command.refused";

export interface InstanceEvent {
  /** 1, 2, 3 ... with no gap. */
  seq: number;
  type: EventType;
  /** ISO 8601, in workflow time. */
  time: string;
  node?: string;
  visit?: number;
  actor?: string;
  data: JsonObject;
}

/** One of these is the last event of every instance. */
export function isFinalEvent(type: EventType): boolean {
  return /^instance\.(completed|failed|cancelled|terminated)$/.test(type);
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
  "task.reminded": "onTaskReminded",
} as const satisfies Partial<Record<EventType, string>>;

export type HookName = (typeof HOOK_OF_EVENT)[keyof typeof HOOK_OF_EVENT] | "beforeNode";
