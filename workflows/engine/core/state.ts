/** An instance, as JSON. No function is ever suspended, so how far each piece of work has come is data here too. */

import type { Change, Overlay, VisitRef, Working } from "../../context/overlay.ts";
import type { Budget } from "../../contract/budget.ts";
import type { Command, CommandName } from "../../contract/commands.ts";
import type { Failure } from "../../contract/errors.ts";
import type { HookName, InstanceEvent } from "../../contract/events.ts";
import type { Task, Warning } from "../../contract/instance.ts";
import type { Json, JsonObject } from "../../contract/json.ts";
import type { Lesson } from "../../contract/knowledge.ts";
import type { Limits } from "../../contract/limits.ts";
import type { Route } from "../../definition/schema.ts";
import type {
  BudgetState,
  CallState,
  CommandState,
  FlowState,
  ForEachState,
  KnowledgeState,
  MessageState,
  SendBackState,
  StatusState,
  TaskState,
} from "./state-groups.ts";
import type { Each, IrreversibleCount, Loop, SentRequest } from "./visit-parts.ts";

/** The id of the outermost branch. Any other is the path of branch names that leads to it, such as `legal/eu`. */
export const ROOT = "";

export interface Identity {
  /** The first run's id. Records are keyed by it, because workflow ids get reused. */
  uid: string;
  id: string;
  tenant: string;
  /** Only in an activity's argument: the engine that calls. Engine 1 sends none. */
  engine?: number;
}

/** What the workflow must know of a tool before it schedules a call. */
export type ToolFacts = {
  risk: "read" | "write" | "external";
  repeatable: boolean;
  /** How a finished call is dealt with when work is sent back past it. */
  undo: "unneeded" | "compensate" | "impossible";
  confirm: boolean;
  assignees?: string[];
  timeoutMs?: number;
  /** The call starts a child instance of the process with the tool's name. */
  isProcess?: true;
  /** It is a Temporal activity on somebody else's worker. */
  isForeign?: true;
  isLocal?: true;
};

/** The configuration as it stood when the instance started. */
export interface Settings {
  limits: Limits;
  tools: Record<string, ToolFacts>;
  hooks: HookName[];
  /** Whether the instance has to wait for room among its tenant's running instances. */
  queues?: boolean;
  /** Every process that the tree may call, by the name that calls it, as it stood when the root started. */
  processes?: Record<string, Pin> | undefined;
}

export type Pin = { name: string; version: number; hash: string };

/** An instance whose budget covers a call. */
export type Payer = { uid: string; id: string; caps: Budget };

/** What a child knows of the tree above it. */
export interface Ancestry {
  /** The root first, the parent last. */
  ancestors: Payer[];
  /** The call's own budget. */
  budget: Budget;
  /** Its share of the steps that the tree may run at once. */
  width: number;
}

export type Settled = { value: unknown } | { failure: Failure };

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
  next: { route: Route } | { branches: string[] } | { ending: Ending };
  reason?: string;
  /** Who chose the route and why, for a send-back's feedback. */
  sender?: { by: string; comment: Json };
  /** Set when the route is a way out of trouble. Then `set` does not run. */
  error?: Failure;
  /** Nor does it run after a timeout. */
  timedOut?: true;
  /** What else the context gains. */
  change?: Change;
  /** What the next visit's WORKING gains. */
  stamps?: JsonObject;
  inputHash?: string;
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
  /** The name of the message that it is waiting for. */
  awaitedMessage?: string;
  /** The tags of what it has computed since its outcome, such as `set` and its route. An upgrade computes those again. */
  leavingTags?: string[];
  /** Past `maxVisits` and the `beforeNode` hook. */
  entryChecked?: boolean;
  outcome?: Outcome;
  /** Those who may not settle it, not even by skipping it or jumping past it. */
  exclude?: string[];
  /** The visit on the live path that this one stands in for, under `then: return`. */
  replaces?: Target;
  /** Present if this is one item of the `forEach` of visit `of`. It has a number, but no place on the live path. */
  item?: { of: number; index: number; value: Json; hash: Json; width: number };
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

export type AnyWork = Visit | SendBack | Child;

/** Somebody who waits for the reply to a message. */
export interface Sender {
  message: number;
  commandId?: string | undefined;
  signatureVerified?: boolean | undefined;
  tickets: string[];
  /** The number of the latest visit when the message came. */
  since: number;
  reply?: { text: string; visit: string; branch: string };
}

/** A finished visit that work can be sent back to. */
export type Target = VisitRef & { node: string };

/** The visits numbered `from` and up (to `to`, if given) in a branch and in the branches inside it. */
export type Span = { branch: string; from: number; to?: number };

