import { own } from "../contract/json.ts";
import type { Path } from "../contract/problems.ts";
import type { Definition, Edge, Node, NodeOf, Route } from "./schema.ts";

export function edgesOf(route: Route): Edge[] {
  return (Array.isArray(route) ? route : [route]).map((edge) => (typeof edge === "string" ? { to: edge } : edge));
}

export type ErrorPolicy = "incident" | "fail" | { route: Route };

/** A node's `onError`, else the definition's. The definition's does not apply to the node that it leads to. */
export function errorPolicy(definition: Definition, id: string): ErrorPolicy {
  const stated = own(definition.nodes, id)?.onError;
  const policy = stated ?? definition.onError ?? "incident";
  if (policy === "incident" || policy === "fail") return policy;
  return stated === undefined && edgesOf(policy).some((edge) => edge.to === id) ? "incident" : { route: policy };
}

export function branchesOf(split: NodeOf<"split">): { name: string; to: string; when?: string }[] {
  return Object.entries(split.branches).map(([name, branch]) =>
    typeof branch === "string" ? { name, to: branch } : { name, ...branch },
  );
}

/** The routes that a node itself declares, each with its path inside the node. A split's branches are not routes. */
export function routesOf(node: Node): { path: Path; route: Route }[] {
  const routes: { path: Path; route: Route }[] = [];
  if ("next" in node) routes.push({ path: ["next"], route: node.next });
  if ("decisions" in node) {
    for (const [name, route] of Object.entries(node.decisions)) routes.push({ path: ["decisions", name], route });
  }
  if ("rooms" in node) {
    for (const [name, { next }] of Object.entries(node.rooms))
      if (next) routes.push({ path: ["rooms", name, "next"], route: next });
  }
  if ("onTimeout" in node && node.onTimeout) routes.push({ path: ["onTimeout"], route: node.onTimeout });
  if (node.onError && node.onError !== "incident" && node.onError !== "fail") {
    routes.push({ path: ["onError"], route: node.onError });
  }
  return routes;
}
