import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { messageOf } from "../../../workflows/contract/errors.ts";
import { isObject, type Json, type JsonObject, valueAt } from "../../../workflows/contract/json.ts";
import { asText } from "../../../workflows/contract/text.ts";
import { estimateTokens } from "../../../workflows/contract/tokens.ts";
import { type Scripted, scriptedReply } from "./scripted-reply.ts";

export interface ScriptedRequest {
  /** The text of the last user message. */
  prompt: string;
  /** With each `content` as text. Attachments are in `body`. */
  messages: { role: string; content: string }[];
  /** The request as it came. */
  body: JsonObject;
  headers: IncomingMessage["headers"];
  /** Aborts when the caller hangs up. */
  signal: AbortSignal;
}

export interface ScriptedModel {
  baseURL: string;
  stop(): Promise<void>;
}

interface Completion {
  message: { content: string; reasoning_content?: string; tool_calls?: { function: { arguments: string } }[] };
  ending: { finish_reason: string; logprobs?: object };
  usage: object;
}

const PIECE = /.{1,200}/gsu;

/**
 * An OpenAI-compatible server on loopback whose answers come from `script`. Anything but a string or `{ $reply }` is
 * sent as its JSON. An error that it throws becomes an HTTP error, with the error's `status` (or else 500), `code` and
 * `headers`.
 */
export async function startScriptedModel(
  script: (request: ScriptedRequest) => Json | Promise<Json>,
): Promise<ScriptedModel> {
  let calls = 0;
  const answer = async (request: IncomingMessage, response: ServerResponse, signal: AbortSignal): Promise<void> => {
    const body = (await json(request)) as JsonObject;
    const messages = (body.messages as JsonObject[]).map((message) => ({
      ...message,
      role: String(message.role),
      content: textOf(message.content),
    }));
    const prompt = messages.findLast(({ role }) => role === "user")?.content ?? "";
    const given = await script({ prompt, messages, body, headers: request.headers, signal });
    const completion = completionOf(
      scriptedReply(given, () => `call_${++calls}`),
      { messages, body },
    );
    if (body.stream) return stream(response, body, completion);
    const { message, ending, usage } = completion;
    const choices = [{ index: 0, message: { role: "assistant", ...message }, ...ending }];
    send(response, 200, { id: "scripted", object: "chat.completion", model: body.model, usage, choices });
  };
  const server = createServer((request, response) => {
    const hungUp = new AbortController();
    response.on("close", () => response.writableEnded || hungUp.abort());
    answer(request, response, hungUp.signal).catch((error) => {
      const body = { error: { message: messageOf(error), code: error?.code } };
      send(response, Number(error?.status) || 500, body, Object.fromEntries(new Headers(error?.headers)));
    });
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    baseURL: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    async stop() {
      server.close();
      server.closeAllConnections();
      await once(server, "close");
    },
  };
}

function textOf(content: Json | undefined): string {
  if (!Array.isArray(content)) return asText(content ?? "");
  return content.flatMap((part) => (isObject(part) && typeof part.text === "string" ? part.text : [])).join("\n");
}

function completionOf(
  { text: content, reasoning, toolCalls, finishReason, logprobs }: Scripted,
  { messages, body }: Pick<ScriptedRequest, "messages" | "body">,
): Completion {
  const calls = toolCalls.map(({ id, ...call }) => ({ id, type: "function", function: call }));
  const read = messages.map((message) => message.content).join("") + (body.tools ? JSON.stringify(body.tools) : "");
  const written = content + (reasoning ?? "") + calls.map((call) => call.function.arguments).join("");
  return {
    message: { content, reasoning_content: reasoning, tool_calls: calls.length > 0 ? calls : undefined },
    ending: {
      finish_reason: finishReason,
      logprobs:
        logprobs && body.logprobs ? { content: logprobs.map((logprob) => ({ token: "", logprob })) } : undefined,
    },
    usage: { prompt_tokens: estimateTokens(read), completion_tokens: estimateTokens(written) },
  };
}

function send(response: ServerResponse, status: number, body: object, headers: Record<string, string> = {}): void {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
}

function stream(response: ServerResponse, body: JsonObject, { message, ending, usage }: Completion): void {
  const piecesOf = (text: string = ""): string[] => text.match(PIECE) ?? [];
  const deltas = [
    { role: "assistant" },
    ...piecesOf(message.reasoning_content).map((reasoning_content) => ({ reasoning_content })),
    ...piecesOf(message.content).map((content) => ({ content })),
    ...(message.tool_calls ?? []).flatMap((call, index) => [
      { tool_calls: [{ ...call, index, function: { ...call.function, arguments: "" } }] },
      ...piecesOf(call.function.arguments).map((piece) => ({
        tool_calls: [{ index, function: { arguments: piece } }],
      })),
    ]),
  ];
  const chunks = [
    ...deltas.map((delta) => ({ choices: [{ index: 0, delta, finish_reason: null }] })),
    { choices: [{ index: 0, delta: {}, ...ending }] },
    ...(valueAt(body, ["stream_options", "include_usage"]) ? [{ choices: [], usage }] : []),
  ];
  const head = { id: "scripted", object: "chat.completion.chunk", model: body.model };
  const events = chunks.map((chunk) => `data: ${JSON.stringify({ ...head, ...chunk })}\n\n`);
  response.writeHead(200, { "content-type": "text/event-stream" }).end(`${events.join("")}data: [DONE]\n\n`);
}
