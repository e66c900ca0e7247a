/** How a token leaves an element: along one flow, one of several, or several at once. */
import { blank } from "../../../workflows/definition/common/blank.ts";
import type { Context } from "./context.ts";
import { type Arc, arcTo, type Step } from "./graph.ts";
import { bodyOf, type Element, is, nameOf } from "./model.ts";

/** A sequence flow with the step that it leads to. */
export interface Way {
  flow: Element;
  to: Step;
}

/** A model's conditions read data that is not carried over, so all but constants are the author's to write. */
export function conditionOf(source: string, label: string): string {
  const constant = /^(?:[$#]\{|=)? ?(true|false)(?:\(\))? ?\}?$/.exec(source)?.[1];
  return constant ?? blank(`a CEL condition for: ${source || label}`);
}

function conditionOn({ flow }: Way): string {
  const target = nameOf(flow.targetRef);
  return conditionOf(bodyOf(flow.conditionExpression), nameOf(flow) || `the way to ${target || "this step"}`);
}

function along({ flow, to }: Way, when?: string): Arc {
  return arcTo(to, { when, label: nameOf(flow), flows: [flow] });
}

function dropCondition({ flow }: Way, why: string, { ledger }: Context): void {
  const condition = bodyOf(flow.conditionExpression);
  if (condition && conditionOf(condition, "") !== "true") ledger.list(flow, `${why}, so ${condition} is not tested`);
}

/** A gateway is the step itself. Any other element has one of its own before it. */
function fork(type: "choice" | "split", element: Element, { graph }: Context): Step {
  const title = nameOf(element);
  if (!is(element, "Gateway")) return graph.add(type, [title && `after ${title}`]);
  return graph.add(type, [title], { keys: title ? { title } : {}, elements: [element] });
}

function choiceOf(element: Element, ways: Way[], context: Context): Step {
  const last =
    ways.find(({ flow }) => flow === element.default) ??
    ways.findLast(({ flow }) => !bodyOf(flow.conditionExpression)) ??
    ways.at(-1);
  const step = fork("choice", element, context);
  step.arcs = ways.filter((way) => way !== last).map((way) => along(way, conditionOn(way)));
  step.isOpen = ways.every(({ flow }) => !bodyOf(flow.conditionExpression));
  if (last) {
    step.arcs.push(along(last));
    dropCondition(last, "it is the default route", context);
  }
  return step;
}

function splitOf(element: Element, ways: Way[], context: Context): Step {
  const step = fork("split", element, context);
  const isParallel = is(element, "ParallelGateway");
  step.arcs = ways.map((way) => {
    if (isParallel) dropCondition(way, "it leaves a parallel gateway", context);
    else if (way.flow === element.default) return along(way, blank("a CEL condition for: no other condition holds"));
    else if (is(element, "Gateway") || way.flow.conditionExpression) return along(way, conditionOn(way));
    return along(way);
  });
  return step;
}

/** The step that takes a token on from an element. With no way on, the token ends there. */
export function leaving(element: Element, ways: Way[], context: Context, isJoin: boolean = false): Step {
  const own = is(element, "Gateway") && !isJoin ? [element] : [];
  const [first, second] = ways;
  if (!first) return context.graph.add("end", ["end"], { elements: own });
  if (!second) {
    dropCondition(first, "it is the only way on", context);
    return context.graph.add("passage", [], { elements: own, arcs: [along(first)] });
  }
  const hasDefault = ways.some(({ flow }) => flow === element.default);
  const isEitherOr =
    ways.length === 2 &&
    hasDefault &&
    !is(element, "Gateway") &&
    ways.every(({ flow }) => flow === element.default || flow.conditionExpression);
  const isExclusive = is(element, "ExclusiveGateway", "EventBasedGateway") || isEitherOr;
  return (isExclusive ? choiceOf : splitOf)(element, ways, context);
}
