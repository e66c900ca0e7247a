/** Every place in a node that holds expressions. */

import type { Json } from "../contract/json.ts";
import type { Path } from "../contract/problems.ts";
import { conversationSites } from "./conversation-sites.ts";
import { expression } from "./expressions/expression.ts";
import { asTemplate, expressionsIn } from "./expressions/template.ts";
import { attachTemplates, checksOf, toolEntriesOf } from "./nodes/agent.ts";
import { branchesOf, edgesOf, routesOf } from "./routes.ts";
import type { Node, Route } from "./schema.ts";

export interface Site {
  path: Path;
  form: "template" | "condition" | "path";
  text: Json | undefined;
  /** The names that are in scope only here. */
  extra?: string[];
}

const TEMPLATE_KEYS = [
  "prompt",
  "args",
  "input",
  "label",
  "assignees",
  "exclude",
  "cc",
  "defaults",
  "for",
  "until",
  "result",
  "warning",
];

export function conditionsOf(route: Route, path: Path, extra: string[]): Site[] {
  return edgesOf(route).map(({ when }, at) => ({ path: [...path, at, "when"], form: "condition", text: when, extra }));
}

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

/** The paths that a node's expressions read. For a definition that has been checked. */
export function citedBy(sites: Site[]): string[][] {
  const sources = sites.flatMap(({ form, text }) =>
    form === "template" || text === undefined ? expressionsIn(text) : String(text),
  );
  return sources.flatMap((source) => expression(source).cites);
}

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

function workSites(node: Node): Site[] {
  const keys: Record<string, unknown> = node;
  const sites: Site[] = TEMPLATE_KEYS.map((key) => ({ path: [key], form: "template", text: keys[key] as Json }));
  for (const key of ["keys", "query"] as const)
    sites.push({ path: ["knowledge", key], form: "template", text: node.knowledge?.[key] });
  const listing = (key: string, paths: string[] = []): void => {
    for (const [at, text] of paths.entries()) sites.push({ path: [key, at], form: "path", text });
  };
  if (node.type === "agent") {
    listing("reads", node.reads);
    listing("trusted", node.trusted);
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
  if (node.type === "conversation") sites.push(...conversationSites(node));
  if (node.type === "wait")
    sites.push({ path: ["match"], form: "condition", text: node.match, extra: ["message", "output"] });
  if (node.type === "split") {
    for (const { name, when } of branchesOf(node))
      sites.push({ path: ["branches", name, "when"], form: "condition", text: when });
  }
  return sites;
}
