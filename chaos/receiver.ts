/** The system that takes the run's webhooks, and the chat channel that takes its notifications. */
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { LOOPBACK } from "../infra/local/ports.ts";

/** Of the webhook and the triggers. Everything in a run is on loopback. */
export const SECRET = "the secret of a chaos run's webhooks";

export interface Heard {
  /** Each as its instance's id and its event's number. A repeat is allowed, so it counts once. */
  webhooks: Set<string>;
  /** The ids of the instances whose end was announced in the channel. */
  endings: Set<string>;
}

export async function startReceiver(): Promise<{ url: string; heard: Heard; stop(): void }> {
  const heard: Heard = { webhooks: new Set(), endings: new Set() };
  function note(path: string | undefined, body: string): void {
    if (path === "/chat") heard.endings.add(decodeURIComponent(/\/instances\/([^|?]+)/.exec(body)?.[1] ?? ""));
    else {
      const { instance, seq } = JSON.parse(body);
      heard.webhooks.add(`${instance} ${seq}`);
    }
  }
  const server = createServer((request, response) => {
    text(request)
      .then((body) => note(request.url, body))
      .then(
        () => response.end("ok"),
        () => response.destroy(),
      );
  });
  await once(server.listen(0, LOOPBACK), "listening");
  const url = `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`;
  return { url, heard, stop: () => server.close().closeAllConnections() };
}
