/** Every place in a definition that holds expressions. */

import type { Json } from "../contract/json.ts";
import type { Path } from "../contract/problems.ts";
import type { Site } from "./common/node-format.ts";
import { expression } from "./expressions/expression.ts";
import { asTemplate, expressionsIn } from "./expressions/template.ts";
import { handlerSites } from "./handlers.ts";
import { formatOf } from "./lookup.ts";
import { edgesOf, routesOf } from "./routes.ts";
import type { Definition, Node, Route } from "./schema.ts";

function conditionsOf(route: Route, path: Path, extra: string[]): Site[] {
  return edgesOf(route).map(({ when }, at) => ({ path: [...path, at, "when"], form: "condition", text: when, extra }));
}

/** The sites that belong to no node: the conditions of the definition's own `onError`, and all of its handlers'. */
export function instanceSites(definition: Definition): Site[] {
  return [...conditionsOf(definition.onError ?? [], ["onError"], []), ...handlerSites(definition)];
}

/** A node's `title` is not among them, since one that cannot be evaluated stops no work. */
export function sitesOf(node: Node): Site[] {
  const working = workSites(node);
  if (!("forEach" in node) || node.forEach === undefined) return [...working, ...leavingSites(node)];
  const ofItem: Site[] = [
    ...working,
    { path: ["key"], form: "template", text: node.key && asTemplate(node.key) },
    { path: ["blocked", "when"], form: "condition", text: node.blocked?.when, extra: ["output"] },
    { path: ["blocked", "reason"], form: "template", text: node.blocked?.reason, extra: ["output"] },
  ];
  return [
    { path: ["forEach"], form: "template", text: listTemplate(node.forEach) },
    ...ofItem.map((site) =>
      site.path[0] === "knowledge" ? site : { ...site, extra: [...(site.extra ?? []), "item", "index"] },
    ),
    ...leavingSites(node),
  ];
}

export function listTemplate(forEach: string | Json[]): Json {
  return typeof forEach === "string" ? asTemplate(forEach) : forEach;
}

/** The paths that their expressions read. For a definition that has been checked. */
export function citedBy(sites: Site[]): string[][] {
  const sources = sites.flatMap(({ form, text }) =>
    form === "template" || text === undefined ? expressionsIn(text) : String(text),
  );
  return sources.flatMap((source) => expression(source).cites);
}

/** The sites that decide what the node does, as opposed to those that it only shows, or reads as it is left. */
export function decidingSites(node: Node): Site[] {
  const { shows = [] } = formatOf(node);
  const leaving = leavingSites(node).length;
  const sites = sitesOf(node);
  return sites.slice(0, sites.length - leaving).filter(({ path }) => !shows.includes(String(path[0])));
}

/** The sites that are read as the node is left, which can see its `output`. */
function leavingSites(node: Node): Site[] {
  const extra = ["output"];
  const lessons = Array.isArray(node.learn) ? node.learn : [];
  return [
    ...Object.entries(node.set ?? {}).map(
      ([name, text]): Site => ({ path: ["set", name], form: "template", text, extra }),
    ),
    ...lessons.flatMap(({ key, value, when }, at): Site[] => [
      { path: ["learn", at, "key"], form: "template", text: key, extra },
      { path: ["learn", at, "value"], form: "template", text: value, extra },
      { path: ["learn", at, "when"], form: "condition", text: when, extra },
    ]),
    ...routesOf(node).flatMap(({ path, route }) =>
      conditionsOf(route, path, path[0] === "onError" || path[0] === "onTimeout" ? [] : extra),
    ),
  ];
}

/** The sites that are read while the node does its work. Under `forEach`, that is once for each item. */
function workSites(node: Node): Site[] {
  const format = formatOf(node);
  const values: Record<string, unknown> = node;
  return [
    ...format.templates.map((key): Site => ({ path: [key], form: "template", text: values[key] as Json })),
    { path: ["knowledge", "keys"], form: "template", text: node.knowledge?.keys },
    { path: ["knowledge", "query"], form: "template", text: node.knowledge?.query },
    ...(format.sites?.(node) ?? []),
  ];
}
