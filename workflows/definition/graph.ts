import { own } from "../contract/json.ts";
import type { Path } from "../contract/problems.ts";
import { startOf } from "./lookup.ts";
import { branchesOf } from "./nodes/split.ts";
import { edgesOf, errorPolicy, routesOf } from "./routes.ts";
import type { Definition, Route } from "./schema.ts";

/** One way from a node to another. */
export interface Arc {
  from: string;
  to: string;
  kind: "forward" | "back" | "branch";
  /** The decision, branch, condition or failure under which it is taken. */
  label: string;
  /** Where the definition says so. */
  path: Path;
  /** Whether the definition's own `onError` put it there. */
  inherited: boolean;
  returns: boolean;
}

function arcsOfRoute(from: string, route: Route, path: Path, name: string): Arc[] {
  return edgesOf(route).flatMap((edge, at) => {
    const place = Array.isArray(route) ? [...path, at] : path;
    const label = [name, edge.when].filter(Boolean).join(": ");
    const arc = (key: "to" | "back" | "else", to: string): Arc => ({
      from,
      to,
      kind: key === "back" ? "back" : "forward",
      label: key === "else" ? `${label} after ${edge.max}`.trim() : label,
      path: [...place, key],
      inherited: path[0] === "onError",
      returns: key === "back" && edge.then === "return",
    });
    return (["to", "back", "else"] as const).flatMap((key) => (edge[key] === undefined ? [] : arc(key, edge[key])));
  });
}

const knownArcs = new WeakMap<Definition, Map<string, Arc[]>>();

/** Every arc that leaves each node, whether or not its target exists. */
export function arcsOf(definition: Definition): ReadonlyMap<string, readonly Arc[]> {
  const arcs = knownArcs.get(definition) ?? findArcs(definition);
  knownArcs.set(definition, arcs);
  return arcs;
}

function findArcs(definition: Definition): Map<string, Arc[]> {
  return new Map(
    Object.entries(definition.nodes).map(([id, node]) => {
      const arcs = routesOf(node).flatMap(({ path, route }) =>
        arcsOfRoute(id, route, ["nodes", id, ...path], path[0] === "next" ? "" : String(path[1] ?? path[0])),
      );
      if (node.type === "split") {
        for (const { name, to } of branchesOf(node)) {
          const path = ["nodes", id, "branches", name];
          arcs.push({ from: id, to, kind: "branch", label: name, path, inherited: false, returns: false });
        }
      }
      const policy = errorPolicy(definition, id);
      if (node.onError === undefined && typeof policy === "object") {
        arcs.push(...arcsOfRoute(id, policy.route, ["onError"], "onError"));
      }
      return [id, arcs];
    }),
  );
}

/** The nodes that one step forward can lead to. A send-back is no step forward. */
export function successorsOf(definition: Definition, id: string): string[] {
  return (arcsOf(definition).get(id) ?? []).flatMap(({ kind, to }) => (kind === "back" ? [] : to));
}

/** `starts`, and all that lies forward of them. A node for which `stopsAt` holds is included, but not gone through. */
export function onwardFrom(
  definition: Definition,
  starts: Iterable<string>,
  stopsAt: (id: string) => boolean = () => false,
): Set<string> {
  const seen = new Set(starts);
  for (const id of seen) if (!stopsAt(id)) for (const next of successorsOf(definition, id)) seen.add(next);
  return seen;
}

/** A branch of a split, inside whatever holds that split. Null is the top level. Compare by identity. */
export type Region = { split: string; join: string; branch: string; outer: Region; depth: number } | null;

export interface Placement {
  /** The region of each node that can be reached. A join stands outside the branches that it ends. */
  regions: Map<string, Region>;
  /** The arc by which each node was first reached. */
  reachedBy: Map<string, Arc>;
  /** Arcs that break the nesting, each with the region that it leaves from. */
  crossings: { arc: Arc; region: Region }[];
}

const placements = new WeakMap<Definition, Placement>();

/** Walks forward from the start and gives each node the one region that it may belong to. */
export function placementOf(definition: Definition): Placement {
  const known = placements.get(definition);
  if (known) return known;
  const arcs = arcsOf(definition);
  const placement: Placement = { regions: new Map([[startOf(definition), null]]), reachedBy: new Map(), crossings: [] };
  const { regions, reachedBy, crossings } = placement;
  // A map's iterator also yields what is added on the way, which makes this a breadth-first walk.
  for (const [id, here] of regions) {
    const node = definition.nodes[id];
    for (const arc of arcs.get(id) ?? []) {
      const target = definition.nodes[arc.to];
      if (arc.kind === "back" || !arcs.has(arc.to) || !target) continue;
      const region: Region =
        arc.kind === "branch" && node?.type === "split"
          ? { split: id, join: node.join, branch: arc.label, outer: here, depth: (here?.depth ?? 0) + 1 }
          : here;
      const arrives = region?.join === arc.to;
      const wanted = arrives && region ? region.outer : region;
      const misplaced = regions.has(arc.to) && regions.get(arc.to) !== wanted && target.type !== "end";
      if (misplaced || (target.type === "join" && !arrives)) crossings.push({ arc, region });
      else if (!regions.has(arc.to)) {
        regions.set(arc.to, wanted);
        reachedBy.set(arc.to, arc);
      }
    }
  }
  placements.set(definition, placement);
  return placement;
}

/** Whether two nodes lie in different branches of one split, and so run side by side. */
export function areSiblings(definition: Definition, a: string, b: string): boolean {
  const { regions } = placementOf(definition);
  let [left = null, right = null] = [regions.get(a), regions.get(b)];
  while (left && right && left !== right) {
    if (left.split === right.split) return true;
    if (left.depth >= right.depth) left = left.outer;
    else right = right.outer;
  }
  return false;
}

/** The parallel region that a node opens. Undefined unless it is a split. */
export function regionOpenedBy(
  definition: Definition,
  id: string,
): { join: string; branches: { name: string; to: string }[]; wait: "all" | "any" | number } | undefined {
  const split = own(definition.nodes, id);
  if (split?.type !== "split") return undefined;
  const join = own(definition.nodes, split.join);
  return { join: split.join, branches: branchesOf(split), wait: (join?.type === "join" && join.wait) || "all" };
}

export function isJoin(definition: Definition, id: string): boolean {
  return own(definition.nodes, id)?.type === "join";
}

export function isEnd(definition: Definition, id: string): boolean {
  return own(definition.nodes, id)?.type === "end";
}
