/** Everything that the core can ask of the world, and what it gets back. */

import type { Entry } from "../../context/history.ts";
import type { Mount, Overlay, VisitRef } from "../../context/overlay.ts";
import type { ContextDelta } from "../../context/parts.ts";
import type { Budget } from "../../contract/budget.ts";
import type { Answer, Command, CommandName } from "../../contract/commands.ts";
import type { Failure } from "../../contract/errors.ts";
import type { BeforeNodeEvent, HookName, InstanceEvent } from "../../contract/events.ts";
import type { FileRef } from "../../contract/files.ts";
import type { StatusName, Task, Usage, Warning } from "../../contract/instance.ts";
import type { Json, JsonObject } from "../../contract/json.ts";
import type { Archived, KnowledgeQuery, Known } from "../../contract/knowledge.ts";
import type { Assessment } from "../../contract/learning.ts";
import type { PromptReport } from "../../contract/prompt-report.ts";
import type { Proof } from "../../contract/signing.ts";
import type { Role } from "../../contract/temporal.ts";
import type { Question } from "../../definition/question.ts";
import type { Definition } from "../../definition/schema.ts";
import type { Job } from "./jobs.ts";
import type { Call, CallScope, Checkpoint } from "./journal.ts";
import type { ParentSignal } from "./parent-signals.ts";
import type { Payer, Pin, Settings, Span, Target, ToolFacts } from "./state.ts";

export interface Caps {
  /** Its ancestors, and last the instance itself. */
  payers: Payer[];
  /** What admins have raised caps to in this instance, by uid. The rest of its tree learns of it from the ledger. */
  raised?: Record<string, Budget>;
  /** What an admin has raised the tenant's day to, for this instance. */
  today?: Budget;
  /** Whether the call could pass a cap. One that cannot is charged afterwards, with no reservation. */
  binding: boolean;
}

/** A call that a model made and that has passed the node's policy. `number` counts through the visit. */
export type PlannedCall = {
  number: number;
  tool: string;
  args: Json;
  facts: ToolFacts;
  confirm: boolean | "user";
  /** Under `confirm: user`, what they are asked. */
  question?: string;
};

/** Why a call was not carried out. An error without one leaves open whether it was. */
export type Miss = "malformed" | "rejected" | "failed";
export type CallResult = { number: number; result: Json } | { number: number; error: string; miss?: Miss };

/** What the ledger needs to know of a model call. */
export interface Metered {
  node: string;
  visit: number;
  caps: Caps;
  budgetTokens: number;
  timeoutMs: number;
}

/** A model's account of a transcript's first `turns` turns. */
export type TranscriptSummary = { turns: number; text: string };

export interface ModelRequest extends Metered {
  /** The definition's hash. */
  definition: string;
  branch: string;
  context: ContextDelta;
  transcript: FileRef | null;
  summary?: TranscriptSummary;
  /** Of the calls in the transcript's last turn. */
  results: CallResult[];
  /** The calls that earlier conversations of the visit have made. */
  callsBefore?: number;
  question?: Question;
  /** The hashes of the processes that can be tools. */
  processes?: Record<string, string>;
}

export interface SummaryRequest extends Metered {
  model: string;
  mostTokens: number;
  of:
    | { entries: Entry[] }
    | { transcript: FileRef; turns: number; task: string; earlier?: TranscriptSummary }
    /** The exchanges that have just left a room's prompt, and the summary of those before them. */
    | { talk: FileRef; before: string };
}

/** A summary that cannot be used has a `problem` and no `text`. */
export type SummaryReply = { text?: string; problem?: string; usage: Usage };

/** How a child stands in the records. */
export interface ChildReport {
  id: string;
  status: StatusName;
  tasks: Task[];
  taskTotal: number;
  /** A tool that it or a descendant has called, and that cannot be undone. */
  irreversible: string | null;
  /** Once it has ended. A result has been copied into the parent's files. */
  end?: { outcome: { result: Json } | { error: Failure }; usage: Usage; warnings: Warning[] };
}

export interface ModelReply {
  answer: { output: Json } | { problem: string; text: string } | { calls: PlannedCall[]; mistakes: string[] };
  /** Present if it has grown. */
  transcript?: FileRef;
  /** The transcript is getting too long, and this many of its first turns should be summarized. */
  summarize?: number;
  /** For a node with `minConfidence`: the figure, or why there is none. */
  confidence?: number | string | undefined;
  model: string;
  usage: Usage;
  report: Omit<PromptReport, "included">;
  /** The reviewed cases and the passages that were in the prompt, and the passages that the answer cites. */
  sources?: { examples?: number[]; passages?: string[]; citations?: string[] };
  /** The hash under which the context is kept. */
  context: string;
}

