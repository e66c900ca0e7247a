/** Turns each element of a scope into steps, and connects them as its sequence flows do. */
import { blank } from "../../../workflows/definition/common/blank.ts";
import { leadOn, workFor } from "./activities.ts";
import { attach } from "./boundaries.ts";
import type { Context } from "./context.ts";
import { eventFor } from "./events.ts";
import { arcTo, type Step } from "./graph.ts";
import { addEventSubprocess, callBeside } from "./handlers.ts";
import { type Element, is, kindOf, nameOf } from "./reading/model.ts";
import type { Scope } from "./reading/scope.ts";
import { leaving, type Way } from "./routing.ts";

interface Site extends Context {
  scope: Scope;
  /** The step that an element's incoming flows lead to. */
  doors: Map<Element, Step>;
}

function nowhere({ graph }: Site): Step {
  return graph.add("choice", ["loose end"], { keys: { next: blank("the node that this leads to") } });
}

function waysFrom(element: Element, site: Site): Way[] {
  return (site.scope.outgoing.get(element) ?? []).map((flow) => {
    const door = flow.targetRef && site.doors.get(flow.targetRef);
    if (!door) site.ledger.list(flow, "it leads to nothing that the definition has");
    return { flow, to: door ?? nowhere(site) };
  });
}

function exitOf(element: Element, site: Site): Step {
  if (!is(element, "IntermediateThrowEvent") || kindOf(element) !== "link") {
    return leaving(element, waysFrom(element, site), site, site.doors.get(element)?.type === "join");
  }
  const target = site.scope.links.get(element);
  return (target && site.doors.get(target)) ?? nowhere(site);
}

function activityFor(activity: Element, site: Site): Step {
  const work = workFor(activity, site);
  const round = site.graph.passage();
  const test = leadOn(activity, work, round, exitOf(activity, site), site);
  const events = site.scope.boundaries.get(activity) ?? [];
  const boundaries = events.map((event) => ({ event, exit: exitOf(event, site) }));
  attach(activity, work, boundaries, site);
  for (const event of site.scope.sidePaths.get(activity) ?? []) callBeside(event, event, site, work);
  round.arcs.push(arcTo(work));
  return test ?? work;
}

/** Each incoming flow is its own arc into a join, which is how `regions.ts` counts them. */
function doorOf(element: Element, { graph, scope }: Site): Step {
  const joins = is(element, "ParallelGateway", "InclusiveGateway", "ComplexGateway");
  if (!joins || (scope.incoming.get(element)?.length ?? 0) < 2) return graph.passage();
  const title = nameOf(element);
  const isInclusive = !is(element, "ParallelGateway");
  return graph.add("join", [title], { keys: title ? { title } : {}, elements: [element], isInclusive });
}

/** The gateway's events wait side by side. One that other flows lead to as well is copied. */
function raceFor(gateway: Element, site: Site): Step {
  const ways = waysFrom(gateway, site);
  const waits = ways.flatMap(({ flow: { targetRef: target }, to: door }) => {
    const wait = door.arcs[0]?.to;
    const isPlain = target && wait?.type === "wait" && wait.elements[0] === target && wait.arcs.length === 1;
    return isPlain ? { wait, door, isShared: site.scope.incoming.get(target)?.length !== 1 } : [];
  });
  if (ways.length < 2 || waits.length < ways.length) {
    if (ways.length > 1) site.ledger.list(gateway, "not all of its flows lead to events, so it chooses by conditions");
    return leaving(gateway, ways, site);
  }
  if (gateway.eventGatewayType === "Parallel") site.ledger.list(gateway, "it goes on with the first event alone");
  const runners = waits.map(({ wait, door, isShared }) => {
    if (!isShared) {
      site.graph.steps.delete(door);
      return wait;
    }
    const exit = site.graph.add("passage", [], { arcs: wait.arcs });
    wait.arcs = [arcTo(exit)];
    const copy = { keys: wait.keys, elements: [...wait.elements], arcs: [arcTo(exit)] };
    return site.graph.add("wait", [wait.id], copy);
  });
  const race = site.graph.race(nameOf(gateway) || "first event", runners);
  race.elements.push(gateway);
  for (const [at, { flow }] of ways.entries()) race.arcs[at]?.flows.push(flow);
  return race;
}

/** Start events are alternatives. Without one, all that nothing leads to starts at once. */
function startOf(site: Site): Step {
  const { graph, scope, doors } = site;
  const arcs = scope.starts.flatMap((start) => {
    const door = doors.get(start);
    return door ? { start, arc: arcTo(door) } : [];
  });
  const [first, second] = arcs;
  if (!first || !second) return first?.arc.to ?? nowhere(site);
  const isChoice = is(first.start, "StartEvent");
  for (const { start, arc } of isChoice ? arcs.slice(0, -1) : []) {
    arc.when = blank(`a CEL condition for: a start by ${nameOf(start) || site.ledger.sourceOf(start).id}`);
  }
  return graph.add(isChoice ? "choice" : "split", ["start"], { arcs: arcs.map(({ arc }) => arc) });
}

export function build(scope: Scope, context: Context): void {
  const site: Site = { ...context, scope, doors: new Map() };
  const nodes = scope.nodes.filter((node) => !is(node, "BoundaryEvent") || scope.starts.includes(node));
  for (const node of nodes) site.doors.set(node, doorOf(node, site));
  const isRace = (node: Element): boolean => is(node, "EventBasedGateway");
  const stepsOf = (node: Element): Step => {
    if (is(node, "Activity")) return activityFor(node, site);
    if (is(node, "Event")) return eventFor(node, () => exitOf(node, site), site);
    if (is(node, "ComplexGateway")) site.ledger.list(node, "it acts as an inclusive gateway, without its own rule");
    return isRace(node) ? raceFor(node, site) : exitOf(node, site);
  };
  const begin = (node: Element): void => {
    site.doors.get(node)?.arcs.push(arcTo(stepsOf(node)));
  };
  for (const node of nodes) if (!isRace(node)) begin(node);
  for (const node of nodes) if (isRace(node)) begin(node);
  for (const [subprocess, start] of scope.eventSubprocesses) addEventSubprocess(subprocess, start, site);
  context.graph.start.arcs.push(arcTo(startOf(site)));
}
