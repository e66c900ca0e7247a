import { messageOf } from "../../contract/errors.ts";
import { type Json, own } from "../../contract/json.ts";
import type { Problem } from "../../contract/problems.ts";
import { suggest } from "../../contract/text.ts";
import type { Site } from "../common/node-format.ts";
import { parseTree } from "../expressions/cel.ts";
import { expression } from "../expressions/expression.ts";
import { isHiddenName } from "../expressions/runtime/hidden-names.ts";
import { asTemplate, expressionsIn, soleExpression } from "../expressions/template.ts";
import { formatOf, variablesOf } from "../lookup.ts";
import type { Definition } from "../schema.ts";
import { instanceSites, sitesOf } from "../sites.ts";
import type { Surroundings } from "./check.ts";
import { type ListingSite, listingSites, titleSite } from "./listing.ts";
import { failingLiterals } from "./literals.ts";
import { precedence } from "./reach.ts";
import { COUNT, itemOf, type Shape, shapeOf } from "./shapes.ts";
import { type Names, shapeAt } from "./types.ts";

const ALWAYS = ["input", "vars", "working", "knowledge", "nodes", "visits", "instance", "now", "error"];
const INSTANCE = { properties: { id: {}, startedBy: {}, startedAt: {} }, additionalProperties: false };
const CITATION = new RegExp(`\\{\\{\\s*(${[...ALWAYS, "item", "index", "fields"].join("|")})\\b`);

/** Whether fixed text was meant as a template. Other text in braces may be an example for the model. */
export function citesData(text: string): boolean {
  return CITATION.test(text);
}

/** Every expression parses, and reads only what exists and can have run before it. */
export function checkExpressions(
  definition: Definition,
  ids: string[],
  known: { connected: boolean; allWritesKnown: boolean } & Pick<Surroundings, "calendars" | "letsLiteralsFail">,
): Problem[] {
  const nodes = Object.entries(definition.nodes);
  const vars = new Set(variablesOf(definition));
  const exists = new Set(ids);
  const precedes = known.connected ? precedence(definition) : (): boolean => true;

  const citationFault = ([root = "", key]: string[], site: Site, id?: string): string | undefined => {
    const names = [...ALWAYS, ...(site.extra ?? [])];
    if (isHiddenName(root)) return undefined;
    if (!names.includes(root)) {
      if (exists.has(root)) return `reads "${root}". Did you mean "nodes.${root}"?`;
      return `reads "${root}", which is not in scope here.${suggest(root, names)}`;
    }
    if (key === undefined) return undefined;
    if (root === "vars" && known.allWritesKnown && !vars.has(key)) {
      return `reads vars.${key}, which is neither declared nor set.${suggest(key, [...vars])}`;
    }
    if (root !== "nodes" && root !== "visits") return undefined;
    if (!exists.has(key)) return `reads ${root}.${key}, which is not a node.${suggest(key, ids)}`;
    if (root === "visits" || id === undefined) return undefined;
    const ownOutput = key === id && site.extra?.includes("output");
    if (!ownOutput && !precedes(key, id)) return `reads nodes.${key}, but "${key}" cannot have run before "${id}"`;
    return undefined;
  };

  const knownNames = new Map<string | undefined, Names>();
  const namesBy = (id: string | undefined): Names => {
    if (!knownNames.has(id)) knownNames.set(id, namesAt(definition, id));
    return knownNames.get(id) ?? {};
  };

  const checkSite = (site: Site & Partial<ListingSite>, id?: string): Problem[] => {
    const path = id === undefined ? site.path : ["nodes", id, ...site.path];
    const faults = faultsOf(site, (source) => {
      const found = expression(source).cites.flatMap(
        (cited) => citationFault(cited, site, id) ?? site.objectionTo?.(cited) ?? [],
      );
      if (found.length > 0) return found;
      const tree = parseTree(source);
      shapeAt(tree, namesBy(id), (fault) => found.push(fault));
      return known.letsLiteralsFail ? found : [...found, ...failingLiterals(tree, known.calendars)];
    });
    return [...new Set(faults)].map((message) => ({ path, message }));
  };
  return [
    ...listingSites(definition).flatMap((site) => checkSite(site)),
    ...nodes.flatMap(([id, node]) => [...sitesOf(node), titleSite(node)].flatMap((site) => checkSite(site, id))),
    ...instanceSites(definition).flatMap((site) => checkSite(site)),
  ];
}

function faultsOf({ form, text }: Site, faultsIn: (source: string) => string[]): string[] {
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
        const { path } = expression(source);
        if (form === "path" && !path) return ["must be a plain path such as nodes.extract.vendor"];
        return faultsIn(source);
      }),
    ),
  );
}

function outputSchema(definition: Definition, id: string | undefined): Json | undefined {
  const node = own(definition.nodes, id ?? "");
  return node && formatOf(node).outputSchema?.(node);
}

/** What is known of the names in scope at a node. */
export function namesAt(definition: Definition, id: string | undefined): Names {
  const names: Names = {
    input: shapeOf(definition.input, "input"),
    output: shapeOf(outputSchema(definition, id), "output"),
    nodes: { field: (node) => shapeOf(outputSchema(definition, node), `nodes.${node}`) },
    visits: { field: (node) => shapeOf(COUNT, `visits.${node}`) },
    instance: shapeOf(INSTANCE, "instance"),
    now: { kind: "timestamp" },
    index: { kind: "number" },
  };
  const node = own(definition.nodes, id ?? "");
  if (!node || !("forEach" in node) || typeof node.forEach !== "string" || node.batch !== undefined) return names;
  return { ...names, item: { ...itemOf(shapeOfTemplate(asTemplate(node.forEach), names)), name: "item" } };
}

export function shapeOfTemplate(template: Json, names: Names): Shape {
  try {
    const source = typeof template === "string" ? soleExpression(template) : undefined;
    return source === undefined ? {} : shapeAt(parseTree(source), names, () => {});
  } catch {
    // It is reported where it stands.
    return {};
  }
}
