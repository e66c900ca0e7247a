import type { Json } from "../../../workflows/contract/json.ts";
import {
  INJECTED_FROM,
  KNOWLEDGE_SCOPES,
  type KnowledgeScope,
  type Visibility,
} from "../../../workflows/contract/knowledge.ts";
import type { Mark } from "../../../workflows/contract/knowledge-entries.ts";

/** Where an entry holds. An empty `process` or `node` stands for any. */
export interface Place {
  scope: KnowledgeScope;
  process: string;
  node: string;
}

/** Its key and value never change: another value is another entry. */
export interface Entry extends Place {
  id: string;
  key: string;
  value: Json;
  /** The confidence, from 0 to 100. It is a whole number, so that sums are exact. */
  hundredths: number;
  visibility: Visibility;
  /** It may be about one customer, so it reaches only a node that asks for its key. */
  keyed: boolean;
  /** A person has stated it, so no model's answer may take its place. */
  vouched: boolean;
  uses: number;
  mark: Mark | null;
  retired: boolean;
  replaces: string | null;
}

/** All of an entry that a change can touch. It has no key or value, so that erasing an entry leaves none behind. */
export type EntryState = Omit<Entry, "key" | "value" | "replaces">;

export function stateOf({ key, value, replaces, ...state }: Entry): EntryState {
  return state;
}

export const INJECTED_HUNDREDTHS = Math.round(INJECTED_FROM * 100);

export function placeOf({ scope, process = "", node = "" }: Partial<Place>): Place {
  return { scope: scope ?? (node ? "activity" : process ? "process" : "global"), process, node };
}

export function holdsIn(place: Place, process: string, nodes: readonly string[]): boolean {
  return (place.process === "" || place.process === process) && (place.node === "" || nodes.includes(place.node));
}

export function narrowestFirst(a: Place, b: Place): number {
  return KNOWLEDGE_SCOPES.indexOf(b.scope) - KNOWLEDGE_SCOPES.indexOf(a.scope) || b.process.length - a.process.length;
}

export function groupByKey<T extends { key: string }>(items: Iterable<T>): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const group = groups.get(item.key);
    if (group) group.push(item);
    else groups.set(item.key, [item]);
  }
  return groups;
}
