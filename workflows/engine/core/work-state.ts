/** The kinds of work that can be under way in an instance: visits, children, send-backs and compensations. */
import type { Change, Working } from "../../context/overlay.ts";
import type { Failure } from "../../contract/errors.ts";
import type { Task, Warning } from "../../contract/instance.ts";
import type { Json, JsonObject } from "../../contract/json.ts";
import type { Lesson } from "../../contract/knowledge.ts";
import type { Route } from "../../definition/schema.ts";
import type { CallScope } from "./journal.ts";
import type { Settled, Span, Target } from "./state.ts";
import type { Each, IrreversibleCount, Loop, SentRequest } from "./visit-parts.ts";

/** Something under way. Its code runs from the top whenever it wakes, and finds what it has asked for in `results`. */
export interface Work {
  key: string;
  branch: string;
  results: Record<string, Settled>;
  /** Effects that have been issued and not answered, by tag. */
  waiting: Record<string, { id: string; changesWorld?: true; isTimer?: true }>;
  /** The visit that it works for, which takes it along when it is stopped. */
  owner?: string;
  /** Nothing can move it until a result or an answer arrives. */
  asleep?: boolean;
  /** It has been cancelled, and stays only until its running changes to the world have finished. */
  abandoned?: boolean;
  /** It waits for the answer to a task that other work has opened. */
  sharesTask?: true;
  /** Why it stands at an incident. */
  fault?: Failure;
}

export type Ending =
  { status: "completed"; result: Json } | { status: "failed"; error: Failure } | { status: "cancelled" };

/** How a node's work came out. */
export interface Outcome {
  /** Absent for a node that has none. */
  output?: Json;
  next: { route: Route } | { branches: string[] } | { ending: Ending; compensate?: boolean | undefined };
  reason?: string;
  /** Who chose the route and why, for a send-back's feedback. */
  sender?: { by: string; comment: Json };
  /** Set when the route is a way out of trouble. Then `set` does not run. */
  error?: Failure;
  /** Nor does it run after a timeout. */
  timedOut?: true;
  /** Another node's output is replaced, along with the variables that it had set from it. */
  corrects?: { node: string; output: Json };
  /** What else the context gains. */
  change?: Change;
  /** What the next visit's WORKING gains. */
  stamps?: JsonObject;
  /** It is an earlier visit's, which still holds. */
  isKept?: true;
  /** See `Provenance.items`. */
  items?: Json;
  warning?: Warning;
  /** What the node has found out by itself, besides `learn`. Each must come from a person or a tool, not a model. */
  lessons?: Pick<Lesson, "key" | "value" | "scope" | "visibility">[];
}

export interface Visit<Data extends object = object> extends Work {
  kind: "visit";
  id: number;
  node: string;
  working: Working;
  ephemeral: JsonObject;
  /** The node type's own state. The engine never looks inside. */
  data: Data;
  each?: Each;
  loop?: Loop;
  sentRequest?: SentRequest;
  irreversibleCount?: IrreversibleCount;
  /** A tool or a child has done its work for this visit, or may have. Starting the visit again would repeat that. */
  hasCalled?: true;
  /** Its latest failure is an incident whatever the definition says, since it says nothing about the business. */
  needsPerson?: boolean;
  /** It has made a write, or a child has completed for it. No `onError` route may then go on as if it had not. */
  hasWritten?: true;
  /** The name of the message that it is waiting for. */
  awaitedMessage?: string;
  /** The tags of what it has computed since its outcome, such as `set` and its route. An upgrade computes those again. */
  leavingTags?: string[];
  /** Past `maxVisits` and the `beforeNode` hook. */
  entryChecked?: boolean;
  outcome?: Outcome;
  /** A hash of all that goes into its result. */
  inputHash?: string;
  /** The abandoned visit whose place it takes. */
  replaces?: number | undefined;
  /** It has been found that there is nothing to keep, and the node's own work has begun. */
  isCompared?: true;
  /** When it began to wait. */
  since?: number | undefined;
  /** Who has its task, once that has been reassigned. */
  reassigned?: { seats: string[]; addedBy: [string, string][] };
  /** Present if this is one item of the `forEach` of visit `of`. It has a number, but no place on the live path. */
  item?: { of: number; index: number; value: Json; hash: Json; width: number; inputHash?: Json };
}

/**
 * What a cancellation waits for.
 * - `awaitAll`: running changes to the world, compensation, and incidents about either.
 * - `awaitRunning`: the same, but an open incident is dropped, because an admin has said to go on.
 * - `awaitNothing`: even running tools are cancelled.
 */
export type CancelMode = "awaitAll" | "awaitRunning" | "awaitNothing";

/** A child instance that has not ended. */
export interface Child extends Work {
  kind: "child";
  /** Where its owner finds the outcome. */
  tag: string;
  id: string;
  process: string;
  node: string;
  /** Its caller's place on the live path. */
  place: { visit: number; branch: string };
  /** A hash of its caller's node, its process and its input, by which a second child for the same work is known. */
  purpose?: string;
  /** Present once it is to be cancelled. */
  cancelMode?: CancelMode;
  /** It was last told that its parent is paused. */
  toldToPause?: boolean;
  /** Its records have to be read again. With `alive`, Temporal is also asked whether it still runs. */
  look?: "records" | "alive";
  /** Only people can move it. */
  interrupted: boolean;
  /** Some of the open tasks of the child and its descendants. */
  tasks: Task[];
  taskTotal: number;
}

/** The timer of a handler's `after`. */
export interface Timer extends Work {
  handler: string;
  /** The node that it runs `during`. */
  during?: string;
  since: number;
  /** It has fired, or been skipped. */
  isOver?: true;
}

export type AnyWork = Visit | SendBack | Undo | Child;

export interface SendBack extends Work {
  kind: "sendBack";
  target: Target;
  spans: Span[];
  feedback: JsonObject;
  /** Abandoned work that has to settle before anything is compensated. */
  awaits: string[];
  /** Under `then: return`: by node, the visit before its latest, where that lies in the spans too. */
  loops?: Record<string, number>;
  /** Under `then: return`: the visits that have to run again, whatever they are made from. */
  redone?: Span[];
  wasForced?: true;
  /** New data is the cause, and nobody has found fault with the target's work. */
  isForNewData?: true;
  /** What else the target's WORKING gains. */
  stamps: JsonObject;
}

/** Which writes to compensate, and what to do about one that cannot be. */
export interface UndoOrder {
  scope: CallScope;
  /** `ask` opens an `IRREVERSIBLE` incident first. */
  ifIrreversible: "ask" | "leave";
  /** The label under which those are left standing. Default: one for each node. */
  label?: string;
}

/** Compensation that is no part of a send-back. */
export interface Undo extends Work, UndoOrder {
  kind: "undo";
  node: string | null;
  /** Abandoned work that has to settle first. */
  awaits: string[];
  /** Where its owner finds that it has finished. */
  tag?: string;
  /** The abandoned visits that the new route does not reach. No node is entered until their writes are dealt with. */
  unreached?: number[];
}
