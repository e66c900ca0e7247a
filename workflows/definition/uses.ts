/** Which nodes use knowledge and summaries, so that a process which uses neither pays for neither. */
import type { Site } from "./common/node-format.ts";
import type { Definition } from "./schema.ts";
import { citedBy, instanceSites, sitesOf } from "./sites.ts";

interface Uses {
  /** By node that needs knowledge, the keys that its expressions name. */
  cited: Map<string, string[]>;
  /** The keys that handlers and the definition's `onError` name. */
  citedEverywhere: string[];
  readsHistory: boolean;
}

const known = new WeakMap<Definition, Uses>();

function knowledgeReadBy(part: object, sites: () => Site[]): string[][] {
  // Parsing every expression of a large definition would hold up the first step.
  if (!/\bknowledge\b/.test(JSON.stringify(part))) return [];
  return citedBy(sites()).filter(([root]) => root === "knowledge");
}

function keysOf(paths: string[][]): string[] {
  return [...new Set(paths.flatMap(([, key]) => key ?? []))];
}

function usesOf(definition: Definition): Uses {
  let uses = known.get(definition);
  if (uses) return uses;
  // A handler or the definition's `onError` can be evaluated at any node, so every node looks up what they read.
  const shared = knowledgeReadBy([definition.on, definition.onError], () => instanceSites(definition));
  uses = { cited: new Map(), citedEverywhere: keysOf(shared), readsHistory: false };
  for (const [id, node] of Object.entries(definition.nodes)) {
    const paths = [...knowledgeReadBy(node, () => sitesOf(node)), ...shared];
    if (node.type === "agent" || node.knowledge || paths.length > 0) uses.cited.set(id, keysOf(paths));
    if (node.type === "agent" && !node.reads) uses.readsHistory = true;
  }
  known.set(definition, uses);
  return uses;
}

export function citedKeys(definition: Definition, node: string): string[] {
  return usesOf(definition).cited.get(node) ?? usesOf(definition).citedEverywhere;
}

/** The nodes that share one look-up, since they have no `knowledge` of their own. */
export function poolNodes(definition: Definition): string[] {
  return [...usesOf(definition).cited.keys()].filter((id) => !definition.nodes[id]?.knowledge);
}

export function usesKnowledge(definition: Definition, node: string): boolean {
  return usesOf(definition).cited.has(node);
}

/** The model that summarizes a process's long transcripts, if any does. */
export function summarizerOf({ context }: Definition): string | undefined {
  const { summarize = true } = context ?? {};
  return summarize === true ? "default" : summarize || undefined;
}

/** The same for HISTORY, which is worth a call only where some model reads it. */
export function historySummarizerOf(definition: Definition): string | undefined {
  return usesOf(definition).readsHistory ? summarizerOf(definition) : undefined;
}
