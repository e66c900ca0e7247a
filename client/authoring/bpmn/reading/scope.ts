/** Which elements of a process or subprocess can be carried over, and how they are connected. */
import { reachable } from "../../../../workflows/definition/checker/reach.ts";
import type { Ledger } from "./ledger.ts";
import { type Element, is, kindOf, nameOf, triggersOf } from "./model.ts";

export interface Scope {
  nodes: Element[];
  /** Where a token is at first. Without a start event, that is every node that nothing leads to. */
  starts: Element[];
  outgoing: Map<Element, Element[]>;
  incoming: Map<Element, Element[]>;
  boundaries: Map<Element, Element[]>;
  /** By activity, the boundary events that do not interrupt it. Each begins a scope of its own. */
  sidePaths: Map<Element, Element[]>;
  /** Each with its start event. */
  eventSubprocesses: Map<Element, Element>;
  /** Filled in by `elementsFrom`, which walks the scope once for each variable. */
  successors: Map<Element, Element[]>;
  /** The catching link event of each throwing one. */
  links: Map<Element, Element>;
}

const INTERRUPTIONS = ["timer", "message", "signal", "conditional", "error", "cancel"];

const HEARD = ["timer", "message", "signal"];
const ENDS_ALL = ["terminate", "error", "cancel"];
const SHARED_PATH = "it does not interrupt, and its path joins another or ends the process, which a child cannot do";

/** The start event of an event subprocess, if a handler can stand for it. */
function triggerOf(subprocess: Element): Element | undefined {
  const [start, other] = (subprocess.flowElements ?? []).filter((element) => is(element, "StartEvent"));
  return subprocess.triggeredByEvent && start && !other && HEARD.includes(kindOf(start)) ? start : undefined;
}

