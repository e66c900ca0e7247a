import { messageOf } from "../../contract/errors.ts";
import { isObject, type Json, own } from "../../contract/json.ts";
import type { Path, Problem } from "../../contract/problems.ts";
import { likelySpelling, suggest } from "../../contract/text.ts";
import { attachTemplates, checksOf, toolEntriesOf } from "../agent.ts";
import { expression } from "../expression.ts";
import { branchesOf, edgesOf, routesOf } from "../routes.ts";
import type { Definition, Node, Route } from "../schema.ts";
import { expressionsIn } from "../template.ts";
import { precedence } from "./reach.ts";

/** A place in a definition that holds expressions. */
interface Site {
  path: Path;
  form: "template" | "condition" | "path";
  text: Json | undefined;
  /** The names that are in scope only here. */
  extra?: string[];
}

const ALWAYS = ["input", "vars", "working", "knowledge", "nodes", "visits", "instance", "now", "error"];
const TEMPLATE_KEYS = ["prompt", "args", "assignees", "exclude", "cc", "defaults", "for", "until", "result", "warning"];

function conditionsOf(route: Route, path: Path, extra: string[]): Site[] {
  return edgesOf(route).map(({ when }, at) => ({ path: [...path, at, "when"], form: "condition", text: when, extra }));
}

function sitesOf(node: Node): Site[] {
  const keys: Record<string, unknown> = node;
  const sites: Site[] = TEMPLATE_KEYS.map((key) => ({ path: [key], form: "template", text: keys[key] as Json }));
  for (const [name, text] of Object.entries(node.set ?? {})) {
    sites.push({ path: ["set", name], form: "template", text, extra: ["output"] });
  }
  for (const { path, route } of routesOf(node)) {
    sites.push(...conditionsOf(route, path, path[0] === "next" || path[0] === "decisions" ? ["output"] : []));
  }
  const listing = (key: string, paths: string[] = []): void => {
    for (const [at, text] of paths.entries()) sites.push({ path: [key, at], form: "path", text });
  };
  if (node.type === "agent") {
    listing("reads", node.reads);
    sites.push(
      { path: ["attach"], form: "template", text: attachTemplates(node.attach) },
      { path: ["fallback"], form: "template", text: node.fallback },
    );
    for (const [at, { that }] of checksOf(node).entries())
      sites.push({ path: ["check", at], form: "condition", text: that, extra: ["output"] });
    for (const [at, { bind, when }] of toolEntriesOf(node).entries()) {
      sites.push(
        { path: ["tools", at, "bind"], form: "template", text: bind },
        { path: ["tools", at, "when"], form: "condition", text: when, extra: ["args"] },
      );
    }
  }
  if (node.type === "human") {
    listing("show", node.show);
    sites.push({ path: ["escalate", "to"], form: "template", text: node.escalate?.to });
  }
  if (node.type === "wait")
    sites.push({ path: ["match"], form: "condition", text: node.match, extra: ["message", "output"] });
  if (node.type === "split") {
    for (const { name, when } of branchesOf(node))
      sites.push({ path: ["branches", name, "when"], form: "condition", text: when });
  }
  return sites;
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
  return node?.type === "agent" ? node.output : undefined;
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
