/** Boundary events that interrupt their activity: an `onError`, a `timeout` or a handler. */
import { calleeOf } from "./activities.ts";
import type { Context } from "./context.ts";
import { codeOf, isFailure } from "./events.ts";
import { type Arc, arcTo, type Step } from "./graph.ts";
import { handlerFor } from "./handlers.ts";
import { type Element, is, kindOf, triggersOf } from "./reading/model.ts";
import { timerOf } from "./waits.ts";

export interface Boundary {
  event: Element;
  /** Where its sequence flows begin. */
  exit: Step;
}

function hasCode(code: string): string {
  return `error.code == "${code}"`;
}

/** The codes of the error ends in a process, and in its subprocesses. */
function codesIn(scope: Element | undefined): string[] {
  return (scope?.flowElements ?? []).flatMap((one) =>
    is(one, "EndEvent") && isFailure(one) ? codeOf(one) : codesIn(one),
  );
}

/** An event with a code catches that code alone, so that a technical fault is not taken for a refusal. */
function errorRoutes(activity: Element, errors: Boundary[], context: Context): Arc[] {
  const thrown = new Set(errors.length > 0 ? codesIn(calleeOf(activity, context)) : []);
  const fallback = errors.find(({ event }) => codeOf(event) === "");
  const routes = errors.flatMap(({ event, exit }) => {
    const code = codeOf(event);
    if (event === fallback?.event) {
      context.ledger.list(event, "it names no error, so it catches technical faults too");
      return [];
    }
    if (code && !thrown.has(code))
      context.ledger.list(event, `it is taken only if the step fails with the code ${code}`);
    return arcTo(exit, { when: hasCode(code) });
  });
  return fallback ? [...routes, arcTo(fallback.exit)] : routes;
}

/** A route must end in a default. The child's own codes go on as they are, for an outer boundary event to catch. */
function withDefault(routes: Arc[], activity: Element, work: Step, context: Context): Arc[] {
  if (routes.at(-1)?.when === undefined) return routes;
  const failing = (name: string, error: string, warning: string): Step => {
    const remarks = [`A failure of ${work.id} that no boundary event catches.`];
    return context.graph.add("end", [name], { keys: { error, warning }, remarks, stopsAll: true });
  };
  const caught = new Set(routes.map(({ when }) => when));
  const passedOn = [...new Set(codesIn(calleeOf(activity, context)))]
    .filter((code) => code && !caught.has(hasCode(code)))
    .map((code) => arcTo(failing(code, code, "{{ error.message }}"), { when: hasCode(code) }));
  const other = failing(`${work.id} failed`, "UNCAUGHT_ERROR", "{{ error.code }}: {{ error.message }}");
  return [...routes, ...passedOn, arcTo(other)];
}

/** Attaches the events to `work`, which already leads on. */
export function attach(activity: Element, work: Step, boundaries: Boundary[], context: Context): void {
  for (const { event } of boundaries) {
    if (triggersOf(event).length > 1) context.ledger.list(event, "only the first of its triggers counts");
  }
  const errors = boundaries.filter(({ event }) => isFailure(event));
  const others = boundaries.filter(({ event }) => !isFailure(event));
  const routes = errorRoutes(activity, errors, context);
  work.elements.push(...errors.map(({ event }) => event));

  const [only] = others;
  const timer =
    only && others.length === 1 && kindOf(only.event) === "timer" ? timerOf(only.event, context) : undefined;
  // A tool's timeout bounds each attempt, and a list's each item.
  const hasTimeout = work.type !== "tool" && work.type !== "table" && work.keys.forEach === undefined;
  if (only && timer && "for" in timer && hasTimeout) {
    work.keys.timeout = timer.for;
    work.elements.push(only.event);
    if (work.type === "call") routes.unshift(arcTo(only.exit, { when: hasCode("TIMEOUT") }));
    else work.arcs.push(arcTo(only.exit, { key: "onTimeout" }));
  } else {
    for (const { event, exit } of others) {
      const arc = arcTo(exit, { key: "on" });
      handlerFor(event, context, work).arc = arc;
      work.arcs.push(arc);
      work.elements.push(event);
    }
  }
  work.arcs.push(...withDefault(routes, activity, work, context).map((arc): Arc => ({ ...arc, key: "onError" })));
}
