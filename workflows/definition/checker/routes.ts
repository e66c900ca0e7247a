import type { Path, Problem } from "../../contract/problems.ts";
import { suggest } from "../../contract/text.ts";
import { arcsOf } from "../graph.ts";
import { edgesOf, errorRouteOf, routesOf } from "../routes.ts";
import type { Definition, Edge, Route } from "../schema.ts";

/** Each route is well formed, and each node that is named exists. */
export function checkRoutes(definition: Definition, ids: string[]): Problem[] {
  const problems: Problem[] = [];
  const known = new Set(ids);
  const mustExist = (id: string, path: Path): void => {
    if (!known.has(id)) problems.push({ path, message: `names "${id}", which is not a node.${suggest(id, ids)}` });
  };

  if (definition.start !== undefined) mustExist(definition.start, ["start"]);
  const onError = errorRouteOf(definition);
  if (onError) {
    problems.push(...checkRoute(onError, ["onError"]));
    for (const edge of edgesOf(onError)) {
      for (const id of [edge.to, edge.back, edge.else]) if (id !== undefined) mustExist(id, ["onError"]);
    }
  }
  const arcs = arcsOf(definition);
  for (const [id, node] of Object.entries(definition.nodes)) {
    for (const { path, route } of routesOf(node)) problems.push(...checkRoute(route, ["nodes", id, ...path]));
    for (const arc of arcs.get(id) ?? []) {
      if (!arc.inherited) mustExist(arc.to, arc.path.at(-1) === "to" ? arc.path.slice(0, -1) : arc.path);
    }
    if (node.type === "split") mustExist(node.join, ["nodes", id, "join"]);
  }
  return problems;
}

function checkRoute(route: Route, path: Path): Problem[] {
  const edges = edgesOf(route);
  return edges.flatMap((edge, at) => {
    const message = edgeFault(edge, at === edges.length - 1);
    return message ? [{ path: Array.isArray(route) ? [...path, at] : path, message }] : [];
  });
}

function edgeFault(edge: Edge, isLast: boolean): string | undefined {
  if ((edge.to === undefined) === (edge.back === undefined)) return "needs exactly one of to and back";
  if (edge.to !== undefined && (edge.then ?? edge.max ?? edge.else) !== undefined) {
    return "has then, max or else, which go with back";
  }
  if (edge.else !== undefined && edge.max === undefined) return "has else, which needs max";
  if (isLast && edge.when !== undefined) return "has a when, but a route must end in a default that has none";
  if (!isLast && edge.when === undefined) return "has no when, so the routes after it can never be taken";
  return undefined;
}
