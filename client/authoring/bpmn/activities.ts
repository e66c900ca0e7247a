/** Tasks, subprocesses and call activities, with their loops. */
import type { JsonObject } from "../../../workflows/contract/json.ts";
import { blank } from "../../../workflows/definition/common/blank.ts";
import type { Context } from "./context.ts";
import { arcTo, type Step } from "./graph.ts";
import { bodyOf, type Element, is, nameOf } from "./model.ts";
import { oneLine } from "./names.ts";
import { assigneesOf } from "./people.ts";
import { conditionOf } from "./routing.ts";
import { waitOf } from "./waits.ts";
import { safeId } from "./xml.ts";

const AUTOMATIC = [
  "ServiceTask",
  "SendTask",
  "ScriptTask",
  "BusinessRuleTask",
  "GlobalScriptTask",
  "GlobalBusinessRuleTask",
];
const IMPLEMENTATIONS = [
  "taskDefinition.type",
  "topic",
  "delegateExpression",
  "class",
  "expression",
  "decisionRef",
  "calledDecision.decisionId",
];
const MOST_LISTED_ITEMS = 20;

/** A node for an element, with its name as the id and the title. */
export function stepFor(type: Step["type"], element: Element, { graph, ledger }: Context, keys: JsonObject = {}): Step {
  const title = nameOf(element);
  const names = [title, type === "end" ? "end" : ledger.sourceOf(element).type];
  return graph.add(type, names, { keys: { ...(title && { title }), ...keys }, elements: [element] });
}

export function toolFor(element: Element, context: Context, does: string): Step {
  const before = oneLine(context.ledger.setting(element, ...IMPLEMENTATIONS) || (element.script ?? ""));
  return stepFor("tool", element, context, {
    tool: blank(`the tool that ${does}${before && ` in place of ${before}`}`),
  });
}

function calledId(activity: Element, { ledger }: Context): string {
  return oneLine(activity.calledElement || ledger.setting(activity, "calledElement.processId"));
}

/** A subprocess itself, or what a call activity names if the file has it. */
export function calleeOf(activity: Element, context: Context): Element | undefined {
  if (is(activity, "SubProcess")) return activity;
  const called = is(activity, "CallActivity") ? context.model.elements[safeId(calledId(activity, context))] : undefined;
  return is(called, "Process", "GlobalTask") ? called : undefined;
}

function callFor(activity: Element, callee: Element | undefined, context: Context): Step {
  const { ledger } = context;
  if (is(activity, "Transaction")) ledger.list(activity, "it is a plain call, and cancelling it compensates nothing");
  if (is(activity, "AdHocSubProcess")) ledger.list(activity, "all of its steps run, and each once");
  const named = callee ? "" : calledId(activity, context);
  const missing = callee ? "a process for this step (the model has none)" : `the name of the process ${named}`.trim();
  const process = (callee && context.definitionOf(callee)) ?? blank(missing);
  return stepFor("call", activity, context, { process, input: "{{ input }}" });
}

function plainWorkFor(activity: Element, context: Context): Step {
  const callee = calleeOf(activity, context);
  if (is(activity, "SubProcess", "CallActivity") && !is(callee, "GlobalTask"))
    return callFor(activity, callee, context);
  if (is(activity, "ReceiveTask")) return stepFor("wait", activity, context, waitOf(activity, context));
  if (is(callee ?? activity, ...AUTOMATIC)) return toolFor(activity, context, "does this");
  const { assignees, lane } = assigneesOf(activity, context);
  const step = stepFor("human", activity, context, { assignees });
  if (lane) step.elements.push(lane);
  return step;
}

export function workFor(activity: Element, context: Context): Step {
  const { ledger } = context;
  const step = plainWorkFor(activity, context);
  if ((activity.startQuantity ?? 1) > 1 || (activity.completionQuantity ?? 1) > 1) {
    ledger.list(activity, "it takes one token and gives one");
  }
  const loop = activity.loopCharacteristics;
  if (!loop || !is(loop, "MultiInstanceLoopCharacteristics")) return step;
  const early = bodyOf(loop.completionCondition);
  if (early) ledger.list(activity, `its completion condition is left out (${early})`);
  if (step.type === "wait") ledger.list(activity, "it waits for one message, and not one for each item");
  else if (step.type === "human") {
    step.keys.rule = loop.isSequential ? "sequence" : "all";
    if (String(step.keys.assignees) === "anyone") step.keys.assignees = blank("the people who each do this");
    ledger.list(activity, "it is done once by each assignee, and not once for each item");
  } else {
    const count = bodyOf(loop.loopCardinality);
    const list = oneLine(ledger.setting(activity, "collection", "loopCharacteristics.inputCollection"));
    const isFew = /^\d+$/.test(count) && Number(count) <= MOST_LISTED_ITEMS;
    const hint = list ? ` in place of ${list}` : count && ` of ${count} items`;
    step.keys.forEach = isFew ? [...Array(Number(count)).keys()] : blank(`an expression that gives the list${hint}`);
    if (loop.isSequential) step.keys.concurrency = 1;
    delete step.keys.input;
  }
  return step;
}

/** Leads from an activity's work to `exit`, round its loop if it has one. Gives the test, if that comes first. */
export function leadOn(activity: Element, work: Step, entry: Step, exit: Step, { graph }: Context): Step | undefined {
  const loop = activity.loopCharacteristics;
  if (!loop || !is(loop, "StandardLoopCharacteristics")) {
    work.arcs.push(arcTo(exit));
    return undefined;
  }
  const test = graph.add("choice", [`repeat ${work.id}`], { remarks: [`The loop of ${work.id}.`] });
  if (Number.isSafeInteger(loop.loopMaximum)) {
    test.arcs.push(arcTo(exit, { when: `visits["${work.id}"] >= ${loop.loopMaximum}` }));
  }
  test.arcs.push(arcTo(entry, { when: conditionOf(bodyOf(loop.loopCondition), "another round") }), arcTo(exit));
  work.arcs.push(arcTo(test));
  return loop.testBefore ? test : undefined;
}
