import { setTimeout as delay } from "node:timers/promises";
import type { Head, RecordReader } from "./read-models/records.ts";

const EVERY_MS = 100;

/** Looks for new events on behalf of all streams at once, so that a thousand idle ones cost what one does. */
export class Pulse {
  readonly #reader: RecordReader;
  #coming: { uids: Set<string>; heads: Promise<Map<string, Head>> } | undefined;

  constructor(reader: RecordReader) {
    this.#reader = reader;
  }

  /** How the instance stands at the next look. Undefined once it has been erased. */
  async next(uid: string): Promise<Head | undefined> {
    if (!this.#coming) {
      const uids = new Set<string>();
      const heads = delay(EVERY_MS).then(() => {
        this.#coming = undefined;
        return this.#reader.heads([...uids]);
      });
      this.#coming = { uids, heads };
    }
    this.#coming.uids.add(uid);
    return (await this.#coming.heads).get(uid);
  }
}
