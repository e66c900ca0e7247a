/**
 * The `data` of each type of event. This table is the one source of the event types: the compiler holds `emit` and
 * every reader to it. Import it for its types only, so that the workflow does not build the schemas.
 *
 * Events are stored for good, so a field may be added here as optional, but never renamed or removed.
 * Any field of the type `json` may hold a reference to a file instead, if its value was too large to travel inline.
 */
import { z } from "zod";
import { COMMAND_NAMES, commandSchemas } from "./commands.ts";
import type { Failure } from "./errors.ts";
import { TASK_KINDS, type Usage, type Warning } from "./instance.ts";
import { jsonSchema as json, jsonObjectSchema as jsonObject } from "./json.ts";
import { KNOWLEDGE_SCOPES } from "./knowledge.ts";
import { assessmentSchema } from "./learning-shapes.ts";

const object = z.strictObject;
const text = z.string();
const texts = z.array(text);
const int = z.int();
const nothing = object({});

const failure = object({ code: text, message: text, about: text.optional() }) satisfies z.ZodType<Failure>;
const warning = object({ code: text, message: text, node: text.optional() }) satisfies z.ZodType<Warning>;
const usage = object({
  calls: int,
  inputTokens: z.number(),
  cachedTokens: z.number(),
  outputTokens: z.number(),
  cost: z.number(),
}) satisfies z.ZodType<Usage>;

/** An event that changes the context has `folded` if the change made HISTORY fold its oldest entries into one. */
const changesContext = { folded: object({ entries: int, tokensBefore: int, tokensAfter: int }).optional() };

const totals = { usage, warnings: z.array(warning) };

const instanceEvents = {
  /** `version` is null if the definition could not be loaded. `via` is the system that acted for the starter. */
  "instance.started": object({
    process: text,
    version: int.nullable(),
    input: json,
    via: text.optional(),
    key: text.optional(),
  }),
  /** Its `title` or `index` has changed. `failed` says why one of them, such as `index.amount`, has no value. */
  "instance.indexed": object({
    title: text.optional(),
    index: z.record(text, z.union([text, z.number(), z.boolean(), z.null()])).optional(),
    failed: z.record(text, text).optional(),
  }),
  /** It had been queued by a quota, and may now run. */
  "instance.admitted": nothing,
  /** Nothing can move until somebody answers one of these tasks. */
  "instance.interrupted": object({ tasks: texts }),
  "instance.paused": nothing,
  "instance.resumed": nothing,
  "instance.reset": nothing,
  /** `map` has the new ids of renamed nodes, and `restarted` the changed nodes whose visits begin again. */
  "instance.upgraded": object({
    from: int.nullable(),
    to: int,
    map: z.record(text, text),
    restarted: texts,
    vars: z.record(text, text).optional(),
  }),
  "instance.completed": object({ status: z.enum(["completed", "completed_with_warnings"]), result: json, ...totals }),
  "instance.failed": object({ status: z.literal("failed"), error: failure, ...totals }),
  "instance.cancelled": object({ status: z.literal("cancelled"), ...totals }),
  "instance.terminated": object({ status: z.literal("terminated") }),
};

/** How a visit left its node. A visit that fails and stays, at an incident, has only `error`. */
const departure = {
  output: json.optional(),
  /** The variables that it wrote. */
  set: texts.optional(),
  /** Where the work went: on `to` a node, `back` to an earlier one, or into the `branches` of a split. */
  to: text.optional(),
  back: text.optional(),
  branches: texts.optional(),
  timedOut: z.literal(true).optional(),
  /** The agent whose output a reviewer has replaced with the `data` of this one. */
  corrected: text.optional(),
  /** Only from release 0.1.0, where `then: return` ran its target by itself, in the place of its earlier visit. */
  alone: z.literal(true).optional(),
  ...changesContext,
};

const nodeEvents = {
  /** `type` is the node's type. */
  "node.started": object({ type: text, branch: text }),
  "node.completed": object(departure),
  /** `from` is the visit whose output is used again. */
  "node.reused": object({ from: int }),
  /** The decision, write or message of the visit `from` stands. With `items`, so many of a `forEach`'s items do. */
  "node.kept": object({ from: int, items: int.optional() }),
  "node.failed": object({ ...departure, error: failure }),
  "node.cancelled": object({ reason: text }),
  /** `of` is the visit of the `forEach` that the item belongs to. */
  "item.started": object({ of: int, index: int, label: text.optional() }),
  "item.completed": object({ index: int }),
  "item.failed": object({ index: int, error: failure }),
  "child.started": object({ child: text, process: text, version: int, label: text.optional() }),
  "child.interrupted": object({ child: text }),
  "child.resumed": object({ child: text }),
  "child.ended": object({ child: text, error: failure.optional() }),
  "branch.cancelled": object({ branch: text }),
  /** `rules` count from 1, and are empty where `otherwise` applied. `conditions` are their cells. */
  "table.decided": object({ rules: z.array(int), conditions: z.array(json), inputs: json }),
  "routed.to": object({ to: text, comment: json }),
  "routed.back": object({
    to: text,
    toVisit: int,
    then: commandSchemas.routeBack.shape.then.unwrap(),
    comment: json,
    /** The tools whose calls stay in effect, because the send-back was forced past them. */
    notCompensated: texts.optional(),
  }),
};

const summary = { usage, problem: text.optional(), ...changesContext };

