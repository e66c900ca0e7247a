import { setTimeout as delay } from "node:timers/promises";
import pg from "pg";

const RECONNECT_MS = 1000;

/** Keeps a connection of its own listening until `signal` aborts. What is sent while it reconnects is missed. */
export async function listenOn(
  settings: pg.ClientConfig,
  channel: string,
  hear: (message: string) => void,
  signal: AbortSignal,
): Promise<void> {
  while (!signal.aborted) {
    const client = new pg.Client(settings);
    let leave = (): void => {};
    const left = new Promise<void>((resolve) => {
      leave = resolve;
    });
    client
      .on("error", leave)
      .on("end", leave)
      .on("notification", ({ payload = "" }) => hear(payload));
    signal.addEventListener("abort", leave);
    client
      .connect()
      .then(() => client.query(`listen ${client.escapeIdentifier(channel)}`))
      .catch(leave);
    await left;
    signal.removeEventListener("abort", leave);
    client.end().catch(() => undefined);
    await delay(RECONNECT_MS, undefined, { signal }).catch(() => undefined);
  }
}
