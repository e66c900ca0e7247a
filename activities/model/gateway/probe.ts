/** Finds out what a model can do, with four small requests that the provider bills. */
import type { ModelSettings } from "../../../infra/config/model.ts";
import { messageOf } from "../../../workflows/contract/errors.ts";
import { type JsonObject, valueAt } from "../../../workflows/contract/json.ts";
import type { ChatReply, ChatRequest } from "../../../workflows/nodes/agent/chat.ts";
import { parsed } from "./fields.ts";
import { Gateway } from "./gateway.ts";

export interface Ability {
  name: "reachable" | "structured output" | "tools" | "logprobs";
  works: boolean;
  /** If it does not work, this says how to mend it. */
  detail: string;
}

/** Leaves a reasoning model room to think first. */
const MAX_TOKENS = 2000;
const TIMEOUT = "2m";
const CITY: JsonObject = {
  type: "object",
  properties: { city: { type: "string" } },
  required: ["city"],
  additionalProperties: false,
};
const FORMATS = { schema: "by JSON Schema", json: "by JSON mode", prompt: "by the prompt alone" };

/** Of a model that cannot be reached, that is all it tells. */
export async function probeModel(name: string, settings: ModelSettings): Promise<Ability[]> {
  // A failover would answer for a model that is broken.
  const gateway = new Gateway({ [name]: { ...settings, timeout: settings.timeout ?? TIMEOUT, failover: undefined } });
  const asking = (content: string, more: Partial<ChatRequest> = {}): ChatRequest => ({
    model: name,
    messages: [{ role: "user", content }],
    maxTokens: MAX_TOKENS,
    ...more,
  });
  const attempt = (
    ability: Ability["name"],
    request: ChatRequest,
    success: (reply: ChatReply) => string | false,
    advice: string = "",
  ): Promise<Ability> =>
    gateway.chat(request, { signal: new AbortController().signal, attempt: 1 }).then(
      (reply) => {
        const detail = success(reply);
        return { name: ability, works: detail !== false, detail: detail || advice };
      },
      (error) => ({ name: ability, works: false, detail: `${messageOf(error)} ${advice}`.trim() }),
    );

  const reachable = await attempt("reachable", asking("Say OK."), ({ model }) => `${model} answers`);
  if (!reachable.works) return [reachable];
  const structured = asking(`What is the capital of France? Answer only with JSON that fits ${JSON.stringify(CITY)}`, {
    output: CITY,
  });
  const tools = [{ name: "get_weather", description: "Gives the present weather in a city.", parameters: CITY }];
  return [
    reachable,
    await attempt(
      "structured output",
      structured,
      ({ text }) => hasCity(/\{.*\}/s.exec(text)?.[0] ?? "") && FORMATS[gateway.formatFor(structured)],
      `No answer fitted the schema. Try another models.${name}.structuredOutput, or a larger model.`,
    ),
    await attempt(
      "tools",
      asking("Use the tool to get the weather in Paris.", { tools }),
      ({ toolCalls: [call] }) => call?.name === "get_weather" && hasCity(call.arguments) && "it called the tool",
      "No tool was called. Agents with tools need a model trained for them, and a server started with --jinja " +
        "(llama.cpp) or --enable-auto-tool-choice and --tool-call-parser (vLLM).",
    ),
    await attempt(
      "logprobs",
      asking("Say OK.", { logprobs: true }),
      ({ confidence }) => confidence !== undefined && "answers have a confidence",
      "No logprobs came. Give nodes that need a confidence from them another model.",
    ),
  ];
}

function hasCity(text: string): boolean {
  return typeof valueAt(parsed(text), ["city"]) === "string";
}
