/** Which elements of a process or subprocess can be carried over, and how they are connected. */
import { reachable } from "../../../workflows/definition/checker/reach.ts";
import type { Ledger } from "./ledger.ts";
import { type Element, is, kindOf, nameOf, triggersOf } from "./model.ts";

export interface Scope {
  nodes: Element[];
  /** Where a token is at first. Without a start event, that is every node that nothing leads to. */
  starts: Element[];
  outgoing: Map<Element, Element[]>;
  incoming: Map<Element, Element[]>;
  boundaries: Map<Element, Element[]>;
  /** The catching link event of each throwing one. */
  links: Map<Element, Element>;
}

const INTERRUPTIONS = ["timer", "message", "signal", "conditional", "error", "cancel"];

function whyNot(node: Element): string | undefined {
  if (node.triggeredByEvent) return "an event subprocess starts at any time, and a node only when a route leads to it";
  if (node.isForCompensation) return "write it as the `compensate` of the tool that it undoes";
  if (!is(node, "BoundaryEvent")) return undefined;
  const [kind, host] = [kindOf(node), node.attachedToRef];
  if (!is(host, "Activity") || host?.$parent !== node.$parent) return "it is attached to no activity beside it";
  if (kind === "compensate") return "a send-back compensates, with the tool's own `compensate`";
  if (!INTERRUPTIONS.includes(kind)) return `a boundary event of the kind "${kind}" cannot be caught`;
  if (node.cancelActivity !== false) return undefined;
  return `it does not interrupt, and only a split starts a second token${kind === "timer" ? ". A human node has `remind` and `escalate`" : ""}`;
}

function grouped(elements: Element[], keyOf: (element: Element) => Element | undefined): Map<Element, Element[]> {
  const groups = new Map<Element, Element[]>();
  for (const element of elements) {
    const key = keyOf(element);
    if (key && !groups.get(key)?.push(element)) groups.set(key, [element]);
  }
  return groups;
}

function linksIn(nodes: Element[]): Map<Element, Element> {
  const events = nodes.filter((node) => kindOf(node) === "link");
  const linkName = (event: Element): string => nameOf(triggersOf(event)[0]) || nameOf(event);
  const catching = events.filter((event) => is(event, "IntermediateCatchEvent"));
  const byName = new Map(catching.map((event) => [linkName(event), event]));
  return new Map(
    events.flatMap((event): [Element, Element][] => {
      const named = triggersOf(event)[0]?.target?.$parent;
      const target = named && catching.includes(named) ? named : byName.get(linkName(event));
      return target && is(event, "IntermediateThrowEvent") ? [[event, target]] : [];
    }),
  );
}

/** The nodes and flows that can come straight after one. */
export function elementsAfter(element: Element, { outgoing, boundaries, links }: Scope): Element[] {
  if (is(element, "SequenceFlow")) return element.targetRef ? [element.targetRef] : [];
  const again = is(element.loopCharacteristics, "StandardLoopCharacteristics") ? element : undefined;
  return [outgoing.get(element), boundaries.get(element), links.get(element), again].flatMap((next) => next ?? []);
}

export function hasSteps(holder: Element): boolean {
  return (holder.flowElements ?? []).some((element) => is(element, "FlowNode"));
}

/** What nothing leads to is kept, for the checker to find. What only a left-out element leads to is left out with it. */
export function scopeOf(holder: Element, ledger: Ledger): Scope {
  const all = (holder.flowElements ?? []).filter((element) => is(element, "FlowNode"));
  const allFlows = (holder.flowElements ?? []).filter((element) => is(element, "SequenceFlow"));
  const byId = new Map(all.map((node) => [node.id, node]));
  const outgoing = grouped(allFlows, ({ sourceRef }) => sourceRef);
  const attached = grouped(all, ({ attachedToRef }) => attachedToRef);
  const links = linksIn(all);
  const after = (id: string): string[] => {
    const node = byId.get(id);
    if (!node) return [];
    const targets = (outgoing.get(node) ?? []).map(({ targetRef }) => targetRef);
    return [...targets, ...(attached.get(node) ?? []), links.get(node)].flatMap((next) => next?.id ?? []);
  };
  const refused = new Set(all.filter(whyNot).map(({ id }) => id));
  const behind = reachable(refused, after);
  const free = all.map(({ id }) => id).filter((id) => !refused.has(id) && !behind.has(id));
  const kept = new Set([...free, ...reachable(free, (id) => after(id).filter((next) => !refused.has(next)))]);
  const nodes = all.filter(({ id }) => kept.has(id));
  for (const node of all) {
    if (!kept.has(node.id)) ledger.list(node, whyNot(node) ?? "only elements that are left out lead to it");
  }

  const isSource = (node?: Element): boolean =>
    node !== undefined && byId.has(node.id) && kept.has(node.id) && !is(node, "EndEvent") && !links.has(node);
  const flows = allFlows.filter(({ sourceRef }) => isSource(sourceRef));
  for (const flow of allFlows) {
    if (!isSource(flow.sourceRef)) ledger.list(flow, "it starts at nothing from which the definition goes on");
  }
  const incoming = grouped(flows, ({ targetRef }) => targetRef);
  const events = nodes.filter((node) => is(node, "StartEvent"));
  const loose = nodes.filter((node) => !incoming.has(node) && !is(node, "BoundaryEvent") && kindOf(node) !== "link");
  return {
    nodes,
    starts: events.length > 0 ? events : loose,
    outgoing: grouped(flows, ({ sourceRef }) => sourceRef),
    incoming,
    boundaries: grouped(nodes, ({ attachedToRef }) => attachedToRef),
    links,
  };
}
