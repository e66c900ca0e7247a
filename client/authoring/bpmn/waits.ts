/** What a catching event or a receive task waits for. */

import type { JsonObject } from "../../../workflows/contract/json.ts";
import { reachable } from "../../../workflows/definition/checker/reach.ts";
import { blank } from "../../../workflows/definition/common/blank.ts";
import { parseDuration } from "../../../workflows/definition/time/duration.ts";
import { parseInstant } from "../../../workflows/definition/time/instant.ts";
import type { Context } from "./context.ts";
import { isIdentifier, template } from "./expressions/cel.ts";
import { isExpression, parseExpression } from "./expressions/parse.ts";
import type { Graph } from "./graph.ts";
import { bodyOf, type Element, is, kindOf, nameOf, triggersOf } from "./reading/model.ts";
import { oneLine, slug } from "./reading/names.ts";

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

/** FEEL's `duration("P1D")`, `@"P1D"` or `date and time(due)` as the text or the variable inside. */
function unwrapped(text: string): string {
  const inner = /^= ?(?:(?:duration|date and time|date) ?\(([^(),]*)\)|@(".*"))$/.exec(text);
  const plain = inner ? `=${inner[1] ?? inner[2]}` : text;
  const term = parseExpression(plain)?.term;
  return term?.op === "value" && typeof term.value === "string" ? term.value : plain;
}

/** A cycle counts once, because the token has moved on when it first fires. */
export function timerOf(event: Element, { variables, ledger }: Context): { for: string } | { until: string } {
  const [timer] = triggersOf(event);
  const [date, span, cycle] = [timer?.timeDate, timer?.timeDuration, timer?.timeCycle].map((one) =>
    unwrapped(bodyOf(one)),
  );
  const computed = (text: string): string | undefined => {
    const value = variables.translate(parseExpression(text), { at: event, kind: "string", presumesInput: true });
    if (value && is(event, "BoundaryEvent", "StartEvent"))
      ledger.list(event, `whoever gives ${text} chooses the deadline`);
    return value && template(value.cel);
  };
  if (date) {
    const until = parseInstant(date) === undefined ? computed(date) : date;
    return { until: until ?? blank(`an ISO 8601 time for: ${date}`) };
  }
  const stated = span || cycle || nameOf(event);
  const period = span || (cycle?.match(/^R\d*\/(.*)/)?.[1] ?? "");
  const duration = isExpression(period) ? computed(period) : durationOf(period || (cycle ?? ""));
  return { for: duration ?? blank(`a duration such as 3d${stated && ` for: ${stated}`}`) };
}

/** Zeebe delivers a message to the instance whose variable equals the message's correlation key. */
export function correlate(
  keys: JsonObject,
  name: string,
  element: Element,
  { model, variables, graph }: Context,
): void {
  const text = model.correlationKeys.get((triggersOf(element)[0] ?? element).messageRef?.id ?? "");
  if (!text) return;
  const expression = parseExpression(text);
  const { term } = expression ?? {};
  const field = term?.op === "name" ? (term.fields.at(-1) ?? term.name) : "";
  const key = isIdentifier(field) ? variables.translate(expression, { at: element, presumesInput: true }) : undefined;
  keys[name] = key
    ? `message.data.${field} == ${key.cel}`
    : blank(`a CEL condition on message for the correlation key: ${oneLine(text)}`);
  graph.correlations.push({ keys, name, cel: key?.cel });
}

/** If all messages are correlated by one field of the input, it is the instance's `key`, in place of their conditions. */
export function keyFrom({ correlations }: Graph): string | undefined {
  const [cel, ...others] = new Set(correlations.map((one) => one.cel));
  if (!cel?.startsWith("input.") || cel.includes("?") || others.length > 0) return undefined;
  for (const { keys, name } of correlations) delete keys[name];
  return template(cel);
}

export function waitOf(element: Element, context: Context): JsonObject {
  const { ledger, messages } = context;
  const kind = kindOf(element);
  if (kind === "timer") return timerOf(element, context);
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
