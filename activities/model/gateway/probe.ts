/** Finds out what a model can do, with five small requests that the provider bills. */
import type { ModelSettings } from "../../../infra/config/model.ts";
import { messageOf } from "../../../workflows/contract/errors.ts";
import { type JsonObject, valueAt } from "../../../workflows/contract/json.ts";
import { withWrittenCalls } from "../../logic/answers/call-markup.ts";
import type { ChatMessage, ChatReply, ChatRequest } from "../../logic/answers/chat.ts";
import { parsed } from "../apis/fields.ts";
import { PRESETS, presetOf } from "../endpoints/presets.ts";
import { Gateway } from "./gateway.ts";

export interface Ability {
  name: "reachable" | "structured output" | "tools" | "logprobs";
  works: boolean;
  /** If it does not work, this says how to mend it. */
  detail: string;
}
type Finding = Omit<Ability, "name">;
type Ask = (request: ChatRequest) => Promise<ChatReply>;

/** Leaves a reasoning model room to think first. */
const MAX_TOKENS = 4000;
const TIMEOUT = "2m";
const CITY: JsonObject = {
  type: "object",
  properties: { city: { type: "string" } },
  required: ["city"],
  additionalProperties: false,
};
const WEATHER = { name: "get_weather", description: "Gives the present weather in a city.", parameters: CITY };
const FORMATS = { schema: "by JSON Schema", json: "by JSON mode", prompt: "by the prompt alone" };
const OWN_NETWORK = /^(localhost|127\.|10\.|192\.168\.|172\.(1[6-9]|2\d|3[01])\.|\[::1\]|[\w-]+$)|\.(local|internal)$/;

const works = (detail: string): Finding => ({ works: true, detail });
const lacks = (detail: string): Finding => ({ works: false, detail: detail.trim() });

/** Of a model that cannot be reached, that is all it tells. */
export async function probeModel(name: string, settings: ModelSettings): Promise<Ability[]> {
  // A failover would answer for a model that is broken.
  const gateway = new Gateway({ [name]: { ...settings, timeout: settings.timeout ?? TIMEOUT, failover: undefined } });
  // Like an agent, it takes a tool call that the model has written as text.
  const ask: Ask = async (request) =>
    withWrittenCalls(await gateway.chat(request, { signal: new AbortController().signal, attempt: 1 }), request);
  const asking = (content: string, more: Partial<ChatRequest> = {}): ChatRequest => ({
    model: name,
    messages: [{ role: "user", content }],
    maxTokens: MAX_TOKENS,
    ...more,
  });
  // The gateway's errors bring their own advice.
  const attempt = async (ability: Ability["name"], find: () => Promise<Finding>): Promise<Ability> => ({
    name: ability,
    ...(await find().catch((error) => lacks(messageOf(error)))),
  });

  const reachable = await attempt("reachable", async () => {
    const { model } = await ask(asking("Say OK."));
    const window = gateway.windowOf(name);
    return works(`${model} answers${window ? `, and prompts are fitted to ${window} tokens` : ""}`);
  });
  if (!reachable.works) return [reachable];
  return [
    reachable,
    await attempt("structured output", async () => {
      const prompt = `What is the capital of France? Answer only with JSON that fits ${JSON.stringify(CITY)}`;
      const request = asking(prompt, { output: CITY });
      const { text } = await ask(request);
      if (hasCity(/\{.*\}/s.exec(text)?.[0] ?? "")) return works(FORMATS[gateway.formatFor(request)]);
      return lacks(`No answer fitted the schema. Try another models.${name}.structuredOutput, or a larger model.`);
    }),
    await attempt("tools", () =>
      useTool(ask, asking("Use the tool to get the weather in Paris.", { tools: [WEATHER] }), toolAdvice(settings)),
    ),
    await attempt("logprobs", async () => {
      const { confidence } = await ask(asking("Say OK.", { logprobs: true }));
      if (confidence !== undefined) return works("answers have a confidence");
      return lacks("No logprobs came. Give nodes that need a confidence from them another model.");
    }),
  ];
}

/** The second turn is the one that providers refuse, when something of the first has not come back as they want it. */
async function useTool(ask: Ask, request: ChatRequest, advice: string): Promise<Finding> {
  const { text: content, reasoning, providerState, toolCalls } = await ask(request);
  const [call] = toolCalls;
  if (call?.name !== WEATHER.name || !hasCity(call.arguments))
    return lacks(`No tool was called. Agents with tools need a model that is trained for them. ${advice}`);
  const messages: ChatMessage[] = [
    ...request.messages,
    { role: "assistant", content, toolCalls, ...(reasoning && { reasoning }), ...(providerState && { providerState }) },
    ...toolCalls.map(({ id }): ChatMessage => ({ role: "tool", toolCallId: id, content: "Sunny, 23 degrees Celsius" })),
  ];
  let answer: ChatReply;
  try {
    answer = await ask({ ...request, messages });
  } catch (error) {
    return lacks(`It called the tool, but the request with the result failed. ${messageOf(error)}`);
  }
  if (answer.toolCalls.length === 0 && !answer.mistake && answer.text.trim())
    return works("it called the tool, and then answered");
  const instead = answer.toolCalls.length > 0 ? "called a tool again" : "gave no answer";
  return lacks(`It called the tool, but ${instead} when it had the result. Try a larger model. ${advice}`);
}

/** How to start a server is advice only for somebody who runs it. */
function toolAdvice(settings: ModelSettings): string {
  const preset = presetOf(settings);
  if (preset !== PRESETS.generic) return preset.advice.tools ?? "";
  if (!OWN_NETWORK.test(URL.parse(settings.baseURL ?? "")?.hostname ?? "")) return "";
  return `${PRESETS["llama.cpp"].advice.tools} ${PRESETS.vllm.advice.tools}`;
}

function hasCity(text: string): boolean {
  return typeof valueAt(parsed(text), ["city"]) === "string";
}