export interface ToolRequest {
  tool: string;
  node: string;
  visit: number;
  /** Its number within the visit. */
  call: number;
  args: Json;
  scopes: string[];
  files: Mount[];
  timeoutMs: number;
  byModel?: true;
  /** How much of the result may stay inline, if not the usual amount. */
  inlineBytes?: number;
  /**
   * Present when the call is about to be made. `facts` is the policy that the workflow has gone by, and `tries` counts
   * the times that it has asked for this call. Temporal's own attempts are not among those.
   */
  making?: { facts: ToolFacts; tries: number };
}

export interface ToolReply {
  result: Json;
  /** The call had been made before an operator reset the workflow, and this is its result from the record. */
  wasMadeBefore?: true;
  /** Present if the tool wrote working files. */
  files?: Mount[];
  /** They make the instance end as `completed_with_warnings`. */
  warnings?: Pick<Warning, "code" | "message">[];
}

/** An activity of somebody else's worker, with its one argument. */
export type Foreign = { type: string; taskQueue: string; argument: JsonObject };

export type Person = { id: string; roles: string[] };

export interface AuthorizeRequest {
  actor: string;
  /** The seats in question, so that those whom the actor stands in for can be found. */
  seats: string[];
  /** Somebody else whose roles matter. */
  other?: string;
  timeZone?: string;
  values: { comment?: Json; data?: Json; result?: Json; text?: Json };
  form?: JsonObject;
  /** The `output` of the agent whose answer the form's data may replace. */
  corrects?: JsonObject;
  defaults?: Json;
  inlineBytes: number;
  proof: Proof;
}

export interface Caller extends Person {
  /** Those who are away and have named the actor as their substitute. */
  standsInFor: Person[];
  other?: Person & { isUnknown?: true };
  /** The one in the request, or else the directory's. */
  timeZone?: string;
  /** Why `data` does not fit the form. */
  problem?: string;
  values: { comment: Json; data: Json; result: Json; text: Json };
}

export interface RestoreRequest {
  /**
   * Engine 1 calls this `target`. A worker of that release throws on a request without one, and so leaves it to a retry
   * on a worker that can read today's snapshots.
   */
  backTo: Target;
  /** Whether to load `Restored.outcome` too. */
  withOutcome: boolean;
  /** For loops: also load these visits, and each one's `before` in turn, for as long as they lie in the spans. */
  turns?: { from: number[]; spans: Span[] };
  /** See `SendBackState.format1`. */
  format1?: { corrections: Json; rules: JsonObject; heldOutside: number[] };
}

/** A finished visit, as the records have it. */
export type Turn = VisitRef & { output: Json; kept?: Json };

/** A snapshot as it was recovered. At level 3 only `vars` can be trusted, and they are from an earlier point. */
export type Recovered = { snapshot: number; level: 1 | 2 | 3; overlay: Overlay };

export interface Restored {
  /** Each join of `backTo.via`, and last the target itself. */
  stages: { checkpoint: Checkpoint; own: Recovered; siblings: Record<string, Recovered> }[];
  /** How the target was left. Only engine 1 reads more of it than `output`. */
  outcome?: { snapshot: number; output: Json; vars: JsonObject };
  /** For each of `turns.from`, oldest first. */
  turns?: Turn[][];
}

/** A write that was left standing, with its values copied into the files of the instance that asks. */
export type LeftCall = Pick<Call, "key" | "by" | "args" | "result"> & { label: string; isSame: boolean };

/** The writes of one tool at one node. `instance` is set if a descendant made them. */
export type StandingWrites = { tool: string; node: string; count: number; instance?: string };

/** Names the answer that a review is about: that of the agent `node` in its `visit`, as the instance has it now. */
export interface CaseRequest {
  /** The definition's hash. */
  definition: string;
  node: string;
  visit: number;
  reviewVisit: number;
  answer: Json;
}

export interface AssessRequest extends CaseRequest {
  maxError: number;
  audit: number;
  /** Whether `autonomy.when` holds. */
  isAllowed: boolean;
  wasSentBack: boolean;
  startedBy: string | null;
}

export interface ReviewRequest extends CaseRequest {
  decision: string;
  /** It is the node's first decision. */
  accepts: boolean;
  by: string;
  data: Json;
}

export type HookRequest = { hook: HookName; process: string; event: InstanceEvent | BeforeNodeEvent };

