/** The groups of `State`, each named after the part of the engine that owns it. */
import type { StoredContext } from "../../context/parts.ts";
import type { Budget } from "../../contract/budget.ts";
import type { Answer } from "../../contract/commands.ts";
import type { Progress, Usage, Warning } from "../../contract/instance.ts";
import type { Json, JsonObject } from "../../contract/json.ts";
import type { Call, CallScope } from "./journal.ts";
import type { Earlier, Message, OpenTask, QueuedCommand, Sender, Target } from "./state.ts";
import type { IrreversibleCall } from "./visit-parts.ts";
import type { Ending, Timer } from "./work-state.ts";

/** How the instance stands as a whole. */
export interface StatusState {
  /** It waits for room among its tenant's running instances. */
  queued: boolean;
  paused: boolean;
  /** It is paused only because its parent is. */
  pausedByParent?: true;
  /** When the present pause began, and how long all earlier ones have lasted. */
  pausedSince?: number;
  pausedMs?: number;
  /** Only a person's answer can move it. */
  interrupted: boolean;
  /** An operator's reset has been noticed, and no admin has yet said to go on. */
  wasReset: boolean;
  warnings: Warning[];
  /** Present from the moment that it begins to end. */
  ending?: Ending;
  /** The writes to compensate before it ends. */
  undoAtEnd?: CallScope | undefined;
  /** The number of the final event. */
  closedAt?: number;
}

export interface TaskState {
  open: OpenTask[];
  /** How many tasks each node has had, and how the last one closed. */
  log: Record<string, { count: number; id: string; closed?: string }>;
  /** The latest decision or vote at each node, which `retract` can take back. */
  lastDecisions: Record<string, { task: string; by: string; visit: number; branch: string; seq: number }>;
}

export interface CommandState {
  /** The first is the one that is being judged. */
  queue: QueuedCommand[];
  /** The latest answers, oldest first. A repeat of a `commandId` gets the same answer. */
  answers: [commandId: string, answer: Answer, signatureVerified?: boolean, digest?: string][];
}

export interface MessageState {
  /** The messages that no visit has finished with yet. */
  inbox: Message[];
  senders: Sender[];
  /** Who has written to a conversation as its user: the first to do so, and the latest others. */
  users?: string[];
  /** The language of the user's messages, which goes with them from node to node. */
  language?: "en" | "zh";
  /** The latest who have written to it for a task that took it over. */
  staff?: string[];
  /** What a user has asked for at a conversation node that had no room for it. The next such node gets it. */
  wish?: Message & { text: string; node: string };
  /** A task has given the conversation `node` back, with this note. */
  handedBack?: { node: string; note: Json };
  receipts?: Receipt[];
}

/** What a user is to be told once the steps after a finished entry are over. `core/receipts.ts` keeps it. */
export interface Receipt {
  node: string;
  room: string;
  branch: string;
  /** The message that finished the entry. */
  message: number;
  texts: { done: string; failed: string };
  /** `counters.sendBack` at that time. */
  sendBacks: number;
  hasWritten?: true;
  hasFailed?: true;
  /** A person or a condition has chosen the way since, so a write may as well be that of a refusal. */
  hasChosen?: true;
}

export interface FlowState {
  /** How often each node has been entered. */
  visits: Record<string, number>;
  /** The visits that no longer count against a node's `maxVisits`, after an admin has let it go on or a user has written. */
  visitLimitOffsets: Record<string, number>;
}

export interface ForEachState {
  /** By node, the results of a `forEach` with a `key`. They outlive a send-back that compensates none of them. */
  keyedResults: JsonObject;
  /** How each node's last finished `forEach` came out. */
  progress: Record<string, Progress>;
}

/** Of calls to tools and models. */
export interface CallState {
  /** The record of writes is in the database. All that follows only says when it is worth asking. */
  hasWrites: boolean;
  /** Some write may stand although its work was dropped or has failed. */
  hasStranded: boolean;
  /** Each node's latest call that cannot be undone, so that a send-back past it can be refused at once. */
  irreversible: Record<string, IrreversibleCall>;
  /** By node, the label under which writes of its earlier visits were left standing. Read it with `leftLabelsAt`. */
  left: Record<string, string>;
  /** The latest of those that have been taken over, which the database may not know yet. */
  takenOver: string[];
  /** The latest children that did not complete, by a hash of their node and input. */
  failedChildren: Record<string, string>;
  /** Set by a migration: writes that are missing from the record. They go out with the next event. */
  unrecorded?: Call[];
  /** The context was rebuilt after records were lost, so a person must confirm the next change to the world. */
  confirmNextWrite: boolean;
  /** The context that the last model call stored. The next call sends only what differs from it. */
  modelContext: StoredContext | null;
}

export interface SendBackState {
  /** How often each declared send-back has been taken, by `from>to`. */
  counts: Record<string, number>;
  /** By node, the visits that send-backs have abandoned, oldest first. Each stays until a new visit takes its place. */
  earlier: Record<string, Earlier[]>;
  /** Present from a `then: return` until the work is back where it stood. */
  walk?: Walk;
  /** Set by a migration: a `then: return` that has to begin again, as a walk forward. */
  toResume?: { target: Target; sender: string; feedback: JsonObject }[];
  /** Set by a migration: corrections that the stored snapshots lack. Only the worker that restores those reads them. */
  format1?: Json;
}

export interface Walk {
  /** The nodes at which work stood. Nothing beyond them was abandoned. */
  stops: string[];
  /** Those of them that sent the work back, and have not had it again. */
  senders: string[];
  /** The outputs that have come out differently so far, each as `{ node, before, after }`. */
  changes: JsonObject[];
}

/** Of the definition's `on`. */
export interface HandlerState {
  /** How often each handler has acted. */
  counts: Record<string, number>;
  /** Those whose `until` has been reached. */
  expired: string[];
  /** How often each node has been entered again only because a handler or an upgrade restarted its visit. */
  reopened: Record<string, number>;
  /** Each variable as a handler last wrote it, and the event that did. A send-back writes it again. */
  written: Record<string, { value: Json; seq: number }>;
  timers: Record<string, Timer>;
  /** A handler has taken the work away from these nodes. Until it is back, only those with `during` or `until` are heard. */
  leftAt?: string[];
}

export interface KnowledgeState {
  /** The latest keys that have been injected. */
  injected: string[];
  /** Whether any visit has produced a lesson. */
  hasLessons: boolean;
  /** A look-up serves until this changes. See `expireKnowledge`. */
  epoch: number;
}

export interface BudgetState {
  usage: Usage;
  /** The model calls before a conversation's latest message. The default cap counts from there. */
  callsBefore?: number;
  /** How often admins have raised a cap. */
  raises: number;
  /** What they have raised the caps to, by the uid of the instance whose budget it is. */
  caps: Record<string, Budget>;
  /** The same for the tenant's budget of one day. */
  today: { day: string; caps: Budget } | null;
}
