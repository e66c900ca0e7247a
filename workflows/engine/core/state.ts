/** An instance, as JSON. No function is ever suspended, so how far each piece of work has come is data here too. */

import type { Provenance, VisitRef } from "../../context/overlay.ts";
import type { Budget } from "../../contract/budget.ts";
import type { Command, CommandName } from "../../contract/commands.ts";
import type { Failure } from "../../contract/errors.ts";
import type { HookName, InstanceEvent } from "../../contract/events.ts";
import type { Task } from "../../contract/instance.ts";
import type { Json, JsonObject } from "../../contract/json.ts";
import type { Limits } from "../../contract/limits.ts";
import type { Listing } from "../../contract/listing.ts";
import type { Branch } from "./branch-state.ts";
import type {
  BudgetState,
  CallState,
  CommandState,
  FlowState,
  ForEachState,
  HandlerState,
  KnowledgeState,
  MessageState,
  SendBackState,
  StatusState,
  TaskState,
} from "./state-groups.ts";
import type { AnyWork, Work } from "./work-state.ts";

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
  /** Whether its key and title become search attributes. */
  listsInTemporal?: boolean;
  /** Every process that the tree may call, by the name that calls it, as it stood when the root started. */
  processes?: Record<string, Pin> | undefined;
}

export type Pin = {
  name: string;
  version: number;
  hash: string;
  /** Only of a process that can be called: it may have tasks that the starter must leave to others. */
  needsOthers?: true;
  /** Only of a process that can be called: it may have lessons, which then wait for the root. */
  learns?: true;
};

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
  /** The labels of writes that were left standing, and that this child could repeat. */
  left?: string[];
}

export type Settled = { value: unknown } | { failure: Failure };

/** Somebody who waits for the reply to a message. */
export interface Sender {
  message: number;
  commandId?: string | undefined;
  signatureVerified?: boolean | undefined;
  digest?: string | undefined;
  tickets: string[];
  /** The number of the latest visit when the message came. */
  since: number;
  reply?: { text: string; visit: string; branch: string };
}

/** A finished visit that work can be sent back to. */
export type Target = Pick<VisitRef, "visit" | "branch" | "via"> & { node: string };

/** The visits numbered `from` and up (to `to`, if given) in a branch and in the branches inside it. */
export type Span = { branch: string; from: number; to?: number };

/** A visit that a send-back has taken off the live path. */
export interface Earlier extends Provenance {
  visit: number;
  branch: string;
  output: Json;
  /** What it had put aside for its node's next visit. */
  kept?: Json;
  /** It went under `then: return`, so its task opens again with the people that it had. */
  wasReturned?: true;
  /** Its writes have not been compensated. They and its result stand if a new visit is made from the same. */
  mayStand?: true;
  /** An admin has said that writes which cannot be undone are to be left standing. */
  wasForced?: true;
}

/** A move to another version. Whatever was stored up to the event `seq` and the visit `visit` has the old node ids. */
export interface Upgrade {
  seq: number;
  visit: number;
  renamed: Record<string, string>;
  /** Old ids that work can no longer go back to, because the node is gone or lies in another parallel region. */
  lost: string[];
  /** Variables by their old names. */
  vars?: Record<string, string>;
  /** Old ids of nodes whose earlier results cannot be kept, because they now work differently. Absent: all. */
  changed?: string[];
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
  /** The instance's starter, unless they may settle this task. See `rights.ts`. */
  barredStarter?: string | undefined;
  /** The admins who have taken a voter off. None of them may then vote. */
  removedBy?: string[];
  /** While one lasts, `to` advises and `from` waits. */
  delegations: { from: string; to: string }[];
  /** Who brought each added approver in. */
  addedBy: [string, string][];
  /** The event that must be stored before the task is offered. */
  offeredAt: number;
  /** Who was awaited when `task.assigned` was last considered. A task from release 0.1.0 has none, and is not announced. */
  announced?: AwaitedPeople;
}

/** `delegators` wait for their delegate's advice. */
export type AwaitedPeople = { assignees: string[]; delegators: string[] };

export interface QueuedCommand {
  name: CommandName;
  body: Command;
  receivedAt: number;
  /** Of a command with a `commandId`. */
  digest?: string;
  /** Every sender that waits for the answer. */
  tickets: string[];
}

export type Message = {
  id: number;
  name: string;
  actor: string;
  text: Json;
  data: Json;
  /** The sender's, when it was sent. */
  roles?: string[];
  timeZone?: string;
  /** A wait has passed it over, and said so. */
  isUnmatched?: true;
};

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
  /** The work that the engine does for itself. `listing` is absent until it is first needed. */
  services: Record<Service, Work> & { listing?: Work };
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
  /** Absent until a handler needs it. */
  handlers?: HandlerState;
  knowledge: KnowledgeState;
  budget: BudgetState;
  /** The events that a hook has yet to be told of, oldest first. */
  hooks: { notices: InstanceEvent[] };
  /** Bytes that overlays have gained since their size was last checked. */
  spill: { grownBytes: number };
  /** What this instance, as a child, last told its parent to look at. */
  tree: { reported?: string };
  upgrades: Upgrade[];
  /** With hashes of what the title and the index were made from and came to, and the event at which that was checked. */
  listing?: Listing & { inputHash?: string; outputHash?: string; checkedAt?: number };
}
