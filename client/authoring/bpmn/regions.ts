/**
 * Gives each split its join. BPMN lets gateways share the work, and lets branches end on their own, so splits and joins
 * are added where that means the same. Nothing is mended: what does not nest is left for the checker to find.
 */
import { blank } from "../../../workflows/definition/common/blank.ts";
import { type Arc, arcTo, type Graph, type Step } from "./graph.ts";
import { anyOf } from "./routing.ts";
import { leadStraightToEnds } from "./tidy.ts";

/** A branch, with the arcs by which its token can stop moving. */
interface Branch {
  arc: Arc;
  toJoins: Arc[];
  toEnds: Arc[];
  stopsAll: boolean;
}

const NOT_NESTED =
  "No split fits this join. Each flow into it must end one branch of the same split, and that branch must be sure to get here.";

export function pairRegions(graph: Graph): void {
  leadStraightToEnds(graph);
  new Pairing(graph).pairAll();
}

class Pairing {
  readonly #graph: Graph;
  readonly #arrivals: Map<Step, Arc[]>;
  readonly #begun = new Set<Step>();
  /** Joins that have their split, or are known to have none. */
  readonly #settled = new Set<Step>();

  constructor(graph: Graph) {
    this.#graph = graph;
    this.#arrivals = graph.arrivals();
    for (const { join } of graph.steps) if (join) this.#settled.add(join);
  }

