/** Takes out the steps that a person would not have written. */
import { isBlank } from "../../../workflows/definition/common/blank.ts";
import { addDecisions } from "./answers.ts";
import type { Arc, Graph, Step } from "./graph.ts";
import { soundsLikeApproval } from "./people.ts";
import { nameOf } from "./reading/model.ts";

function becomeNode(step: Step, graph: Graph): void {
  step.type = "choice";
  step.id ||= graph.names.take(nameOf(step.elements[0]), "merge");
}

/** The first node on from a step, with the flows on the way added to `arc`. A circle of passages keeps one of them. */
function skipPassages(arc: Arc, graph: Graph): void {
  const passed = new Set<Step>();
  let { to } = arc;
  for (let onward = to.arcs[0]; to.type === "passage" && onward; onward = to.arcs[0]) {
    if (passed.has(to)) becomeNode(to, graph);
    else {
      passed.add(to);
      to = onward.to;
    }
  }
  arc.to = to;
  for (const step of passed) {
    const [onward] = step.arcs;
    if (step.type !== "passage" || !onward || !graph.steps.delete(step)) continue;
    onward.to = to;
    arc.flows.push(...onward.flows);
    to.elements = [...to.elements, ...step.elements];
  }
}

/** Then each way to an end has an arc of its own, which can be led elsewhere without the others. */
export function leadStraightToEnds(graph: Graph): void {
  const arrivals = graph.arrivals();
  const ownerOf = new Map([...graph.steps].flatMap((step) => step.arcs.map((arc): [Arc, Step] => [arc, step])));
  const arcs = [...graph.steps].flatMap((step) => (step.type === "end" ? (arrivals.get(step) ?? []) : []));
  for (const arc of arcs) {
    const owner = ownerOf.get(arc);
    if (owner?.type === "passage") arcs.push(...(arrivals.get(owner) ?? []));
  }
  for (const arc of arcs) {
    const owner = ownerOf.get(arc);
    // A passage that stands for nothing would take with it a gateway that nothing leads to.
    if (owner?.type !== "passage" || owner.elements.length > 0 || owner === graph.start) skipPassages(arc, graph);
  }
}

function dropPassages(graph: Graph): void {
  const entry: Arc = { to: graph.start, flows: [] };
  skipPassages(entry, graph);
  const follow = (step: Step): void => {
    for (const arc of step.arcs) skipPassages(arc, graph);
  };
  for (const step of [...graph.steps]) if (step.type !== "passage") follow(step);
  // Nothing leads to those that are left. One that stands for an element stays, for the checker to find.
  for (const step of graph.steps) {
    if (step.type !== "passage" || step.elements.length === 0) continue;
    becomeNode(step, graph);
    follow(step);
  }
  for (const step of graph.steps) {
    if (step.type === "passage") graph.steps.delete(step);
    else follow(step);
  }
  graph.start = entry.to;
  graph.startFlows = entry.flows;
}

/** Where a person's task is followed by a choice without conditions, that choice is the person's. */
function askPeople(graph: Graph): void {
  const arrivals = graph.arrivals();
  for (const step of graph.steps) {
    const arc = step.arcs.find(({ key }) => key === undefined);
    if (step.type !== "human" || !arc?.to.isOpen || arc.to === graph.start) continue;
    const choice = arc.to;
    if (arrivals.get(choice)?.length !== 1 || step.keys.rule || step.verdict) continue;
    step.arcs = [...choice.arcs, ...step.arcs.filter((other) => other !== arc)];
    choice.arcs[0]?.flows.push(...arc.flows);
    step.elements.push(...choice.elements);
    graph.steps.delete(choice);
  }
}

/** A first task with nothing to choose is the request itself, which whoever starts the instance fills in. */
function isRequest({ type, arcs, keys, elements, isAnswered }: Step): boolean {
  const [onward, other] = arcs.filter(({ key }) => key === undefined);
  if (type !== "human" || keys.rule || keys.exclude || isAnswered || other || soundsLikeApproval(elements[0]))
    return false;
  // A condition that is still to be written may well test this person's answer.
  return onward?.to.type !== "choice" || !onward.to.arcs.some(({ when = "" }) => isBlank(when));
}

/** `mayBeginWithRequest` is false where the request came before: in a start form, or in a parent. */
export function tidy(graph: Graph, mayBeginWithRequest: boolean): void {
  dropPassages(graph);
  askPeople(graph);
  addDecisions(graph);
  if (mayBeginWithRequest && isRequest(graph.start)) graph.start.keys.selfApproval = "allow";
}

/** As a reader follows them: from the start, each after those that lead to it, and then what cannot be reached. */
export function inReadingOrder(graph: Graph): Step[] {
  const seen = new Set<Step>();
  return [graph.start, ...graph.steps].flatMap((root) => {
    const finished: Step[] = [];
    const open: { step: Step; next: Step[] }[] = [];
    const enter = (step: Step): void => {
      if (!seen.has(step)) open.push({ step, next: step.arcs.map(({ to }) => to) });
      seen.add(step);
    };
    enter(root);
    for (let top = open.at(-1); top; top = open.at(-1)) {
      const next = top.next.pop();
      if (next) enter(next);
      else finished.push(...open.splice(-1).map(({ step }) => step));
    }
    return finished.reverse();
  });
}
