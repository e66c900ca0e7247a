import { EventEmitter } from "node:events";
import type { Database } from "../../infra/database/database.ts";

/** Messages between the processes that share a database. Nothing is stored, and any message may be lost. */
export interface Broadcast<Message> {
  /** As JSON it must stay under 8,000 bytes. */
  send(message: Message): Promise<void>;
  listen(hear: (message: Message) => void, signal: AbortSignal): void;
}

const embedded = new WeakMap<Database, EventEmitter>();

export function broadcastOver<Message>(database: Database, channel: string): Broadcast<Message> {
  const { listen } = database;
  if (listen) {
    return {
      async send(message) {
        await database.query("select pg_notify($1, $2)", [channel, JSON.stringify(message)]).catch(() => undefined);
      },
      listen: (hear, signal) =>
        listen(
          channel,
          (text) => {
            try {
              hear(JSON.parse(text));
            } catch {
              // Anybody with a connection can notify, and an error here would end the process.
            }
          },
          signal,
        ),
    };
  }
  const emitter = embedded.get(database) ?? new EventEmitter();
  embedded.set(database, emitter);
  return {
    send: async (message) => void emitter.emit(channel, message),
    listen(hear, signal) {
      emitter.on(channel, hear);
      signal.addEventListener("abort", () => emitter.off(channel, hear));
    },
  };
}
