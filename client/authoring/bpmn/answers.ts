/** A person's task with its form, its decisions and the variables that they set. */
import type { JsonObject } from "../../../workflows/contract/json.ts";
import { blank, isBlank } from "../../../workflows/definition/common/blank.ts";
import type { Context } from "./context.ts";
import { type Field, type Option, schemaOf } from "./data/forms.ts";
import { member, optionalMember, template } from "./expressions/cel.ts";
import { truthOf, valueWith } from "./expressions/syntax.ts";
import type { Arc, Graph, Step } from "./graph.ts";
import type { Element } from "./reading/model.ts";
import { Names } from "./reading/names.ts";

const REFUSING = /reject|refus|den[iy]|declin|disa[gp]|veto|fail|^no\b|^not|^un|不|拒|驳|否|退/i;
const CONSENTING = /approv|accept|agree|pass|sign|^ok|^yes|同意|通过|批准/i;

export function addForm(step: Step, task: Element, { variables }: Context): void {
  const { verdict, form } = variables.questionsOf(task);
  const show = variables.pathsShownAt(task);
  if (show.length > 0) step.keys.show = show;
  if (verdict) step.verdict = verdict;
  if (form.length === 0) return;
  const byName = (fields: Field[], celFor: (field: Field) => string): JsonObject =>
    Object.fromEntries(fields.map((field) => [field.name, template(celFor(field))]));
  step.keys.form = schemaOf(form);
  step.isAnswered = form.some(({ name }) => variables.isAnswer(name));
  const offered = form.filter(({ name }) => variables.offersValue(name, task));
  if (offered.length > 0) step.keys.defaults = byName(offered, ({ name }) => member("vars", name));
  step.keys.set = byName(form, ({ name, isRequired }) => (isRequired ? member : optionalMember)("output.data", name));
}

/** The route that a choice takes for one value of a variable, if that alone settles it. */
function routeFor(choice: Step, name: string, { value }: Option): Arc | undefined {
  for (const arc of choice.type === "choice" && !choice.keys.set ? choice.arcs : []) {
    const holds =
      arc.when === undefined ||
      (arc.test && !isBlank(arc.when) ? truthOf(valueWith(arc.test, name, value)) : undefined);
    if (holds !== false) return holds ? arc : undefined;
  }
  return undefined;
}

function wordFor({ value }: Option): string {
  if (value === null) return "other";
  return truthOf(value) === undefined ? String(value) : truthOf(value) ? "yes" : "no";
}

/** In a vote, the decisions that need the votes. One voter alone can take any other, so a doubt is a blank. */
function passesOf({ name, options }: Field, decisions: string[]): string[] {
  const passes = decisions.filter((decision, at) => {
    if (decision !== "yes" && decision !== "no") return CONSENTING.test(decision) && !REFUSING.test(decision);
    const isYes = truthOf(options[at]?.value);
    return isYes === undefined ? decision === "yes" : REFUSING.test(name) ? !isYes : CONSENTING.test(name) && isYes;
  });
  return passes.length > 0 ? passes : [blank(`the decision that needs the votes: ${decisions.join(" or ")}`)];
}

/** One decision for each value of the task's verdict. Each leads past the choice after it, if it settles that. */
function decideBy(verdict: Field, step: Step, onward: Arc): void {
  const names = new Names();
  const routes = verdict.options.map((option) => routeFor(onward.to, verdict.name, option));
  const arcs = verdict.options.map((option, at): Arc => {
    const route = routes[at];
    const isOwnRoute = routes.filter((other) => other === route).length === 1;
    const branch = names.take(option.label, (isOwnRoute && route?.label) || "", wordFor(option));
    return { to: (route ?? onward).to, flows: [...onward.flows, ...(route?.flows ?? [])], branch };
  });
  step.arcs = [...arcs, ...step.arcs.filter((arc) => arc !== onward)];
  const decisions = arcs.map(({ branch = "" }) => branch);
  const values = verdict.options.map(({ value }, at) => `"${decisions[at]}": ${JSON.stringify(value)}`);
  const cel =
    verdict.kind === "boolean" ? `output.decision == "${decisions[0]}"` : `{${values.join(", ")}}[output.decision]`;
  step.keys.set = { ...(step.keys.set as JsonObject | undefined), [verdict.name]: template(cel) };
  if (step.keys.rule) step.keys.passes = passesOf(verdict, decisions);
}

export function addDecisions(graph: Graph): void {
  const passed = new Map<Step, Step>();
  for (const step of graph.steps) {
    const onward = step.arcs.find(({ key }) => key === undefined);
    if (!step.verdict || !onward) continue;
    if (onward.to.type === "choice") passed.set(onward.to, step);
    decideBy(step.verdict, step, onward);
  }
  for (const [choice, task] of passed) {
    const arrivals = graph.arrivals();
    if (choice === graph.start || arrivals.get(choice)?.length !== 0) continue;
    graph.steps.delete(choice);
    task.elements.push(...choice.elements, ...choice.arcs.flatMap(({ flows }) => flows));
    for (const { to } of choice.arcs) if (to.isDeadEnd && arrivals.get(to)?.length === 1) graph.steps.delete(to);
  }
  // `show` takes the place of the previous output, which has the reason for a refusal.
  for (const step of graph.steps) {
    for (const next of new Set(step.verdict ? step.arcs.map(({ to }) => to) : []))
      if (next !== step && Array.isArray(next.keys.show)) next.keys.show.push(`${member("nodes", step.id)}.comment`);
  }
}
