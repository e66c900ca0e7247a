/** What an instance takes from the knowledge store, and what it gives back. */
import type { Json } from "./json.ts";

/** From the widest to the narrowest. "activity" is one node of one process. */
export const KNOWLEDGE_SCOPES = ["global", "process", "activity"] as const;
export type KnowledgeScope = (typeof KNOWLEDGE_SCOPES)[number];

export const VISIBILITIES = ["private", "public"] as const;
export type Visibility = (typeof VISIBILITIES)[number];

export const KEY_CHARS = 200;
/** Of an entry's value as JSON. Entries travel inline, so they must stay small. */
export const KNOWLEDGE_VALUE_BYTES = 4096;
/** An entry below this is never injected. */
export const INJECTED_FROM = 0.7;

/** An entry as a visit sees it in its KNOWLEDGE layer. */
export type Known = {
  id: string;
  key: string;
  value: Json;
  scope: KnowledgeScope;
  /** Only in the scope "activity". */
  node?: string;
  confidence: number;
  visibility: Visibility;
};

export interface KnowledgeQuery {
  process: string;
  /**
   * The nodes that the answer serves. It has at most `limit` entries from the two wider scopes, and at most `limit` of
   * each node's own. Where one node is named, the narrower entry has already replaced the wider on the same key.
   */
  nodes: string[];
  /** With `keys` or `query`, only the entries that have one of the keys or match the query. A key may end in `*`. */
  keys?: string[];
  query?: string;
  /** Keys that expressions read. Their entries come first, and besides those that `keys` and `query` find. */
  cited: string[];
  /** For a query with neither `keys` nor `query`: the values that entries have to bear on, and how many tokens they may take. */
  unasked?: { about: Json; tokens: number };
  limit: number;
  minConfidence: number;
  /** Leaves out private entries. */
  publicOnly: boolean;
}

/** What a visit found out. It counts only if the visit is on the live path when its instance completes. */
export type Lesson = {
  key: string;
  value: Json;
  scope: Exclude<KnowledgeScope, "global">;
  visibility: Visibility;
  /** By a model, under `learn: auto`. Otherwise the definition stated it. */
  proposed: boolean;
  /** It may only repeat an injected entry, with no person or tool behind it. Then an equal value confirms nothing. */
  mayEcho: boolean;
  /**
   * Its key is a template, so it may be about one customer, and only a node that asks for that key gets it. A lesson
   * that release 0.1.0 stored has neither this nor `source`.
   */
  keyed?: boolean;
  /** Whose word the value is. `other` is a tool's or the input's. */
  source?: "person" | "model" | "other";
  node: string;
  visit: number;
};

/** How many lessons had each effect on the store. */
export type Archived = Record<"created" | "confirmed" | "disputed" | "replaced" | "repeated", number>;

/** Begins the key of each correction that a conversation has learned. */
export const ROOM_KNOWLEDGE = "room:";
