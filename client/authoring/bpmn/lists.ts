/** Multi-instance activities: a `forEach`, or a vote. */
import type { Json } from "../../../workflows/contract/json.ts";
import { blank } from "../../../workflows/definition/common/blank.ts";
import type { Context } from "./context.ts";
import { template } from "./expressions/cel.ts";
import { isExpression, parseExpression } from "./expressions/parse.ts";
import type { Expression, Term } from "./expressions/syntax.ts";
import type { Step } from "./graph.ts";
import { bodyOf, type Element, is } from "./reading/model.ts";
import { oneLine } from "./reading/names.ts";

const MOST_LISTED_ITEMS = 20;

export function itemNameOf(activity: Element, { ledger }: Context): string {
  const stated = ledger.setting(activity, "elementVariable", "loopCharacteristics.inputElement");
  return stated || (ledger.sourceOf(activity).loop.item ?? "");
}

/** The list, which may be given by a variable's bare name. */
export function collectionOf(
  activity: Element,
  { ledger }: Context,
): { text: string; expression: Expression | undefined } {
  const stated = ledger.setting(activity, "collection", "loopCharacteristics.inputCollection");
  const text = stated || (ledger.sourceOf(activity).loop.list ?? "");
  return { text: oneLine(text), expression: parseExpression(isExpression(text) ? text : `\${${text}}`) };
}

function spelt(term: Term): string {
  if (term.op === "value") return String(term.value);
  if (term.op === "name") return term.name.replace(/^(nr|number)Of/, "");
  return term.args.map(spelt).join(` ${term.op} `);
}

/** How many answers a completion condition waits for. Undefined for a share, or for any other condition. */
function answersNeeded(condition: Element | undefined): number | "all" | undefined {
  if (!bodyOf(condition)) return "all";
  const term = parseExpression(condition?.body)?.term;
  const text = term ? spelt(term) : "";
  if (/^(CompletedInstances ([=>]= Instances|\/ Instances [=>]= 1)|Instances == CompletedInstances)$/.test(text))
    return "all";
  const [, sign, count] = /^CompletedInstances (==|>=|>) (\d{1,3})$/.exec(text) ?? [];
  return Number(count) + (sign === ">" ? 1 : 0) || undefined;
}

function vote(activity: Element, loop: Element, step: Step, isEach: boolean, { ledger }: Context): void {
  const stated = answersNeeded(loop.completionCondition);
  const needed = loop.isSequential && stated !== "all" ? undefined : stated;
  if (needed === undefined)
    ledger.list(activity, `its completion condition is left out (${bodyOf(loop.completionCondition)})`);
  if (typeof needed !== "number") step.keys.rule = loop.isSequential ? "sequence" : "all";
  else if (needed > 1) step.keys.rule = { quorum: needed };
  if (String(step.keys.assignees) === "anyone") step.keys.assignees = blank("the people who each do this");
  if (!isEach) ledger.list(activity, "it is done once by each assignee, and not once for each item");
  if (step.verdict && step.keys.rule) ledger.list(activity, "it is a vote, which closes as soon as it cannot pass");
}

function itemsOf(activity: Element, loop: Element, context: Context): Json {
  const count = bodyOf(loop.loopCardinality);
  if (/^\d+$/.test(count) && Number(count) <= MOST_LISTED_ITEMS) return [...Array(Number(count)).keys()];
  const { text, expression } = collectionOf(activity, context);
  const list = context.variables.translate(expression, { at: activity, kind: "array" });
  if (list) return template(list.cel);
  const times = context.variables.translate(parseExpression(/^\d+$/.test(count) ? `=${count}` : count), {
    at: activity,
    kind: "number",
  });
  if (times && !text) return template(`range(${times.cel})`);
  return blank(`an expression that gives the list${text ? ` in place of ${text}` : count && ` of ${count} items`}`);
}

/** `isEach` says that a task's assignees are the items. */
export function repeatForEach(activity: Element, step: Step, isEach: boolean, context: Context): void {
  const loop = activity.loopCharacteristics;
  if (!loop || !is(loop, "MultiInstanceLoopCharacteristics")) return;
  if (step.type === "human") {
    vote(activity, loop, step, isEach, context);
    return;
  }
  const early = bodyOf(loop.completionCondition);
  if (early) context.ledger.list(activity, `its completion condition is left out (${early})`);
  if (step.type === "wait") context.ledger.list(activity, "it waits for one message, and not one for each item");
  else {
    step.keys.forEach = itemsOf(activity, loop, context);
    if (loop.isSequential) step.keys.concurrency = 1;
    delete step.keys.input;
  }
}