export interface SendBack extends Work {
  kind: "sendBack";
  target: Target;
  spans: Span[];
  feedback: JsonObject;
  /** Abandoned work that has to settle before anything is compensated. */
  awaits: string[];
  /** Under `then: return`, where work goes on afterwards. */
  sender?: { node: string; working: Working };
  /** What else the target's WORKING gains. */
  stamps: JsonObject;
}

/** A parallel region that is open. */
export type Region = {
  split: string;
  join: string;
  /** The branches that started and have not been dropped, in declared order. */
  branches: string[];
  need: number;
  /** The node whose output each branch starts from. */
  previous: string | null;
  /** No visit in the region has a lower number. */
  firstVisit: number;
  splitAt: string;
};

/** A `then: return` under way: only the target runs again, in the context that it had the first time. */
export interface Detour {
  target: Target;
  context: Overlay;
  /** The variables as the target left them last time. */
  oldVars: JsonObject;
  sender: { node: string; working: Working };
}

export type Position =
  | { kind: "entering"; node: string; working: Working }
  | { kind: "busy"; work: string }
  | { kind: "parallel" }
  | { kind: "arrived"; previous: string | null }
  | { kind: "stopped" };

export interface Branch {
  id: string;
  overlay: Overlay;
  /** The event that last changed the overlay, which names its snapshot. 0 is the empty overlay. */
  snapshot: number;
  /** Changes since a snapshot last held the whole overlay. */
  depth: number;
  at: Position;
  region?: Region;
  detour?: Detour;
  /** What `knowledge.epoch` was when it last looked knowledge up. */
  knownAt?: number;
}

/** A new answer from a target that ran again alone. It outlives a later send-back that does not reach the target. */
export interface Correction {
  seq: number;
  target: Target;
  oldOutput: Json;
  output: Json;
  vars: Record<string, { before: Json; old: Json; fresh: Json }>;
}

/** A move to another version. Whatever was stored up to the event `seq` and the visit `visit` has the old node ids. */
export interface Upgrade {
  seq: number;
  visit: number;
  renamed: Record<string, string>;
  /** Old ids that work can no longer go back to, because the node is gone or lies in another parallel region. */
  lost: string[];
}

/** A person's answer to a task. `comment` and `data` may be references. */
export type Reply = { decision: string; by: string; comment: Json; data: Json; for?: string; votes?: JsonObject[] };

export interface OpenTask extends Omit<Task, "assignees"> {
  work: string;
  tag: string;
  visit: number | null;
  /** Who may answer now: user ids, `role:NAME` or `anyone`. */
  seats: string[];
  exclude: string[];
  /** While one lasts, `to` advises and `from` waits. */
  delegations: { from: string; to: string }[];
  /** Who brought each added approver in. */
  addedBy: [string, string][];
  /** The event that must be stored before the task is offered. */
  offeredAt: number;
}

export interface QueuedCommand {
  name: CommandName;
  body: Command;
  receivedAt: number;
  /** Every sender that waits for the answer. */
  tickets: string[];
}

export type Message = { id: number; name: string; actor: string; text: Json; data: Json };

export type Service =
  "admission" | "commands" | "hooks" | "spill" | "summary" | "children" | "liveness" | "report" | "reset" | "closing";

export interface State {
  /** The engine whose format this object has. See `migrate.ts`. */
  version: number;
  identity: Identity;
  process: { name: string; version: number | null; hash: string };
  startedBy: string | null;
  startedAt: string;
  settings: Settings;
  input: Json;
  ancestry?: Ancestry;

  // What every part of the engine works with.

  branches: Record<string, Branch>;
  works: Record<string, AnyWork>;
  services: Record<Service, Work>;
  /** The last number given to each of these. */
  counters: { visit: number; effect: number; task: number; sendBack: number; message: number; child: number };
  /** The latest event made, the latest known to be stored, and the latest that something is waiting to see stored. */
  journal: { written: number; stored: number; awaited: number };

  // One group for each owner. See `state-groups.ts`.

  status: StatusState;
  tasks: TaskState;
  commands: CommandState;
  messages: MessageState;
  flow: FlowState;
  forEach: ForEachState;
  calls: CallState;
  sendBack: SendBackState;
  knowledge: KnowledgeState;
  budget: BudgetState;
  /** The events that a hook has yet to be told of, oldest first. */
  hooks: { notices: InstanceEvent[] };
  /** Bytes that overlays have gained since their size was last checked. */
  spill: { grownBytes: number };
  /** What this instance, as a child, last told its parent to look at. */
  tree: { reported?: string };
  upgrades: Upgrade[];
}