  pairAll(): void {
    this.#follow(arcTo(this.#graph.start));
    for (const step of this.#graph.steps) if (step.type === "split") this.#pair(step);
    for (const step of this.#graph.steps) {
      if (step.type !== "join" || this.#settled.has(step)) continue;
      // Only one token can be on its way here.
      if (step.isInclusive) step.type = "passage";
      else step.remarks.push(NOT_NESTED);
    }
  }

  /** Follows a token, stepping over the regions that it passes. */
  #follow(first: Arc): Branch {
    const branch: Branch = { arc: first, toJoins: [], toEnds: [], stopsAll: false };
    const seen = new Set<Step>();
    const arcs = [first];
    for (const arc of arcs) {
      const { to } = arc;
      if (to.type === "join") branch.toJoins.push(arc);
      else if (to.stopsAll) branch.stopsAll = true;
      else if (to.type === "end") branch.toEnds.push(arc);
      else if (!seen.has(to)) {
        seen.add(to);
        if (to.type === "split") this.#pair(to);
        arcs.push(...((to.type === "split" ? to.join : to)?.arcs ?? []));
      }
    }
    return branch;
  }

  #pair(split: Step): void {
    if (split.join || this.#begun.has(split)) return;
    this.#begun.add(split);
    let branches = split.arcs.map((arc) => this.#follow(arc));
    for (let fewer = this.#narrow(split, branches); fewer; fewer = this.#narrow(split, branches)) branches = fewer;
    if (split.join) return;

    const join = this.#graph.add("join", [`join ${split.id}`]);
    this.#close(split, join);
    const awaited = branches.flatMap(({ toJoins }) => toJoins);
    const shared = awaited[0]?.to;
    if (!shared) this.#gatherEnds(branches, join);
    else if (!this.#settled.has(shared) && allFit(branches, shared)) {
      // The model's join also closes an outer split.
      const onward = arcTo(shared);
      const moved = new Set(awaited);
      this.#arrivals.set(shared, [...(this.#arrivals.get(shared) ?? []).filter((arc) => !moved.has(arc)), onward]);
      for (const arc of awaited) arc.to = join;
      join.arcs.push(onward);
      join.remarks.push(`The part of ${shared.id} that closes ${split.id}.`);
    } else {
      join.remarks.push(`The model has no join that fits ${split.id}.`);
      join.arcs.push(arcTo(this.#graph.add("end", ["end"])));
      for (const { to } of awaited) {
        if (!this.#settled.has(to)) to.remarks.push(NOT_NESTED);
        this.#settled.add(to);
      }
    }
  }

  #close(split: Step, join: Step): void {
    split.join = join;
    this.#settled.add(join);
  }

  /** Settles one join that only these branches lead to. Gives the branches that are then left, if there is more to do. */
  #narrow(split: Step, branches: Branch[]): Branch[] | undefined {
    for (const [join, group] of branchesByTarget(branches, "toJoins")) {
      const members = [...group];
      const own = new Set(members.flatMap(({ toJoins }) => toJoins));
      if (this.#settled.has(join) || !this.#arrivals.get(join)?.every((arc) => own.has(arc))) continue;
      if (group.size === 1 && join.isInclusive) {
        join.type = "passage";
        return branches.map((branch) => (group.has(branch) ? this.#follow(branch.arc) : branch));
      }
      if (group.size === 1 || !allFit(members, join)) continue;
      if (group.size === branches.length) {
        this.#close(split, join);
        return undefined;
      }
      const arcs = members.map(({ arc }) => arc);
      const remarks = [`The branches of ${split.id} that meet at ${join.id}.`];
      const inner = this.#graph.add("split", [`${split.id} part`], { arcs, remarks });
      this.#close(inner, join);
      const any = anyOf(arcs) ?? blank(`a CEL condition for: any branch of ${inner.id} starts`);
      const when = arcs.every(isOptional) ? any : undefined;
      const left = [this.#follow(arcTo(inner, { when })), ...branches.filter((branch) => !group.has(branch))];
      split.arcs = left.map(({ arc }) => arc);
      return left;
    }
    return undefined;
  }

  /** Where branches end on their own, the instance must still wait for all of them. */
  #gatherEnds(branches: Branch[], join: Step): void {
    const graph = this.#graph;
    join.remarks.push("The branches end on their own in the model. This waits for all of them.");
    join.arcs.push(arcTo(graph.add("end", ["end"])));
    const moved = new Map<Step, Step>();
    for (const [end, { size }] of branchesByTarget(branches, "toEnds")) {
      const step = graph.add("passage", [], { keys: end.keys, elements: end.elements, arcs: [arcTo(join)] });
      if (size > 1) {
        // As a node in two branches, it is found by the checker.
        Object.assign(step, { type: "choice", id: graph.names.take(`at ${end.id}`) });
        step.remarks.push(`More than one branch reaches this end. If that is meant, lead them to ${join.id}.`);
      }
      moved.set(end, step);
    }
    for (const arc of branches.flatMap(({ toEnds }) => toEnds)) arc.to = moved.get(arc.to) ?? arc.to;
    for (const step of graph.steps) for (const { to } of step.arcs) moved.delete(to);
    for (const end of moved.keys()) graph.steps.delete(end);

    for (const { arc, toEnds, stopsAll } of branches) {
      if (toEnds.length > 0 || !stopsAll) continue;
      const remarks = ["This branch always ends the instance. The second route is there because a join needs one."];
      const arcs = [arcTo(arc.to, { when: "true" }), arcTo(join)];
      arc.to = graph.add("choice", ["last branch"], { arcs, remarks });
    }
  }
}

/** For each join or each end, the branches that can reach it. */
function branchesByTarget(branches: Branch[], arcs: "toJoins" | "toEnds"): Map<Step, Set<Branch>> {
  const groups = new Map<Step, Set<Branch>>();
  for (const branch of branches) {
    for (const { to } of branch[arcs]) groups.set(to, (groups.get(to) ?? new Set<Branch>()).add(branch));
  }
  return groups;
}

function isOptional({ when }: Arc): boolean {
  return when !== undefined && when !== "true";
}

/** Branches that merge before the join bring two tokens by one flow. */
function allFit(branches: Branch[], join: Step): boolean {
  const arcs = branches.flatMap(({ toJoins }) => toJoins);
  return new Set(arcs).size === arcs.length && branches.every((branch) => fits(branch, join));
}

/** A parallel gateway waits for a token on every flow, so a branch must be sure to bring one, and by just one flow. */
function fits({ arc, toJoins, toEnds }: Branch, join: Step): boolean {
  if (toEnds.length > 0 || toJoins.length === 0 || toJoins.some(({ to }) => to !== join)) return false;
  return join.isInclusive === true || (toJoins.length === 1 && !isOptional(arc));
}
