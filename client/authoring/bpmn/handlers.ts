/** Events that may come while other work is open, as entries of a definition's `on`. */
import type { JsonObject } from "../../../workflows/contract/json.ts";
import { blank, isBlank } from "../../../workflows/definition/common/blank.ts";
import { stepFor } from "./activities.ts";
import type { Context } from "./context.ts";
import { parentFor } from "./data/children.ts";
import { template } from "./expressions/cel.ts";
import { arcTo, type Handler, type Step } from "./graph.ts";
import { bodyOf, type Element, is, nameOf, triggersOf } from "./reading/model.ts";
import { Names } from "./reading/names.ts";
import { correlate, waitOf } from "./waits.ts";

/** A handler that hears the event, and does nothing yet. */
export function handlerFor(event: Element, context: Context, during?: Step): Handler {
  const { message, for: span, until } = waitOf(event, context);
  const keys: JsonObject = message
    ? { from: blank("who may send the message, or anyone") }
    : { after: span ?? until ?? null };
  if (during) keys.during = during.id;
  const name =
    typeof message === "string" && !isBlank(message) ? message : nameOf(event) || (message ? "message" : "timer");
  correlate(keys, "when", event, context);
  const handler = { name, keys, event };
  context.graph.handlers.push(handler);
  return handler;
}

/** Runs `holder`, an event subprocess or all that a boundary event leads to, beside the instance's own work. */
export function callBeside(holder: Element, event: Element, context: Context, during?: Step): void {
  const { keys } = handlerFor(event, context, during);
  Object.assign(keys, { call: "", input: template("input") });
  keys.call = context.definitionOf(holder, parentFor(holder, keys, context.variables)) ?? "";
  context.ledger.list(
    holder,
    "it runs as a child, which keeps its variables and is cancelled if the instance ends first",
  );
  if (bodyOf(triggersOf(event)[0]?.timeCycle)) context.ledger.list(event, "its cycle fires only once");
}

export function addEventSubprocess(subprocess: Element, start: Element, context: Context): void {
  if (start.isInterrupting === false) {
    callBeside(subprocess, start, context);
    return;
  }
  const step = stepFor("call", subprocess, context, { process: "", input: template("input") });
  step.keys.process = context.definitionOf(subprocess, parentFor(subprocess, step.keys, context.variables)) ?? "";
  step.arcs.push(arcTo(context.graph.add("end", [`after ${step.id}`])));
  handlerFor(start, context).arc = arcTo(step);
}

/** A message's name is its handler's, so two handlers, or a handler and a wait, cannot share one. */
export function handlersOf({ graph, ledger }: Context): JsonObject {
  const names = new Names(
    [...graph.steps].flatMap(({ keys }) => (typeof keys.message === "string" ? keys.message : [])),
  );
  const handlers: JsonObject = {};
  const alike = new Map<string, JsonObject>();
  const isMessage = ({ keys }: Handler): number => Number("from" in keys);
  for (const { name, keys, event, arc } of graph.handlers.toSorted((a, b) => isMessage(b) - isMessage(a))) {
    const entry: JsonObject = { ...keys, ...(arc && { to: arc.to.id }) };
    const likeness = JSON.stringify([name, is(event, "BoundaryEvent"), { ...entry, during: null }]);
    const twin = "from" in keys && keys.during ? alike.get(likeness) : undefined;
    if (twin) {
      twin.during = [twin.during ?? [], keys.during ?? []].flat();
      continue;
    }
    const own = names.take(name, "event");
    if ("from" in keys && own !== name) ledger.list(event, `the message for it must be named ${own}`);
    handlers[own] = entry;
    alike.set(likeness, entry);
  }
  return handlers;
}