export interface EffectTypes {
  model: { request: ModelRequest; reply: ModelReply };
  summarize: { request: SummaryRequest; reply: SummaryReply };
  knowledge: { request: KnowledgeQuery; reply: { entries: Known[] } };
  archive: { request: { process: string; withChildren?: true }; reply: Archived };
  assess: { request: AssessRequest; reply: Assessment };
  /** With `isCorrection`, the decision's data fits the agent's `output` and differs from its answer. */
  review: { request: ReviewRequest; reply: { isCorrection: boolean } };
  /** For a foreign tool it gives the activity to run, as `compensate` does for a foreign compensation. */
  checkTool: { request: ToolRequest; reply: Foreign | null };
  foreign: { request: Foreign & { timeoutMs: number; failsAs: string }; reply: Json };
  /** Treats what a foreign tool has returned as any other result. */
  keepResult: { request: Pick<ToolRequest, "tool" | "inlineBytes"> & { returned: Json }; reply: ToolReply };
  tool: { request: ToolRequest; reply: ToolReply };
  /** The tool's policy as it is configured now. */
  toolFacts: { request: { tool: string }; reply: ToolFacts };
  compensate: { request: { call: Call; timeoutMs: number }; reply: Foreign | null };
  hook: { request: HookRequest; reply: { refusal?: string } };
  evaluate: { request: Job; reply: JsonObject };
  admit: { request: AuthorizeRequest; reply: Caller };
  /**
   * The user ids behind some seats, in order. Null if the directory cannot list a role's members.
   * `vacant` has the seats that nobody can fill, and `unknown` the ids that are neither listed nor have ever signed in.
   * With `isPartial`, a role may have further members, who have not signed in yet.
   */
  people: {
    request: { seats: string[]; exclude: string[] };
    reply: { ids: string[] | null; vacant?: string[]; unknown?: string[]; isPartial?: true };
  };
  /** A visit by its number, with the joins between it and the outermost branch. Null if it is off the live path. */
  locate: { request: { visit: number }; reply: { target: Target | null } };
  /** Writes that have been neither compensated nor left standing, newest first. */
  calls: { request: { scope: CallScope }; reply: { calls: Call[]; more: boolean } };
  /** A call of this tool that was left standing under one of the labels: the same call, or else the latest. */
  leftCall: { request: { labels: string[]; tool: string; digest: string }; reply: LeftCall | null };
  /** The writes that stand in the tree, or in that of the instance `of`. Without `all`, only those whose work was dropped. */
  standing: { request: { all: boolean; of?: string | undefined }; reply: StandingWrites[] };
  restore: { request: RestoreRequest; reply: Restored };
  /** Another version of the instance's process. Fails if `input` does not fit it. */
  version: {
    request: { process: string; input: Json };
    /** `input` is there if the defaults of the new version have added to it. */
    reply: { process: Pin; definition: Definition; input?: Json } & Pick<Settings, "tools" | "processes">;
  };
  /** Answered once the instance may run. */
  slot: { request: { user: string | null }; reply: null };
  /** At most `tasks` tasks in all. The children in `alive` are looked for in Temporal too. */
  children: { request: { ids: string[]; alive: string[]; tasks: number }; reply: ChildReport[] };
  isAlive: { request: { uid: string; id: string }; reply: boolean };
  /** Sends a command on to a descendant, or else to each that has an incident or has spent its budget. */
  forward: { request: { to: string | null; name: CommandName; body: Command }; reply: Answer };
  /** `adopted`: it had been started before. */
  startChild: { request: { id: string; process: string }; reply: { adopted: boolean } };
  /** To the parent or a child. One that is gone is no failure. */
  signal: { request: { to: string; name: "report" | "cancel" | ParentSignal }; reply: null };
  timer: { request: { at: number }; reply: null };
}

export type EffectType = keyof EffectTypes;
export type Request<Type extends EffectType> = EffectTypes[Type]["request"];
export type ReplyTo<Type extends EffectType> = EffectTypes[Type]["reply"];

export interface Order<Type extends EffectType> {
  type: Type;
  request: Request<Type>;
  /** One line for an operator. */
  summary: string;
  /** Absent: a passing fault is retried for as long as it takes. */
  attempts?: number;
  /** Such an effect is never cancelled by a send-back, only awaited. */
  changesWorld?: true;
  /** For a model call that belongs to other workers than the model's. */
  role?: Role;
  /** A tool call that the workflow worker may make itself. */
  isLocal?: true;
}

export type Effect = { [Type in EffectType]: Order<Type> & { id: string } }[EffectType];

/** The effects that no worker of ours does. */
export type BuiltIn = "timer" | "foreign" | "startChild" | "signal";

/** Does the other effects. The activities are one, and the scenario runner is another. */
export type Performer<Target> = {
  [Type in Exclude<EffectType, BuiltIn>]: (instance: Target, request: Request<Type>) => Promise<ReplyTo<Type>>;
};
