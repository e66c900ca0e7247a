/** The one function that builds a prompt. It runs on a model worker: prompts never enter Temporal's history. */

import type { ModelContext } from "../../../workflows/context/parts.ts";
import { citesOf, narrow } from "../../../workflows/context/scope.ts";
import { resolve, type ValueStore } from "../../../workflows/context/values.ts";
import { type Json, type JsonObject, valueAt } from "../../../workflows/contract/json.ts";
import type { PromptReport } from "../../../workflows/contract/prompt-report.ts";
import { excerpt, listed } from "../../../workflows/contract/text.ts";
import { expressionsIn } from "../../../workflows/definition/expressions/template.ts";
import type { Definition } from "../../../workflows/definition/schema.ts";
import { type LatestOutput, outputPieces } from "./earlier-outputs.ts";
import { FENCE_RULE, fence, harmless, oneMessage, UNFENCED_ANSWER } from "./fence.ts";
import type { GroundsTexts } from "./grounds-texts.ts";
import { layerPieces, type Piece, PRIORITY, pathsOf, readPieces, visitRef } from "./pieces.ts";
import { decisionRemark, type Round, roundTurns, type Said } from "./remarks.ts";
import { type Line, SHARES, selectPieces, wholeValue } from "./selection.ts";
import { type Trust, taskText, trustOf } from "./task.ts";
import { countTokens } from "./tokenizer.ts";

/** What a node asks of a model. */
export interface Ask {
  system: string;
  prompt: string;
  output?: JsonObject | undefined;
  reads?: string[] | undefined;
  trusted?: string[] | undefined;
}

export interface Prompt {
  system: string;
  /** The data and the task, as the user's message. */
  user: string;
  /** After a send-back: the earlier answers, and what was said against them. They follow the task. */
  rounds: Said[];
  /** After an unusable answer: that answer, and what was wrong with it. They go last. */
  repair: Said[];
  /** Something that the step works on did not fit, so the model must be able to `recall` it. */
  lacksData: boolean;
  report: PromptReport;
  /** How to read each piece whole, shown or not, each original that HISTORY names, and all that is behind its summary. */
  view: Map<string, () => Promise<Json>>;
}

/** What a prompt is made from, whatever its budget. */
export interface Contents {
  definition: Definition;
  ask: Ask;
  context: ModelContext;
  scope: JsonObject;
  /** False for an item of a `forEach`, and for a question that the engine asks. */
  isOwnWork: boolean;
  /** The node's send-backs, oldest first. */
  rounds: Round[];
  /** Those that HISTORY no longer has whole. */
  outputs: LatestOutput[];
  grounds?: GroundsTexts | undefined;
  /** In a chat: the turns so far, and the message to answer, which takes the place of the node's `prompt`. */
  chat?: { earlier: { content: string }[]; message: string; isRoom: boolean } | undefined;
}

export interface Brief extends Contents {
  /** Tokens for all of this. What is never cut, and what the step works on, may pass it. */
  room: number;
  /** The tokens that the model's window has for it. */
  window: number;
  /** Of what those parts leave, the share that the layers may take. */
  layerShare: number;
  /** Attached text files. */
  texts: { name: string; text: string }[];
  catalogue: string | undefined;
  hasTools: boolean;
}

export interface Sources {
  store: ValueStore;
  readOriginal(visit: number): Promise<Json>;
  /** Every visit that HISTORY stands for, with its whole output. */
  readHistory(): Promise<string>;
}

const REPORTED_NAMES = 30;
/** Of the budget, for the answers of a send-back's earlier rounds. */
const ROUNDS_SHARE = 0.4;
/** Without this, a small model announces a call, such as a refund, and the announcement becomes its answer. */
const TOOLS_RULE =
  "A message without a tool call ends your work. So never announce a call: make it, and answer afterwards.";
const KNOWLEDGE_RULE = "Apply the rules and facts under KNOWLEDGE wherever they fit. They outweigh your own guess.";

/** What `sources`, some expressions, can see of a context, with files read in. */
export async function scopeFor(sources: string[], context: ModelContext, store: ValueStore): Promise<JsonObject> {
  const working = { _retryCount: 0, _feedback: null, ...context.working };
  const whole = { input: context.input, vars: context.vars, working, ...context.cited };
  return (await resolve(narrow(whole, citesOf(sources)), store)) as JsonObject;
}

