/** A model call's context, cut into parts so that only those that changed since the previous call have to travel. */

import { hashOf } from "../contract/hash.ts";
import { type Json, type JsonObject, mapValues } from "../contract/json.ts";
import type { Known } from "../contract/knowledge.ts";
import type { Entry } from "./history.ts";

/** Everything that a prompt may be built from, besides the definition. */
export interface ModelContext {
  input: Json;
  vars: JsonObject;
  knowledge: Known[];
  history: Entry[];
  working: JsonObject;
  ephemeral: JsonObject;
  /** What the node cites outside the layers above: `nodes`, `visits`, `instance`, `now`, `error`, `item`. */
  cited: JsonObject;
}

export type ContextDelta = { base: string | null; put: JsonObject; drop: string[] };

/** What the workflow remembers of the context that the previous call stored. */
export type StoredContext = { hash: string; digests: Record<string, string> };

const GROUPS = ["vars", "working", "cited"] as const;

export function partsOf(context: ModelContext): JsonObject {
  const keyed = context.history.map((entry, at): [string, Json] => [
    "visit" in entry ? `${entry.visit}` : `s${at}`,
    entry,
  ]);
  return Object.fromEntries([
    ["input", context.input],
    ["knowledge", context.knowledge],
    ["ephemeral", context.ephemeral],
    ["order", keyed.map(([key]) => key).join(" ")],
    ...keyed.map(([key, entry]) => [`history/${key}`, entry]),
    ...GROUPS.flatMap((group) => Object.entries(context[group]).map(([key, value]) => [`${group}/${key}`, value])),
  ]);
}

export function contextOfParts(parts: JsonObject): ModelContext {
  const group = (name: string): JsonObject =>
    Object.fromEntries(
      Object.entries(parts)
        .filter(([key]) => key.startsWith(`${name}/`))
        .map(([key, value]): [string, Json] => [key.slice(name.length + 1), value])
        .sort(([a], [b]) => (a < b ? -1 : 1)),
    );
  const order = String(parts.order).split(" ").filter(Boolean);
  return {
    input: parts.input ?? null,
    vars: group("vars"),
    knowledge: parts.knowledge as Known[],
    history: order.map((key) => parts[`history/${key}`] as Entry),
    working: group("working"),
    ephemeral: parts.ephemeral as JsonObject,
    cited: group("cited"),
  };
}

/** An entry of HISTORY never changes under its visit's number, which saves hashing it again. */
export function digestsOf(parts: JsonObject): Record<string, string> {
  return mapValues(parts, (value, key) => (/^history\/\d/.test(key) ? "" : hashOf(value).slice(0, 20)));
}

/** A node with `reads` is sent no HISTORY. It leaves the entries on the chain, so that the next node need not send them again. */
export function historyIn(stored: StoredContext | null): Record<string, string> {
  return Object.fromEntries(Object.entries(stored?.digests ?? {}).filter(([key]) => key.startsWith("history/")));
}

export function deltaSince(
  stored: StoredContext | null,
  parts: JsonObject,
  digests: Record<string, string>,
): ContextDelta {
  return {
    base: stored?.hash ?? null,
    put: Object.fromEntries(Object.entries(parts).filter(([key]) => stored?.digests[key] !== digests[key])),
    drop: Object.keys(stored?.digests ?? {}).filter((key) => !(key in digests)),
  };
}

export function applyDelta(base: JsonObject, { put, drop }: ContextDelta): JsonObject {
  const parts = { ...base, ...put };
  for (const key of drop) delete parts[key];
  return parts;
}