/** Why a node is not among its scope's own steps. */
function whyNot(node: Element): string | undefined {
  if (node.triggeredByEvent)
    return "only an event subprocess with one message, signal or timer as its start has a handler";
  if (node.isForCompensation) return "write it as the `compensate` of the tool that it undoes";
  if (!is(node, "BoundaryEvent")) return undefined;
  const [kind, host] = [kindOf(node), node.attachedToRef];
  if (!is(host, "Activity") || host?.$parent !== node.$parent) return "it is attached to no activity beside it";
  if (kind === "compensate") return "a send-back compensates, with the tool's own `compensate`";
  if (!INTERRUPTIONS.includes(kind)) return `a boundary event of the kind "${kind}" cannot be caught`;
  if (node.cancelActivity !== false) return undefined;
  return HEARD.includes(kind) ? SHARED_PATH : `it does not interrupt, and no handler hears the kind "${kind}"`;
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
function elementsAfter(element: Element, scope: Scope): Element[] {
  const { outgoing, boundaries, sidePaths, links, eventSubprocesses } = scope;
  if (is(element, "SequenceFlow")) return element.targetRef ? [element.targetRef] : [];
  const again = is(element.loopCharacteristics, "StandardLoopCharacteristics") ? element : undefined;
  const attached = [boundaries.get(element), sidePaths.get(element), [...eventSubprocesses.keys()]];
  return [outgoing.get(element), ...attached, links.get(element), again].flatMap((next) => next ?? []);
}

/** The nodes and flows that can come after any of `origins`, without going past one of `stops`. */
export function elementsFrom(origins: Element[], scope: Scope, stops?: Set<Element>): Set<Element> {
  return reachable(origins, (element) => {
    const after = scope.successors.get(element) ?? elementsAfter(element, scope);
    scope.successors.set(element, after);
    return stops?.has(element) ? [] : after;
  });
}

export function hasSteps(holder: Element): boolean {
  return is(holder, "BoundaryEvent") || (holder.flowElements ?? []).some((element) => is(element, "FlowNode"));
}

/**
 * What nothing leads to is kept, for the checker to find. What only a left-out element leads to is left out with it.
 * The holder may be a boundary event that does not interrupt, and then holds all that it leads to.
 */
export function scopeOf(holder: Element, ledger: Ledger): Scope {
  const isSidePath = is(holder, "BoundaryEvent");
  const elements = (isSidePath ? holder.$parent : holder)?.flowElements ?? [];
  const everyNode = elements.filter((element) => is(element, "FlowNode"));
  const allFlows = elements.filter((element) => is(element, "SequenceFlow"));
  const byId = new Map(everyNode.map((node) => [node.id, node]));
  const outgoing = grouped(allFlows, ({ sourceRef }) => sourceRef);
  const attached = grouped(everyNode, ({ attachedToRef }) => attachedToRef);
  const links = linksIn(everyNode);
  const after = (id: string): string[] => {
    const node = byId.get(id);
    if (!node) return [];
    const targets = (outgoing.get(node) ?? []).map(({ targetRef }) => targetRef);
    return [...targets, ...(attached.get(node) ?? []), links.get(node)].flatMap((next) => next?.id ?? []);
  };
  const pathFrom = ({ id }: Element): Element[] =>
    [...new Set([id, ...reachable([id], after)])].flatMap((one) => byId.get(one) ?? []);
  const all = isSidePath ? pathFrom(holder) : everyNode;
  const refused = new Set(all.filter((node) => node !== holder && whyNot(node)).map(({ id }) => id));
  const behind = reachable(refused, after);
  const free = all.map(({ id }) => id).filter((id) => id === holder.id || (!refused.has(id) && !behind.has(id)));
  const kept = new Set([...free, ...reachable(free, (id) => after(id).filter((next) => !refused.has(next)))]);
  const nodes = all.filter(({ id }) => kept.has(id));
  const inChildren = new Set<Element>();
  const eventSubprocesses = new Map<Element, Element>();
  const sideEvents: Element[] = [];
  const isPrivate = (node: Element): boolean =>
    is(node, "EndEvent") ? !ENDS_ALL.includes(kindOf(node)) : !kept.has(node.id) && !inChildren.has(node);
  for (const node of all.filter(({ id }) => refused.has(id))) {
    const start = isSidePath ? undefined : triggerOf(node);
    if (start) eventSubprocesses.set(node, start);
    if (whyNot(node) !== SHARED_PATH || !kept.has(node.attachedToRef?.id ?? "") || !pathFrom(node).every(isPrivate))
      continue;
    sideEvents.push(node);
    for (const one of pathFrom(node)) inChildren.add(one);
  }
  for (const node of all) {
    if (kept.has(node.id) || inChildren.has(node) || eventSubprocesses.has(node)) continue;
    ledger.list(node, whyNot(node) ?? "only elements that are left out lead to it");
  }

  const isSource = (node?: Element): boolean =>
    node !== undefined && byId.has(node.id) && kept.has(node.id) && !is(node, "EndEvent") && !links.has(node);
  const flows = allFlows.filter(({ sourceRef }) => isSource(sourceRef));
  for (const flow of isSidePath ? [] : allFlows) {
    if (!isSource(flow.sourceRef) && !(flow.sourceRef && inChildren.has(flow.sourceRef)))
      ledger.list(flow, "it starts at nothing from which the definition goes on");
  }
  const incoming = grouped(flows, ({ targetRef }) => targetRef);
  const events = isSidePath ? [holder] : nodes.filter((node) => is(node, "StartEvent"));
  const loose = nodes.filter((node) => !incoming.has(node) && !is(node, "BoundaryEvent") && kindOf(node) !== "link");
  return {
    nodes,
    starts: events.length > 0 ? events : loose,
    outgoing: grouped(flows, ({ sourceRef }) => sourceRef),
    incoming,
    boundaries: grouped(nodes, (node) => (node === holder ? undefined : node.attachedToRef)),
    sidePaths: grouped(sideEvents, ({ attachedToRef }) => attachedToRef),
    eventSubprocesses,
    successors: new Map(),
    links,
  };
}
