/** How a token leaves an element: along one flow, one of several, or several at once. */
import { blank, isBlank } from "../../../workflows/definition/common/blank.ts";
import type { Context } from "./context.ts";
import { parseExpression } from "./expressions/parse.ts";
import { areOpposite } from "./expressions/syntax.ts";
import { type Arc, arcTo, type Step } from "./graph.ts";
import { bodyOf, type Element, is, nameOf } from "./reading/model.ts";

/** A sequence flow with the step that it leads to. */
export interface Way {
  flow: Element;
  to: Step;
}

type Condition = Pick<Arc, "test"> & { when: string };

function constantIn(source: string): string | undefined {
  return /^(?:[$#]\{|=)? ?(true|false)(?:\(\))? ?\}?$/.exec(source)?.[1];
}

/** The condition in CEL, or else a blank that quotes it. `at` is the element that tests it. */
export function conditionOf(
  source: Element | undefined,
  at: Element,
  label: string,
  { variables }: Context,
): Condition {
  const expression = parseExpression(source?.body);
  const when = constantIn(bodyOf(source)) ?? variables.translate(expression, { at, kind: "boolean" })?.cel;
  return when ? { when, test: expression?.term } : { when: blank(`a CEL condition for: ${bodyOf(source) || label}`) };
}

function conditionOn({ flow }: Way, context: Context): Condition {
  const label = nameOf(flow) || `the way to ${nameOf(flow.targetRef) || "this step"}`;
  return conditionOf(flow.conditionExpression, flow, label, context);
}

function along({ flow, to }: Way, condition?: Condition): Arc {
  return arcTo(to, { ...condition, label: nameOf(flow), flows: [flow] });
}

function dropCondition({ flow }: Way, why: string, { ledger }: Context): void {
  const condition = bodyOf(flow.conditionExpression);
  if (condition && constantIn(condition) !== "true") ledger.list(flow, `${why}, so ${condition} is not tested`);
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
  step.arcs = ways.filter((way) => way !== last).map((way) => along(way, conditionOn(way, context)));
  step.isOpen = ways.every(({ flow }) => !bodyOf(flow.conditionExpression));
  if (last) step.arcs.push(...lastRoutes(last, element, step, context));
  return step;
}

/** A list of routes must end in a default. Where the model has none, a token that meets no condition fails, as in BPMN. */
function lastRoutes(last: Way, element: Element, choice: Step, context: Context): Arc[] {
  const isTested = last.flow !== element.default && choice.arcs.every(({ test }) => test);
  const condition = isTested ? conditionOn(last, context) : undefined;
  const { test } = condition ?? {};
  if (!test || condition?.when === "true") {
    dropCondition(last, "it is the default route", context);
    return [along(last)];
  }
  if (choice.arcs.some((arc) => arc.test && areOpposite(arc.test, test))) return [along(last)];
  const keys = { error: "NO_CONDITION_HOLDS", warning: `No condition of ${choice.id} holds.` };
  const end = context.graph.add("end", ["no condition holds"], { keys, stopsAll: true, isDeadEnd: true });
  return [along(last, condition), arcTo(end)];
}

function splitOf(element: Element, ways: Way[], context: Context): Step {
  const step = fork("split", element, context);
  const isParallel = is(element, "ParallelGateway");
  step.arcs = ways.map((way) => {
    if (isParallel) dropCondition(way, "it leaves a parallel gateway", context);
    else if (way.flow !== element.default && (is(element, "Gateway") || way.flow.conditionExpression))
      return along(way, conditionOn(way, context));
    return along(way);
  });
  const otherwise = isParallel ? undefined : step.arcs.find(({ flows }) => flows[0] === element.default);
  if (otherwise) {
    const any = anyOf(step.arcs.filter(({ when }) => when !== undefined));
    otherwise.when = any ? `!(${any})` : blank("a CEL condition for: no other condition holds");
  }
  return step;
}

/** The condition that one of these arcs is taken. Undefined if one of them has a blank. */
export function anyOf(arcs: Arc[]): string | undefined {
  const conditions = arcs.map(({ when = "true" }) => when);
  if (conditions.length === 0 || conditions.some(isBlank)) return undefined;
  return conditions.map((when) => (when.includes(" ? ") ? `(${when})` : when)).join(" || ");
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
