import { messageOf } from "../../contract/errors.ts";
import { isObject, type Json, own } from "../../contract/json.ts";
import type { Problem } from "../../contract/problems.ts";
import { likelySpelling, suggest } from "../../contract/text.ts";
import type { Site } from "../common/node-format.ts";
import { expression } from "../expressions/expression.ts";
import { PROFILES } from "../expressions/person.ts";
import { expressionsIn } from "../expressions/template.ts";
import { formatOf } from "../lookup.ts";
import type { Definition } from "../schema.ts";
import { conditionsOf, sitesOf } from "../sites.ts";
import { precedence } from "./reach.ts";

const ALWAYS = ["input", "vars", "working", "knowledge", "nodes", "visits", "instance", "now", "error"];
const CITATION = new RegExp(`\\{\\{\\s*(${[...ALWAYS, "item", "index", "fields"].join("|")})\\b`);

/** Whether fixed text was meant as a template. Other text in braces may be an example for the model. */
export function citesData(text: string): boolean {
  return CITATION.test(text);
}

/** Every expression parses, and reads only what exists and can have run before it. */
export function checkExpressions(
  definition: Definition,
  ids: string[],
  known: { connected: boolean; allWritesKnown: boolean },
): Problem[] {
  const nodes = Object.entries(definition.nodes);
  const vars = new Set([
    ...Object.keys(definition.vars ?? {}),
    ...nodes.flatMap(([, node]) => Object.keys(node.set ?? {})),
  ]);
  const exists = new Set(ids);
  const precedes = known.connected ? precedence(definition) : (): boolean => true;

  const citationFault = ([root = "", key, field]: string[], site: Site, id?: string): string | undefined => {
    const names = [...ALWAYS, ...(site.extra ?? [])];
    if (root === PROFILES) return undefined;
    if (!names.includes(root)) {
      if (exists.has(root)) return `reads "${root}". Did you mean "nodes.${root}"?`;
      return `reads "${root}", which is not in scope here.${suggest(root, names)}`;
    }
    if (key === undefined) return undefined;
    if (root === "input") return misspelt(definition.input, key, "input");
    if (root === "output") return misspelt(outputSchema(definition, id), key, "output");
    if (root === "vars" && known.allWritesKnown && !vars.has(key)) {
      return `reads vars.${key}, which is neither declared nor set.${suggest(key, [...vars])}`;
    }
    if (root !== "nodes" && root !== "visits") return undefined;
    if (!exists.has(key)) return `reads ${root}.${key}, which is not a node.${suggest(key, ids)}`;
    if (root === "visits" || id === undefined) return undefined;
    const ownOutput = key === id && site.extra?.includes("output");
    if (!ownOutput && !precedes(key, id)) return `reads nodes.${key}, but "${key}" cannot have run before "${id}"`;
    return field === undefined ? undefined : misspelt(outputSchema(definition, key), field, `nodes.${key}`);
  };

  const checkSite = (site: Site, id?: string): Problem[] => {
    const path = id === undefined ? site.path : ["nodes", id, ...site.path];
    const faults = faultsOf(site, (cited) => citationFault(cited, site, id));
    return [...new Set(faults)].map((message) => ({ path, message }));
  };
  return [
    ...(definition.onError ? conditionsOf(definition.onError, ["onError"], []) : []).flatMap((site) => checkSite(site)),
    ...nodes.flatMap(([id, node]) => sitesOf(node).flatMap((site) => checkSite(site, id))),
  ];
}

function faultsOf({ form, text }: Site, citationFault: (cited: string[]) => string | undefined): string[] {
  if (text === undefined) return [];
  if (form !== "template" && String(text).trimStart().startsWith("{{")) return ["is written bare, without {{ }}"];
  const catching = (find: () => string[]): string[] => {
    try {
      return find();
    } catch (error) {
      return [`has a bad expression, ${messageOf(error)}`];
    }
  };
  return catching(() =>
    (form === "template" ? expressionsIn(text) : [String(text)]).flatMap((source) =>
      catching(() => {
        const { cites, path } = expression(source);
        if (form === "path" && !path) return ["must be a plain path such as nodes.extract.vendor"];
        return cites.flatMap((cited) => citationFault(cited) ?? []);
      }),
    ),
  );
}

function outputSchema(definition: Definition, id: string | undefined): Json | undefined {
  const node = own(definition.nodes, id ?? "");
  return node && formatOf(node).outputSchema?.(node);
}

/**
 * A schema allows fields that it does not list, so only one that it forbids, or a slip of one letter or two, is a
 * fault.
 */
function misspelt(schema: Json | undefined, field: string, holder: string): string | undefined {
  if (!isObject(schema) || !isObject(schema.properties) || Object.hasOwn(schema.properties, field)) return undefined;
  if (schema.patternProperties || (Array.isArray(schema.required) && schema.required.includes(field))) return undefined;
  const fields = Object.keys(schema.properties);
  const isSlip = schema.additionalProperties === undefined && field.length > 4 && likelySpelling(field, fields);
  if (schema.additionalProperties !== false && !isSlip) return undefined;
  return `reads ${holder}.${field}, which its schema does not have.${suggest(field, fields)}`;
}
