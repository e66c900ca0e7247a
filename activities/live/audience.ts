import type { Database } from "../../infra/database/database.ts";
import { channelsOf, type Piece, RENEW_MS } from "./channels.ts";

const UIDS_AT_ONCE = 150;

type Watcher = (piece: Omit<Piece, "uid">) => void;

/** The HTTP server's side of live text: it tells workers what is being watched, and hands their text to the watchers. */
export class Audience {
  readonly #channels: ReturnType<typeof channelsOf>;
  readonly #watchers = new Map<string, Set<Watcher>>();

  constructor(database: Database, signal: AbortSignal) {
    this.#channels = channelsOf(database);
    this.#channels.pieces.listen(({ uid, ...piece }) => {
      for (const watcher of this.#watchers.get(uid) ?? []) watcher(piece);
    }, signal);
    const renewing = setInterval(() => {
      const uids = [...this.#watchers.keys()];
      while (uids.length > 0) void this.#channels.wishes.send({ uids: uids.splice(0, UIDS_AT_ONCE), anew: false });
    }, RENEW_MS).unref();
    signal.addEventListener("abort", () => clearInterval(renewing));
  }

  /** The watcher gets each answer from its beginning, and each piece once. Gives what to call to stop. */
  watch(uid: string, hear: Watcher): () => void {
    const heard = new Map<string, number>();
    const watcher: Watcher = ({ offset, text, ...place }) => {
      const known = heard.get(place.call) ?? 0;
      if (offset > known) void this.#channels.wishes.send({ uids: [uid], anew: true });
      if (offset > known || offset + text.length <= known) return;
      heard.set(place.call, offset + text.length);
      hear({ ...place, offset: known, text: text.slice(known - offset) });
    };
    const all = this.#watchers.get(uid) ?? new Set();
    this.#watchers.set(uid, all.add(watcher));
    void this.#channels.wishes.send({ uids: [uid], anew: true });
    return () => {
      all.delete(watcher);
      if (all.size === 0) this.#watchers.delete(uid);
    };
  }
}
