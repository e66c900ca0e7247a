/** What a definition reads of a node's output, and so what a value that stands in for that output has to hold. */
import type { Definition } from "./schema.ts";
import { citedBy, instanceSites, sitesOf } from "./sites.ts";

/** The paths inside a node's output that expressions read. An empty one stands for all of it. */
export function readsOf(definition: Definition, id: string): string[][] {
  const within = (cites: string[][], ...start: string[]): string[][] =>
    cites.filter((path) => start.every((key, at) => path[at] === key)).map((path) => path.slice(start.length));
  const sitesAt = Object.entries(definition.nodes).map(([name, node]) => [name, sitesOf(node)] as const);
  const everywhere = [...sitesAt.flatMap(([, sites]) => sites), ...instanceSites(definition)];
  const ownSites = sitesAt.flatMap(([name, sites]) => (name === id ? sites : []));
  return [...within(citedBy(everywhere), "nodes", id), ...within(citedBy(ownSites), "output")];
}

/** The names of the fields that `has(…)` or `.?` marks as optional anywhere in the definition. */
export function optionalFields(definition: Definition): string[] {
  const tests = JSON.stringify(definition).matchAll(/has\([^()]*\.([^().]+)\)|\.\?([\p{L}\p{N}_]+)/gu);
  return [...tests].flatMap(([, tested, chained]) => tested ?? chained ?? []);
}

/** The fields on which an expression fails if the output is null. None if the whole is read, which may be a test for null. */
export function neededFields(definition: Definition, id: string): string[] {
  const reads = readsOf(definition, id);
  if (reads.some((path) => path.length === 0)) return [];
  const optional = optionalFields(definition);
  return [...new Set(reads.flatMap(([key]) => key ?? []))].filter((key) => !optional.includes(key));
}
