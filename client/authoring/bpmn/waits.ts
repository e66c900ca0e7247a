/** What a catching event or a receive task waits for. */

import type { JsonObject } from "../../../workflows/contract/json.ts";
import { reachable } from "../../../workflows/definition/checker/reach.ts";
import { blank } from "../../../workflows/definition/common/blank.ts";
import { parseDuration } from "../../../workflows/definition/time/duration.ts";
import { parseInstant } from "../../../workflows/definition/time/instant.ts";
import type { Context } from "./context.ts";
import type { Graph } from "./graph.ts";
import { bodyOf, type Element, kindOf, nameOf, triggersOf } from "./model.ts";
import { slug } from "./names.ts";

const AMOUNT = String.raw`(\d+(?:\.\d+)?)`;
const ISO_DURATION = new RegExp(
  `^P(?:0+Y)?(?:0+M)?(?:${AMOUNT}W)?(?:${AMOUNT}D)?(?:T(?:${AMOUNT}H)?(?:${AMOUNT}M)?(?:${AMOUNT}S)?)?$`,
);

/** Undefined for months and years, which have no fixed length. */
function durationOf(iso: string): string | undefined {
  const amounts = ISO_DURATION.exec(iso.toUpperCase().replace(",", "."))?.slice(1) ?? [];
  const text = amounts.map((amount, at) => (Number(amount) > 0 ? `${amount}${"wdhms"[at]}` : "")).join("");
  return parseDuration(text) ? text : undefined;
}

/** A cycle counts once, because the token has moved on when it first fires. */
export function timerOf(event: Element): { for: string } | { until: string } {
  const [timer] = triggersOf(event);
  const [date, span, cycle] = [timer?.timeDate, timer?.timeDuration, timer?.timeCycle].map(bodyOf);
  if (date) return { until: parseInstant(date) === undefined ? blank(`an ISO 8601 time for: ${date}`) : date };
  const stated = span || cycle || nameOf(event);
  const duration = durationOf((span || cycle?.replace(/^R\d*\//, "")) ?? "");
  return { for: duration ?? blank(`a duration such as 3d${stated && ` for: ${stated}`}`) };
}

export function waitOf(element: Element, { ledger, messages }: Context): JsonObject {
  const kind = kindOf(element);
  if (kind === "timer") return timerOf(element);
  const [trigger = element] = triggersOf(element);
  if (kind === "conditional") {
    ledger.list(element, "no condition is watched, so it waits for a message that says that it holds");
    return { message: blank(`the message that says: ${bodyOf(trigger.condition) || nameOf(element) || "it holds"}`) };
  }
  if (kind === "signal") ledger.list(element, "a signal is not broadcast, so it waits for a message to this instance");
  const names = [nameOf(trigger.messageRef ?? trigger.signalRef), messages.get(element) ?? "", nameOf(element)];
  return { message: names.map(slug).find(Boolean) ?? blank("the name of the message") };
}

/** BPMN does not say who may send a message, and a definition has to wherever a write can follow. */
export function askForSenders({ steps }: Graph): void {
  for (const step of steps) {
    if (step.keys.message === undefined) continue;
    const onward = reachable([step], ({ arcs }) => arcs.map(({ to }) => to));
    if ([...onward].some(({ type }) => type === "tool" || type === "call"))
      step.keys.from = blank("who may send the message, or anyone");
  }
}
