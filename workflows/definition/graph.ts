import { own } from "../contract/json.ts";
import type { Path } from "../contract/problems.ts";
import type { Handler } from "./common/handler-schema.ts";
import { duringOf, handlersOf } from "./handlers.ts";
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

/** The nodes that cannot be reached from the start without going through `id`, and that node itself. */
export function onlyAfter(definition: Definition, id: string): Set<string> {
  const without = usualNodes(definition, (one) => one === id);
  return new Set([id, ...Object.keys(definition.nodes).filter((one) => !without.has(one))]);
}

/** The nodes that work can reach unless a handler without `during` takes it elsewhere. */
export function usualNodes(definition: Definition, stopsAt: (id: string) => boolean = () => false): Set<string> {
  const seen = new Set([startOf(definition)]);
  const handlers = handlersOf(definition);
  for (const id of seen) {
    if (stopsAt(id)) continue;
    const sideways = handlers.flatMap(([, handler]) => (duringOf(handler).includes(id) && handler.to) || []);
    for (const next of [...successorsOf(definition, id), ...sideways]) seen.add(next);
  }
  return seen;
}

/** The nodes at which work may stand when a handler is heard. */
export function heardAt(definition: Definition, handler: Handler): string[] {
  const { during, until } = handler;
  const before = usualNodes(definition, (id) => id === until);
  const isOnTheWay = (id: string): boolean =>
    until === undefined || onwardFrom(definition, [id]).has(until) || areSiblings(definition, id, until);
  if (during === undefined) return [...before].filter((id) => id !== until && !isEnd(definition, id) && isOnTheWay(id));
  const usual = usualNodes(definition);
  return duringOf(handler).filter((id) => id !== until && (before.has(id) || !usual.has(id)));
}

/**
 * Where handlers lead. These are kept apart from `arcsOf`, since no step chooses them. One that is heard anywhere is
 * drawn from the start.
 */
export function handlerArcsOf(definition: Definition): Arc[] {
  return handlersOf(definition).flatMap(([name, handler]) => {
    const { to = handler.back, during, then } = handler;
    if (to === undefined) return [];
    const kind = handler.to === undefined ? "back" : "forward";
    const arc = { to, kind, label: `on ${name}`, inherited: false, returns: then === "return" } as const;
    const path = ["on", name, handler.to === undefined ? "back" : "to"];
    return (during === undefined ? [startOf(definition)] : duringOf(handler)).map((from) => ({ ...arc, from, path }));
  });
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
  const follow = (arc: Arc, here: Region): void => {
    const [node, target] = [definition.nodes[arc.from], definition.nodes[arc.to]];
    if (arc.kind === "back" || !arcs.has(arc.to) || !target) return;
    const region: Region =
      arc.kind === "branch" && node?.type === "split"
        ? { split: arc.from, join: node.join, branch: arc.label, outer: here, depth: (here?.depth ?? 0) + 1 }
        : here;
    const arrives = region?.join === arc.to;
    const wanted = arrives && region ? region.outer : region;
    // A handler may also drop every open region, and go on at the top level.
    const leavesAll = arc.path[0] === "on" && regions.get(arc.to) === null;
    const misplaced = regions.has(arc.to) && regions.get(arc.to) !== wanted && target.type !== "end" && !leavesAll;
    if (misplaced || (target.type === "join" && !arrives)) crossings.push({ arc, region });
    else if (!regions.has(arc.to)) {
      regions.set(arc.to, wanted);
      reachedBy.set(arc.to, arc);
    }
  };
  // A map's iterator also yields what is added on the way, which makes this a breadth-first walk.
  const waiting: [Arc, Region][] = [];
  const ofHandlers = handlerArcsOf(definition);
  let walked = 0;
  for (const [id, here] of regions) {
    for (const arc of arcs.get(id) ?? []) follow(arc, here);
    waiting.push(...ofHandlers.filter(({ from }) => from === id).map((arc): [Arc, Region] => [arc, here]));
    // Handlers come last, so that they place only the nodes that nothing else leads to.
    for (walked++; walked === regions.size && waiting.length > 0; ) follow(...(waiting.shift() as [Arc, Region]));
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
