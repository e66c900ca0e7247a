/** The scripted model behind a front that stalls, rate-limits and cuts streams, and keeps its own books. */
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { startScriptedModel } from "../client/testing/scripted/scripted-model.ts";
import { LOOPBACK } from "../infra/local/ports.ts";
import { answerTo, type ModelFault, type Order } from "./orders.ts";

export interface Request {
  order: string;
  fault: ModelFault | null;
  /** Of an answer that was sent whole. */
  tokens: number;
}

export interface Provider {
  baseURL: string;
  requests: Request[];
  stop(): Promise<void>;
}

export async function startProvider(orders: readonly Order[]): Promise<Provider> {
  const model = await startScriptedModel(answerTo);
  const faults = new Map(orders.map(({ id, modelFaults }) => [id, [...modelFaults]]));
  const requests: Request[] = [];

  async function serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = await text(incoming);
    const [, order = ""] = /order (o\d+)/.exec(body) ?? [];
    const request = { order, fault: faults.get(order)?.shift() ?? null, tokens: 0 };
    requests.push(request);
    if (request.fault === "rate limit") {
      response.writeHead(429, { "retry-after": "1" }).end('{ "error": { "message": "Too many requests" } }');
      return;
    }
    const answer = await fetch(`${model.baseURL}/chat/completions`, { method: "POST", body });
    const stream = await answer.text();
    response.writeHead(answer.status, { "content-type": "text/event-stream" });
    if (request.fault === null) {
      const [, input, output] = /"prompt_tokens":(\d+),"completion_tokens":(\d+)/.exec(stream) ?? [];
      request.tokens = Number(input) + Number(output);
      response.end(stream);
      return;
    }
    // Part of the answer arrives, but never the chunk that says why it has finished.
    const begun = stream.slice(0, 0.8 * stream.search(/"finish_reason":"/));
    response.write(begun, () => request.fault === "cut" && response.destroy());
  }

  const server = createServer((incoming, response) => void serve(incoming, response).catch(() => response.destroy()));
  await once(server.listen(0, LOOPBACK), "listening");
  return {
    baseURL: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/v1`,
    requests,
    async stop() {
      server.close();
      server.closeAllConnections();
      await model.stop();
    },
  };
}
