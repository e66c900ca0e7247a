/** Start, intermediate and end events. */
import { stepFor, toolFor, waitFor } from "./activities.ts";
import type { Context } from "./context.ts";
import { arcTo, type Step } from "./graph.ts";
import { type Element, is, kindOf, nameOf, triggersOf } from "./reading/model.ts";
import { slug } from "./reading/names.ts";

const UNTHROWN: Record<string, string> = {
  compensate: "nothing is compensated here: a send-back does that, with each tool's `compensate`",
  escalation: "no escalation is raised",
};

/** The code of an error or cancel event. Empty if it names none. */
export function codeOf(event: Element): string {
  if (kindOf(event) === "cancel") return "TRANSACTION_CANCELLED";
  const error = triggersOf(event)[0]?.errorRef;
  const code = error?.errorCode?.trim() ?? "";
  if (/^[A-Z][A-Z0-9_]{0,63}$/.test(code)) return code;
  return error ? (slug(code) || slug(nameOf(error)) || slug(error.id)).toUpperCase().slice(0, 64).toWellFormed() : "";
}

export function isFailure(event: Element): boolean {
  return ["error", "cancel"].includes(kindOf(event));
}

function endFor(event: Element, context: Context): Step {
  const step = stepFor("end", event, context, isFailure(event) ? { error: codeOf(event) || "ERROR" } : {});
  step.stopsAll = isFailure(event) || kindOf(event) === "terminate";
  return step;
}

/** The step at which an event begins. Unless it is an end, it leads to `exit`. */
export function eventFor(event: Element, exit: () => Step, context: Context): Step {
  const { graph, ledger } = context;
  const kind = kindOf(event);
  const leading = (step: Step, to: Step = exit()): Step => {
    step.arcs.push(arcTo(to));
    return step;
  };
  if (triggersOf(event).length > 1) ledger.list(event, "only the first of its triggers counts");
  // The parent's handler has heard it.
  if (is(event, "BoundaryEvent") || (is(event, "StartEvent") && event.$parent?.triggeredByEvent))
    return leading(graph.passage(event));
  if (is(event, "StartEvent")) {
    const how = kind === "timer" ? "use `stepwell schedule`" : "the caller starts the instance";
    if (kind !== "none") ledger.list(event, `its ${kind} trigger is left out: ${how}`);
    return leading(graph.passage(event));
  }
  if (kind === "link" && !is(event, "EndEvent")) return leading(graph.passage(event));
  if (is(event, "CatchEvent")) return leading(waitFor(event, context));
  if (kind === "message" || kind === "signal") {
    const send = toolFor(event, context, `sends this ${kind}`);
    return is(event, "EndEvent") ? leading(send, graph.add("end", ["end"])) : leading(send);
  }
  const lost = UNTHROWN[kind];
  if (lost) ledger.list(event, lost);
  return is(event, "EndEvent") ? endFor(event, context) : leading(stepFor("choice", event, context));
}