const contextEvents = {
  "knowledge.injected": object({
    entries: z.array(
      object({ id: text, key: text, scope: z.enum(KNOWLEDGE_SCOPES), node: text.optional(), confidence: z.number() }),
    ),
    ...changesContext,
  }),
  "knowledge.produced": object({ keys: texts }),
  /** How many lessons had each effect on the store. */
  "knowledge.archived": object({ created: int, confirmed: int, disputed: int, replaced: int, repeated: int }),
  /** `problem` says why the model's summary could not be used. */
  "context.summarized": z.discriminatedUnion("of", [
    object({ of: z.literal("HISTORY"), branch: text, ...summary }),
    object({ of: z.literal("transcript"), turns: int, ...summary }),
    object({ of: z.literal("room"), room: text, ...summary }),
  ]),
  /** What went into a prompt: its tokens by layer, what did not fit, and what was cited but had no value. */
  "context.selected": object({ budget: int, total: int, tokens: z.record(text, int), leftOut: texts, missing: texts }),
  /** `level` is the recovery level that it took: 1 from a snapshot, 2 from the events, 3 rebuilt with losses. */
  "context.restored": object({ branch: text, level: z.literal([1, 2, 3]) }),
  /** A person has settled these variables, on which parallel branches had disagreed. */
  "context.resolved": object({ branch: text, variables: texts, ...changesContext }),
  /** Only from release 0.1.0. */
  "context.corrected": object({ branch: text, ...changesContext }),
};

const callEvents = {
  "model.answered": object({
    model: text,
    attempt: int,
    usage,
    confidence: z.union([z.number(), text]).optional(),
    /** Only in a conversation. Any other node's answer is the output of its `node.completed`. */
    answer: json.optional(),
    /** Why the answer was not accepted. */
    problem: text.optional(),
    /** The numbers of the tool calls that it asked for, and what was wrong with those that could not be made. */
    calls: z.array(int).optional(),
    mistakes: texts.optional(),
    /** The numbers of the reviewed cases that the prompt had as examples. */
    examples: z.array(int).optional(),
    /** The passages that the prompt had, and those that the answer cites, each as `library#number`. */
    passages: texts.optional(),
    citations: texts.optional(),
  }),
  /** Only a call that a model asked for has `call`, which is its number, and `result`. */
  "tool.completed": object({ tool: text, args: json, call: int.optional(), result: json.optional() }),
  "tool.failed": object({ tool: text, args: json, call: int, error: failure }),
  "tool.compensated": object({ tool: text, skipped: z.literal(true).optional() }),
  /** Its work was dropped, and it has no `compensate`. */
  "tool.leftStanding": object({ tool: text, args: json }),
  /** A call that had been left standing serves in the place of a second one. */
  "tool.kept": object({ tool: text, args: json }),
  "hook.failed": object({ hook: text, message: text }),
};

const offer = object({ task: text, kind: z.enum(TASK_KINDS), assignees: texts, decisions: texts, details: jsonObject });

/** A person's answer to a task. `for` is the person on whose behalf it was given. */
const reply = object({
  task: text,
  decision: text,
  by: text,
  comment: json,
  data: json,
  for: text.optional(),
  votes: z.array(jsonObject).optional(),
});

const peopleEvents = {
  /** Whether a review with `autonomy` needs a person, and why. `of` is the agent whose answer it is about. */
  "review.assessed": assessmentSchema.extend({ of: text, maxError: z.number() }),
  "task.opened": offer,
  /** Somebody new is awaited: those in `added`, but for anybody in `exclude`. `assignees` has all who are awaited now. */
  "task.assigned": object({
    task: text,
    kind: z.enum(TASK_KINDS),
    added: texts,
    assignees: texts,
    exclude: texts,
    title: text.optional(),
  }),
  "task.voted": reply.extend({ seat: text }),
  "task.advised": reply.extend({ for: text }),
  "task.retracted": object({ task: text, decision: text }),
  "task.reassigned": object({
    task: text,
    mode: commandSchemas.reassign.shape.mode,
    to: text,
    from: text.optional(),
    comment: json,
  }),
  "task.reminded": offer,
  "task.escalated": object({ task: text, to: texts, assignees: texts }),
  /** It was either answered or withdrawn, and `withdrawn` gives the reason. */
  "task.closed": z.union([reply, object({ task: text, withdrawn: text })]),
  /** A handler of `on` has acted, on a message or a timer. `set` names the variables that it wrote. */
  "handler.fired": object({ name: text, set: texts.optional(), to: text.optional(), back: text.optional() }),
  /** A handler has written variables, which this branch now sees. */
  "context.written": object({ branch: text }),
  /** `text` is the message's `data` if it had no text. */
  "message.received": object({ text: json }),
  "message.replied": object({ text, room: text.nullable() }),
  /** A wait has passed it over. It is kept, since a later visit may take it. */
  "message.unmatched": object({ name: text, text: json, data: json, reason: text }),
  "message.dropped": object({ name: text, text: json, data: json, reason: text.optional() }),
  /** `digest` tells a repeat of the `commandId` from another command that uses it. */
  "command.accepted": object({
    command: z.enum(COMMAND_NAMES),
    commandId: text.optional(),
    digest: text.optional(),
    via: text.optional(),
    args: jsonObject,
  }),
  /** `command` is the name that was sent, which may be that of no command. */
  "command.refused": object({
    command: text,
    commandId: text.optional(),
    via: text.optional(),
    code: text,
    message: text,
  }),
};

export const eventDataSchemas = { ...instanceEvents, ...nodeEvents, ...contextEvents, ...callEvents, ...peopleEvents };

export type DataByEventType = { [Type in keyof typeof eventDataSchemas]: z.infer<(typeof eventDataSchemas)[Type]> };
