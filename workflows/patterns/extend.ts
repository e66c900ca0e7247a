/** `extends`: a definition that is written as changes to a pattern. */
import { isObject, type Json, type JsonObject, mapValues, own } from "../contract/json.ts";
import type { Path, Problem } from "../contract/problems.ts";
import { asText, suggest } from "../contract/text.ts";
import type { Definition } from "../definition/schema.ts";
import { PATTERNS } from "./patterns.ts";

/** Top-level keys whose entries are laid over the pattern's one by one. */
const MERGED = ["vars", "context"];

/** A copy of a pattern under another name, to which its calls of itself then go. */
export function renamed(pattern: Definition, name: string): Definition {
  const copy: Definition = JSON.parse(JSON.stringify(pattern));
  for (const node of Object.values(copy.nodes))
    if (node.type === "call" && node.process === pattern.name) node.process = name;
  return { ...copy, name };
}

/** The whole definition that `source` stands for, still unchecked. One that extends nothing is given back as it is. */
export function extended({ extends: base, ...source }: JsonObject): { value: JsonObject } | { problems: Problem[] } {
  if (base === undefined) return { value: source };
  const pattern = typeof base === "string" ? own(PATTERNS, base) : undefined;
  if (!pattern) return { problems: [unknownName(["extends"], base, "a pattern", Object.keys(PATTERNS))] };
  // The name is never inherited: a definition that left it out would silently replace the pattern for everybody.
  const { name: _, ...inherited } = renamed(pattern, typeof source.name === "string" ? source.name : pattern.name);
  const { nodes: standard, ...head } = inherited as JsonObject & { nodes: Record<string, JsonObject> };
  const value = laidOver(head, source);
  for (const key of MERGED)
    if (isObject(head[key]) && isObject(source[key])) value[key] = laidOver(head[key], source[key]);

  const written = source.nodes ?? {};
  if (!isObject(written)) return { value };
  const problems: Problem[] = [];
  const ids = Object.keys(standard);
  const nodes = mapValues(written, (node, id): Json => {
    const what = `a node of ${pattern.name}`;
    if (node === null && !own(standard, id)) problems.push(unknownName(["nodes", id], id, what, ids));
    if (!isObject(node)) return node;
    const { extends: like, ...keys } = node;
    const original = own(standard, asText(like ?? id));
    if (original) return laidOver((keys.type ?? original.type) === original.type ? original : {}, keys);
    if (like !== undefined) problems.push(unknownName(["nodes", id, "extends"], like, what, ids));
    else if (keys.type === undefined) problems.push(unknownName(["nodes", id], id, what, ids));
    return keys;
  });
  return problems.length > 0 ? { problems } : { value: { ...value, nodes: laidOver(standard, nodes) } };
}

/** Null removes a key. */
function laidOver(under: JsonObject, over: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries({ ...under, ...over }).filter(([, value]) => value !== null));
}

function unknownName(path: Path, given: Json, what: string, known: string[]): Problem {
  return { path, message: `${JSON.stringify(given)} is not ${what}.${suggest(asText(given), known)}` };
}
