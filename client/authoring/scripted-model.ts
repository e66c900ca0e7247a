import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { estimateTokens } from "../../workflows/context/tokens.ts";
import { messageOf } from "../../workflows/contract/errors.ts";
import type { Json } from "../../workflows/contract/json.ts";
import { asText } from "../../workflows/contract/text.ts";

export interface ScriptedRequest {
  /** The last message. */
  prompt: string;
  messages: { role: string; content: string }[];
  /** The request as it came. */
  body: Record<string, unknown>;
  headers: IncomingMessage["headers"];
  /** Aborts when the caller hangs up. */
  signal: AbortSignal;
}

export interface ScriptedModel {
  baseURL: string;
  stop(): Promise<void>;
}

/**
 * An OpenAI-compatible server on loopback whose answers come from `script`. Anything but a string is sent as its JSON.
 * An error that it throws becomes an HTTP error, with the error's `status` or else 500.
 */
export async function startScriptedModel(
  script: (request: ScriptedRequest) => Json | Promise<Json>,
): Promise<ScriptedModel> {
  const complete = async (request: IncomingMessage, signal: AbortSignal): Promise<object> => {
    const body = (await json(request)) as { model: string; messages: ScriptedRequest["messages"] };
    const { messages, model } = body;
    const content = asText(
      await script({ prompt: messages.at(-1)?.content ?? "", messages, body, headers: request.headers, signal }),
    );
    const usage = {
      prompt_tokens: estimateTokens(messages.map((message) => message.content).join("")),
      completion_tokens: estimateTokens(content),
    };
    return {
      id: "scripted",
      object: "chat.completion",
      model,
      usage,
      choices: [{ index: 0, finish_reason: "stop", message: { role: "assistant", content } }],
    };
  };
  const server = createServer((request, response) => {
    const hungUp = new AbortController();
    response.on("close", () => response.writableEnded || hungUp.abort());
    const send = (status: number, body: object): unknown =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    complete(request, hungUp.signal).then(
      (body) => send(200, body),
      (error) => send(Number(error?.status) || 500, { error: { message: messageOf(error) } }),
    );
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
