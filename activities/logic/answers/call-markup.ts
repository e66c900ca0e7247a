/**
 * Tool calls that arrive as text. A server without a parser for its model leaves the model's own markup in the answer.
 * That is read as calls where it can be, and is never taken for an answer.
 */
import { isObject, type Json } from "../../../workflows/contract/json.ts";
import { asText } from "../../../workflows/contract/text.ts";
import type { ChatReply, ChatRequest, ToolCall, ToolSpec } from "./chat.ts";
import { bracketedIn, parseJson } from "./read-json.ts";

/** How calls begin in the formats of Hermes and Qwen, Llama, Mistral, DeepSeek, Claude, gpt-oss, Kimi and Gemma. */
const OPENINGS = [
  ...["<tool_call>", "<tool_calls>", "<|tool_call", "<function=", "<function_call", "<|python_tag|>", "[TOOL_CALLS]"],
  ...["<｜tool▁call", "<｜DSML｜", "<invoke name=", "<|channel|>commentary to=", "```tool_code", "```tool_call"],
];
const LONGEST_OPENING = Math.max(...OPENINGS.map(({ length }) => length));
/** What may stand around and between calls that are written as JSON. */
const WRAPPING =
  /<\/?(?:tool_calls?|function_calls?)>|<\|(?:python_tag|eom_id|eot_id)\|>|\[TOOL_CALLS\]|```\w*|[\s,;]/g;
const NAMED_CALL = /<function=([\w-]+)>\s*(\{[\s\S]*?\})\s*<\/function>/g;
const CODE = /```(?!tool_)[\s\S]*?```|`[^`\n]+`/g;
const BARE_STARTS = ['{"name"', '{"type":"function"'];
const BARE_CALL = /^\s*(?:```\w*\s*)?\[?\s*\{\s*"(?:name|type)"[\s\S]*"(?:arguments|parameters)"/;

const UNREADABLE =
  "it holds a tool call as text, which was not run. Make the call by itself, with its arguments as JSON, or answer in words.";
const NO_TOOLS = "it holds a tool call, and there are no tools here. Answer without any.";

function openingIn(text: string): number {
  const found = OPENINGS.map((opening) => text.indexOf(opening)).filter((at) => at >= 0);
  return found.length > 0 ? Math.min(...found) : -1;
}

/** Markup that is quoted as code is being talked about. */
export function hasCallMarkup(text: string): boolean {
  const prose = text.replace(CODE, "");
  return openingIn(prose.trim() === "" ? text : prose) >= 0;
}

/** The start of a growing answer that may be shown: nothing from the place where a call begins, or may be about to. */
export function textBeforeCalls(text: string, hasTools: boolean): string {
  // Whether bare JSON is a call shows only at its end.
  const head = text
    .replace(/^\s*(?:`{1,3}[a-z]*)?\s*\[?/, "")
    .slice(0, 100)
    .replace(/\s/g, "");
  if (hasTools && BARE_STARTS.some((start) => start.startsWith(head) || head.startsWith(start))) return "";
  const opening = openingIn(text);
  if (opening >= 0) return text.slice(0, opening);
  for (let at = Math.max(0, text.length - LONGEST_OPENING); at < text.length; at++)
    if (OPENINGS.some((one) => one.startsWith(text.slice(at)))) return text.slice(0, at);
  return text;
}

/** The reply with its written calls among `toolCalls`, or with a `mistake` if they cannot be run. */
export function withWrittenCalls(
  reply: ChatReply,
  { tools = [], messages, output }: Pick<ChatRequest, "tools" | "messages" | "output">,
): ChatReply {
  const { text, toolCalls, finishReason } = reply;
  if (reply.mistake !== undefined) return reply;
  if (tools.length === 0) return toolCalls.length > 0 || hasCallMarkup(text) ? { ...reply, mistake: NO_TOOLS } : reply;
  if (toolCalls.length > 0 || finishReason !== "stop") return reply;

  const isMarked = hasCallMarkup(text);
  // An answer whose schema speaks of tools or arguments may well look like a call.
  if (!isMarked && /"(arguments|args|parameters|tool_calls)"/.test(JSON.stringify(output ?? {}))) return reply;
  if (!isMarked && !BARE_CALL.test(text))
    return isImprovisedCall(text, tools) ? { ...reply, mistake: UNREADABLE } : reply;
  const markup = text.slice(isMarked ? openingIn(text) : 0).trim();
  const calls = callsIn(markup);
  // Without markup, only the name of a tool tells a call from an answer that happens to have these keys.
  if (!isMarked && !calls?.every(({ name }) => tools.some((tool) => tool.name === name))) return reply;
  // A call that stands in the data has been copied from there, and is whatever its sender wanted.
  const isCopied = messages.some(
    ({ role, content }) => (role === "user" || role === "tool") && squeezed(content).includes(squeezed(markup)),
  );
  if (!calls || isCopied) return { ...reply, mistake: UNREADABLE };
  const before = messages.filter(({ role }) => role === "tool").length;
  // Nine letters and digits are the only form of id that every provider takes back.
  const ids = calls.map((_, at) => `text${String(before + at + 1).padStart(5, "0")}`);
  // The text stays as it is: a server that did not parse the calls does not write them back into the prompt either.
  return { ...reply, toolCalls: calls.map((call, at) => ({ ...call, id: ids[at] ?? "" })), finishReason: "tool_calls" };
}

/** Nothing but a call in a form of the model's own, such as `[find(id="1")]` or `{"tool": "find", "args": {}}`. */
function isImprovisedCall(text: string, tools: ToolSpec[]): boolean {
  const bare = text.replace(/```\w*/g, "").trim();
  const [, name] =
    /^\[?([\w-]+)\([\s\S]*\)\]?$/.exec(bare) ??
    (/^[[{][\s\S]*"(?:arguments|args|parameters|action_input)"/.test(bare)
      ? /"(?:name|tool|function|action)"\s*:\s*"([\w-]+)"/.exec(bare)
      : null) ??
    [];
  return tools.some((tool) => tool.name === name);
}

/** Without the spaces, and the escapes of a JSON string, in which a copy may differ. */
function squeezed(text: string): string {
  return text.replace(/\\n|[\s\\]/g, "");
}

/** Undefined unless the text is calls and nothing else. Words after a call are a result that the model has made up. */
function callsIn(markup: string): Omit<ToolCall, "id">[] | undefined {
  const text = markup.replace(NAMED_CALL, '{"name":"$1","arguments":$2}');
  const spans = bracketedIn(text.replaceAll("[TOOL_CALLS]", ""));
  const rest = spans.reduce((left, span) => left.replace(span, ""), text);
  if (spans.length === 0 || rest.replace(WRAPPING, "") !== "") return undefined;
  const written = spans.map(parseJson).flatMap((parsed) => ("value" in parsed ? [parsed.value].flat() : [null]));
  const calls = written.flatMap((one) => callOf(one) ?? []);
  return calls.length === written.length && calls.length > 0 ? calls : undefined;
}

function callOf(written: Json): Omit<ToolCall, "id"> | undefined {
  const call = isObject(written) && isObject(written.function) ? written.function : written;
  if (!isObject(call)) return undefined;
  const { name, arguments: args, parameters, type, id, ...others } = call;
  if (typeof name !== "string" || Object.keys(others).length > 0) return undefined;
  return { name, arguments: asText(args ?? parameters ?? {}) };
}
