import { randomUUID } from "node:crypto";
import type { Database } from "../../infra/database/database.ts";
import { hasCallMarkup, textBeforeCalls, withWrittenCalls } from "../logic/answers/call-markup.ts";
import type { ChatCall } from "../model/gateway/observers.ts";
import type { Broadcast } from "./broadcast.ts";
import { channelsOf, type Piece, RENEW_MS } from "./channels.ts";

const EVERY_MS = 50;
/** JSON may take six bytes for one. */
const PIECE_CHARS = 1000;

interface Answer {
  place: Pick<Piece, "uid" | "node" | "visit">;
  chat: ChatCall;
  call?: string;
  sent: number;
  isOver: boolean;
  /** It has ended, and holds no tool call as text, so nothing of it has to be held back any more. */
  isPlain: boolean;
}

/** The model worker's side of live text. It sends the answers of watched instances, and nothing while nobody watches. */
export class Speaker {
  readonly #pieces: Broadcast<Piece>;
  readonly #watchedUntil = new Map<string, number>();
  readonly #answers = new Set<Answer>();
  readonly #signal: AbortSignal;
  #isSpeaking = false;

  constructor(database: Database, signal: AbortSignal) {
    const { wishes, pieces } = channelsOf(database);
    this.#pieces = pieces;
    this.#signal = signal;
    wishes.listen(({ uids, anew }) => {
      for (const uid of uids) this.#watchedUntil.set(uid, Date.now() + 3 * RENEW_MS);
      for (const answer of this.#answers) if (anew && uids.includes(answer.place.uid)) answer.sent = 0;
      if (!this.#isSpeaking) void this.#speak();
    }, signal);
  }

  follow(place: Answer["place"], chat: ChatCall): void {
    const answer: Answer = { place, chat, sent: 0, isOver: false, isPlain: false };
    const end = (): void => {
      answer.isOver = true;
      if (!this.#watchedUntil.has(place.uid)) this.#answers.delete(answer);
    };
    this.#answers.add(answer);
    chat.reply.then((reply) => {
      answer.isPlain = withWrittenCalls(reply, chat.request) === reply && !hasCallMarkup(reply.text);
      end();
    }, end);
  }

  /** Runs for as long as anything is watched. One message is under way at a time, so they arrive in order. */
  async #speak(): Promise<void> {
    this.#isSpeaking = true;
    while (this.#watchedUntil.size > 0 && !this.#signal.aborted) {
      for (const [uid, until] of this.#watchedUntil) if (until < Date.now()) this.#watchedUntil.delete(uid);
      for (const answer of this.#answers) {
        const { isOver } = answer;
        if (this.#watchedUntil.has(answer.place.uid)) await this.#say(answer);
        if (isOver) this.#answers.delete(answer);
      }
      await new Promise((resolve) => setTimeout(resolve, EVERY_MS));
    }
    for (const answer of this.#answers) if (answer.isOver) this.#answers.delete(answer);
    this.#isSpeaking = false;
  }

  async #say(answer: Answer): Promise<void> {
    const { draft, request } = answer.chat;
    const content = answer.isPlain ? draft.content : textBeforeCalls(draft.content, Boolean(request.tools?.length));
    while (answer.sent < content.length) {
      const offset = answer.sent;
      // No character is cut in two.
      const text = content.slice(offset, offset + PIECE_CHARS).replace(/[\ud800-\udbff]$/, "");
      if (text === "") return;
      answer.sent += text.length;
      answer.call ??= randomUUID().slice(0, 8);
      await this.#pieces.send({
        ...answer.place,
        call: answer.call,
        offset,
        text,
        ...(request.isReply && { isReply: true }),
      });
    }
  }
}
