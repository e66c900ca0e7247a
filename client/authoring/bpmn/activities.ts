/** Tasks, subprocesses and call activities, with their loops. */
import type { JsonObject } from "../../../workflows/contract/json.ts";
import { blank } from "../../../workflows/definition/common/blank.ts";
import { addForm } from "./answers.ts";
import type { Context, FileContext } from "./context.ts";
import { parentFor } from "./data/children.ts";
import { arcTo, type Step } from "./graph.ts";
import { itemNameOf, repeatForEach } from "./lists.ts";
import { staffingOf } from "./people.ts";
import { type Element, is, nameOf } from "./reading/model.ts";
import { oneLine } from "./reading/names.ts";
import { safeId } from "./reading/xml.ts";
import { conditionOf } from "./routing.ts";
import { tableKeys } from "./tables.ts";
import { correlate, waitOf } from "./waits.ts";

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

function calledId(activity: Element, { ledger }: FileContext): string {
  return oneLine(activity.calledElement || ledger.setting(activity, "calledElement.processId"));
}

/** A subprocess itself, or what a call activity names if the file has it. */
export function calleeOf(activity: Element, context: FileContext): Element | undefined {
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
  const step = stepFor("call", activity, context, { process: "", input: "{{ input }}" });
  const isInside = callee === activity;
  const parent = isInside
    ? parentFor(activity, step.keys, context.variables, itemNameOf(activity, context))
    : undefined;
  step.keys.process = (callee && context.definitionOf(callee, parent)) ?? blank(missing);
  if (!isInside && context.variables.setsAny) ledger.list(activity, "it is given the start's input, and no variables");
  return step;
}

/** An engine passes over a task of no type. In a model that is only drawn, it is somebody's work. */
function isPassedOver(task: Element, { ledger }: Context): boolean {
  const isForEngine = (one: Element): boolean => is(one, "UserTask") && ledger.sourceOf(one).settings.size > 0;
  if (task.$type !== "bpmn:Task" || task.loopCharacteristics) return false;
  const siblings = task.$parent?.flowElements ?? [];
  return siblings.some(isForEngine) && !siblings.some(({ attachedToRef }) => attachedToRef === task);
}

function taskFor(task: Element, context: Context): Step {
  const staffing = staffingOf(task, context);
  const { verdict, form } = context.variables.questionsOf(task);
  if (!staffing && !verdict && form.length === 0 && isPassedOver(task, context)) {
    context.ledger.list(task, "it has no type, so it does nothing, as in an engine");
    return stepFor("choice", task, context);
  }
  const step = stepFor(
    "human",
    task,
    context,
    staffing?.keys ?? { assignees: blank("a user id or role:NAME or anyone") },
  );
  if (staffing?.lane) step.elements.push(staffing.lane);
  addForm(step, task, context);
  repeatForEach(task, step, staffing?.isEach === true, context);
  return step;
}

/** Undefined for a person's task. */
function automaticWorkFor(activity: Element, context: Context): Step | undefined {
  const callee = calleeOf(activity, context);
  if (is(activity, "SubProcess", "CallActivity") && !is(callee, "GlobalTask"))
    return callFor(activity, callee, context);
  if (is(activity, "ReceiveTask")) return waitFor(activity, context);
  const table = context.tables.get(activity);
  if (!table) return is(callee ?? activity, ...AUTOMATIC) ? toolFor(activity, context, "does this") : undefined;
  const step = stepFor("table", activity, context, tableKeys(activity, table, context));
  step.remarks.push(`The rules are from ${table.file}.`);
  return step;
}

export function waitFor(element: Element, context: Context): Step {
  const step = stepFor("wait", element, context, waitOf(element, context));
  correlate(step.keys, "match", element, context);
  return step;
}

export function workFor(activity: Element, context: Context): Step {
  if ((activity.startQuantity ?? 1) > 1 || (activity.completionQuantity ?? 1) > 1) {
    context.ledger.list(activity, "it takes one token and gives one");
  }
  const step = automaticWorkFor(activity, context);
  if (step) repeatForEach(activity, step, false, context);
  return step ?? taskFor(activity, context);
}

/** Leads from an activity's work to `exit`, round its loop if it has one. Gives the test, if that comes first. */
export function leadOn(activity: Element, work: Step, entry: Step, exit: Step, context: Context): Step | undefined {
  const { graph } = context;
  const loop = activity.loopCharacteristics;
  if (!loop || !is(loop, "StandardLoopCharacteristics")) {
    work.arcs.push(arcTo(exit));
    return undefined;
  }
  const test = graph.add("choice", [`repeat ${work.id}`], { remarks: [`The loop of ${work.id}.`] });
  if (Number.isSafeInteger(loop.loopMaximum)) {
    test.arcs.push(arcTo(exit, { when: `visits["${work.id}"] >= ${loop.loopMaximum}` }));
  }
  test.arcs.push(
    arcTo(entry, { when: conditionOf(loop.loopCondition, activity, "another round", context).when }),
    arcTo(exit),
  );
  work.arcs.push(arcTo(test));
  return loop.testBefore ? test : undefined;
}