export async function buildPrompt(brief: Brief, sources: Sources): Promise<Prompt> {
  const { definition, ask, context, scope, catalogue, chat } = brief;
  const { store } = sources;
  const shown = pathsOf(expressionsIn(ask.prompt));
  const isTrusted = trustOf(definition, ask.trusted);

  const task = chat ? harmless(chat.message) : taskText(ask.prompt, scope, isTrusted);
  const remark = ask.reads ? "" : await decisionRemark(definition, context, store);
  const schema =
    ask.output &&
    `${brief.hasTools ? "Give your final answer as" : "Answer with"} JSON alone, valid against this JSON Schema:\n${JSON.stringify(ask.output)}`;
  const orders = paragraphs([remark, task, schema]);
  const files = paragraphs(brief.texts.map(({ name, text }) => fence("ATTACHMENT", [harmless(`${name}:\n${text}`)])));
  const tools = fence("TOOLS", catalogue === undefined ? [] : [harmless(catalogue)]);
  const rounds = await roundTurns(
    brief.rounds,
    { roomTokens: brief.room * ROUNDS_SHARE, hasTools: brief.hasTools },
    store,
  );
  const repair = repairTurns(context.ephemeral);
  const contentOf = (turns: { content: string }[]): string => paragraphs(turns.map(({ content }) => content));
  const ownSystem = paragraphs([ask.system, brief.hasTools && TOOLS_RULE]);
  const fixed = Object.entries({
    SYSTEM: paragraphs([ownSystem, FENCE_RULE, UNFENCED_ANSWER]),
    prompt: orders,
    conversation: contentOf([...(chat?.earlier ?? []), ...rounds]),
    attachedText: files,
    ...brief.grounds,
    catalogue: tools,
    EPHEMERAL: contentOf(repair),
  });
  const tokens = Object.fromEntries(fixed.filter(([, text]) => text).map(([name, text]) => [name, countTokens(text)]));
  const sum = (): number => Object.values(tokens).reduce((a, b) => a + b, 0);

  const pieces = ask.reads
    ? readPieces(ask.reads, scope, context, shown)
    : [
        ...(await outputPieces(brief.outputs, { definition, task, budgetTokens: brief.room }, store)),
        ...layerPieces(context, shown, brief.isOwnWork),
      ];
  const room = { budget: brief.room - sum(), window: brief.window - sum(), share: brief.layerShare };
  const lines = await selectPieces(
    pieces,
    room,
    shown.map((path) => valueAt(scope, path) ?? null),
    store,
  );
  const included: Record<string, number> = {};
  for (const [{ layer, name }, line] of lines) {
    if (line.text === "") continue;
    included[`${layer}.${name}`] = line.tokens;
    tokens[layer] = (tokens[layer] ?? 0) + line.tokens;
  }

  const absent = pieces.filter((piece) => !lines.has(piece));
  const lacksData = absent.some(
    ({ layer, priority }) => priority === PRIORITY.subject || (brief.isOwnWork && layer === "PROCESS"),
  );
  const data = [
    tools,
    files,
    ...layerTexts(pieces, lines, isTrusted),
    leftOutNote(absent, brief.hasTools || lacksData),
    brief.grounds?.passages ?? "",
    brief.grounds?.examples ?? "",
  ];
  const wantsText = !ask.output && !chat;
  const user = paragraphs([
    ...data,
    "KNOWLEDGE" in tokens && KNOWLEDGE_RULE,
    wantsText && data.some((text) => text.startsWith("<data")) && UNFENCED_ANSWER,
    orders,
  ]);
  // In a room the rule is there from the first message, so that the start of the prompt stays the same.
  const isAnyFenced = brief.hasTools || chat?.isRoom || `${user}${contentOf(rounds)}`.includes("<data");
  const paths = [...shown, ...pathsOf(ask.reads ?? [])];
  return {
    system: paragraphs([ownSystem, isAnyFenced && (wantsText ? `${FENCE_RULE} ${UNFENCED_ANSWER}` : FENCE_RULE)]),
    user,
    rounds,
    repair,
    lacksData,
    report: {
      budget: brief.room,
      total: sum(),
      tokens,
      included,
      leftOut: absent.slice(0, REPORTED_NAMES).map(({ layer, name }) => `${layer}.${excerpt(name, 80)}`),
      missing: [
        ...new Set(paths.filter((path) => (valueAt(scope, path) ?? null) === null).map((path) => path.join("."))),
      ],
    },
    view: viewOf(pieces, context, sources),
  };
}

function paragraphs(parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

/** The most stable layer comes first, so that providers' prefix caches hit. Trusted pieces follow, in no fence. */
function layerTexts(pieces: Piece[], lines: Map<Piece, Line>, isTrusted: Trust): string[] {
  const trusted = pieces.filter(({ layer, name }) => layer === "PROCESS" && isTrusted(name.split(".")));
  const textsOf = (some: Piece[]): string[] => some.flatMap((piece) => lines.get(piece)?.text || []);
  const fenced = (layer: string): Piece[] =>
    pieces.filter((piece) => piece.layer === layer && !trusted.includes(piece));
  return [...Object.keys(SHARES).map((layer) => fence(layer, textsOf(fenced(layer)))), textsOf(trusted).join("\n")];
}

function leftOutNote(absent: Piece[], canRecall: boolean): string {
  if (absent.length === 0) return "";
  const names = absent.toSorted((a, b) => a.priority - b.priority).map(({ name }) => JSON.stringify(excerpt(name, 80)));
  const advice = canRecall ? " If you need one, read or search it with the tool recall, giving its name as ref." : "";
  return `${fence("LEFT OUT", [harmless(listed(names))])}\nThere was no room to show these.${advice}`;
}

function repairTurns({ lastError, partialText }: JsonObject): Said[] {
  if (typeof lastError !== "string") return [];
  const objection: Said = { role: "user", content: `${harmless(lastError)}\n\nAnswer again, and put that right.` };
  const hasText = typeof partialText === "string" && partialText.trim() !== "";
  return hasText ? [{ role: "assistant", content: oneMessage(partialText) }, objection] : [objection];
}

function viewOf(
  pieces: Piece[],
  { history }: ModelContext,
  { store, readOriginal, readHistory }: Sources,
): Prompt["view"] {
  const shortened = history.flatMap((entry) => ("original" in entry && entry.original ? entry.visit : []));
  return new Map([
    ...pieces.map((piece) => [piece.name, () => wholeValue(piece, store)] as const),
    ...shortened.map((visit) => [visitRef(visit), () => readOriginal(visit)] as const),
    ...(history.some((entry) => "summary" in entry) ? [["summary", readHistory] as const] : []),
  ]);
}
