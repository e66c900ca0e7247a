import type { Problem } from "../../contract/problems.ts";
import { type Arc, arcsOf, areSiblings, type Placement, placementOf, type Region, regionOpenedBy } from "../graph.ts";
import { formatOf, nodeOf, startOf } from "../lookup.ts";
import { branchesOf } from "../nodes/split.ts";
import type { Definition } from "../schema.ts";
import { precedence, reachable } from "./reach.ts";

/**
 * Soundness, by structure: regions nest, so each branch holds one token, and its join gets it at most once.
 * Then it is enough that every node is reachable, that every join can fire, and that every token can go on to an end.
 */
export function checkFlow(definition: Definition): Problem[] {
  const pairing = checkPairs(definition);
  if (pairing.length > 0) return pairing;
  const placement = placementOf(definition);
  if (placement.crossings.length > 0) {
    return placement.crossings.map(({ arc, region }) => crossing(definition, placement, arc, region));
  }
  return [checkReach, checkArrivals, checkBacks].flatMap((check) => check(definition, placement));
}

function checkPairs(definition: Definition): Problem[] {
  const start = startOf(definition);
  const problems: Problem[] = [];
  const splitOf = new Map<string, string>();
  for (const [id, node] of Object.entries(definition.nodes)) {
    if (node.type !== "split") continue;
    const join = nodeOf(definition, node.join);
    const path = ["nodes", id, "join"];
    const other = splitOf.get(node.join);
    splitOf.set(node.join, id);
    if (join.type !== "join") problems.push({ path, message: `names "${node.join}", which is not a join` });
    else if (other)
      problems.push({ path, message: `"${node.join}" already joins "${other}". Each split needs its own` });
    else if (typeof join.wait === "number") {
      const certain = branchesOf(node).filter(({ when }) => when === undefined).length;
      if (join.wait > Math.max(1, certain)) {
        const message = `is ${join.wait}, but only ${certain} of the branches of "${id}" are sure to start, so the join can starve. ${wayTo(placementOf(definition), id)}`;
        problems.push({ path: ["nodes", node.join, "wait"], message });
      }
    }
  }
  for (const [id, node] of Object.entries(definition.nodes)) {
    if (node.type !== "join") continue;
    if (!splitOf.has(id)) problems.push({ path: ["nodes", id], message: "is a join that no split names" });
    else if (id === start) problems.push({ path: ["nodes", id], message: "is a join, and cannot be the start" });
  }
  return problems;
}

/** The way from the start to a node, for a reader to follow. */
function wayTo({ reachedBy }: Placement, id: string, then?: string): string {
  const way = [id];
  for (let arc = reachedBy.get(id); arc; arc = reachedBy.get(arc.from)) way.push(arc.from);
  way.reverse();
  if (then) way.push(then);
  return `Path: ${(way.length > 14 ? [...way.slice(0, 3), "…", ...way.slice(-10)] : way).join(" -> ")}`;
}

function regionText(region: Region | undefined): string {
  return region ? `branch "${region.branch}" of "${region.split}"` : "the top level";
}

function crossing(definition: Definition, placement: Placement, arc: Arc, region: Region): Problem {
  const way = wayTo(placement, arc.from, arc.to);
  const leads = `leads from "${arc.from}" in ${regionText(region)} to "${arc.to}"`;
  const message =
    nodeOf(definition, arc.to).type === "join"
      ? `${leads}, which is not that branch's join, so it could fire twice or starve. ${way}`
      : `${leads}, which is in ${regionText(placement.regions.get(arc.to))}. A branch is entered only from its split, ` +
        `and left only by its join, a send-back or an end. ${way}. Other ${wayTo(placement, arc.to).replace("Path", "path")}`;
  return { path: arc.path.at(-1) === "to" ? arc.path.slice(0, -1) : arc.path, message };
}

function checkReach(definition: Definition, placement: Placement): Problem[] {
  const start = startOf(definition);
  const sources = new Map<string, string[]>();
  for (const arc of [...arcsOf(definition).values()].flat()) {
    // Failing is no way to finish, and a send-back that returns leaves the work where it was.
    if (arc.inherited || arc.returns) continue;
    sources.set(arc.to, sources.get(arc.to) ?? []);
    sources.get(arc.to)?.push(arc.from);
  }
  const ids = Object.keys(definition.nodes);
  const ends = ids.filter((id) => formatOf(nodeOf(definition, id)).mayBeLast);
  const ending = reachable(ends, (id) => sources.get(id) ?? []);
  return ids.flatMap((id): Problem[] => {
    const path = ["nodes", id];
    if (!placement.regions.has(id)) return [{ path, message: `cannot be reached from the start, "${start}"` }];
    if (ending.has(id) || ends.includes(id)) return [];
    return [{ path, message: `has no way to an end. ${wayTo(placement, id)}` }];
  });
}

/** One branch is enough to make a join reachable. To fire, it needs a way in from each that it waits for. */
function checkArrivals(definition: Definition, placement: Placement): Problem[] {
  const arrivals = new Set<string>();
  for (const { from, to, kind, label } of [...arcsOf(definition).values()].flat()) {
    const branch = kind === "branch" ? label : placement.regions.get(from)?.branch;
    if (kind !== "back" && branch !== undefined) arrivals.add(`${branch}>${to}`);
  }
  return Object.entries(definition.nodes).flatMap(([id, node]): Problem[] => {
    if (node.type !== "split" || !placement.regions.has(node.join)) return [];
    const wait = regionOpenedBy(definition, id)?.wait;
    const branches = branchesOf(node);
    const astray = branches.filter(({ name }) => !arrivals.has(`${name}>${node.join}`));
    const isShort = typeof wait === "number" && branches.length - astray.length < wait;
    const missed = astray.find(({ when }) => isShort || (wait === "all" && when === undefined));
    if (!missed) return [];
    const message = `can never fire: branch "${missed.name}" of "${id}" has no way to it. ${wayTo(placement, id, missed.to)}`;
    return [{ path: ["nodes", node.join], message }];
  });
}

function checkBacks(definition: Definition, placement: Placement): Problem[] {
  const precedes = precedence(definition);
  const fault = ({ from, to, returns }: Arc): string | undefined => {
    if (areSiblings(definition, from, to))
      return `leads into a sibling branch, ${regionText(placement.regions.get(to))}`;
    if (from !== to && !precedes(to, from)) return `names "${to}", which cannot have run before "${from}"`;
    if (returns && from === to) return `cannot return from "${to}" to itself. Leave then out`;
    return undefined;
  };
  return [...arcsOf(definition).values()].flat().flatMap((arc) => {
    const message = arc.kind === "back" && !arc.inherited && placement.regions.has(arc.from) && fault(arc);
    return message ? [{ path: arc.path, message: `${message}. ${wayTo(placement, arc.from)}` }] : [];
  });
}
