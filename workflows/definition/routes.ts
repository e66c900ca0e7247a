import { own } from "../contract/json.ts";
import type { Path } from "../contract/problems.ts";
import { optionalRoute } from "./common/node-format.ts";
import { formatOf } from "./lookup.ts";
import type { Definition, Edge, Node, Route } from "./schema.ts";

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

/** The route that an `onError` gives. Its two words, `incident` and `fail`, are no node ids. */
export function errorRouteOf({ onError }: { onError?: Route | undefined }): Route | undefined {
  return onError === "incident" || onError === "fail" ? undefined : onError;
}

/** The routes that a node itself declares, each with its path inside the node. A split's branches are not routes. */
export function routesOf(node: Node): { path: Path; route: Route }[] {
  return [...formatOf(node).routes(node), ...optionalRoute(["onError"], errorRouteOf(node))];
}
