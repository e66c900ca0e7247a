/** Live model text. Servers say which instances are being watched, and model workers send the text of only those. */
import type { Database } from "../../infra/database/database.ts";
import { type Broadcast, broadcastOver } from "./broadcast.ts";

/** A server repeats its wish this often. A worker forgets one that has not been repeated three times over. */
export const RENEW_MS = 2000;

export interface Wish {
  uids: string[];
  /** Somebody has just joined, and needs each answer from its beginning. */
  anew: boolean;
}

export interface Piece {
  uid: string;
  node: string;
  visit: number;
  call: string;
  /** The answer is JSON whose `text` a conversation's user may watch being written. */
  isReply?: true;
  offset: number;
  text: string;
}

export function channelsOf(database: Database): { wishes: Broadcast<Wish>; pieces: Broadcast<Piece> } {
  return { wishes: broadcastOver(database, "stepwell_watching"), pieces: broadcastOver(database, "stepwell_text") };
}
