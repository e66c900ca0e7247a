/**
 * What each person's task asks. In an engine, whoever completes a task may set any variable, so a model often tests
 * `${approved}` straight after a task and declares it nowhere.
 */
import { reachable } from "../../../../workflows/definition/checker/reach.ts";
import { kindOfLiteral } from "../expressions/cel.ts";
import { parseExpression } from "../expressions/parse.ts";
import { type Literal, namesIn, type Term, truthOf } from "../expressions/syntax.ts";
import { type Element, is } from "../reading/model.ts";
import type { Scope } from "../reading/scope.ts";
import { type Field, impliedField, isVariableName, YES_OR_NO } from "./forms.ts";

export interface Questions {
  /** The field whose values become the task's decisions. */
  verdict: Field | undefined;
  /** The other fields that the person fills in. */
  form: Field[];
  /** The variables that the model's form only shows. */
  shown: string[];
}

/** How the conditions straight after an element test one variable. */
export interface Test {
  /** The values that it is compared with. Undefined if it is used in any other way too. */
  values: Literal[] | undefined;
  isNumber: boolean;
  /** Whether a flow is there for values that no condition names. */
  hasOtherwise: boolean;
}

function note(term: Term, tests: Map<string, Test>, isNegated: boolean): void {
  const add = (name: string, values: Literal[] | undefined, isNumber = false, isUnequal = false): void => {
    const test = tests.get(name) ?? { values: [], isNumber: false, hasOtherwise: false };
    tests.set(name, {
      values: test.values && values && [...new Set([...test.values, ...values])],
      isNumber: test.isNumber || isNumber,
      hasOtherwise: test.hasOtherwise || isNegated || isUnequal,
    });
  };
  if (term.op === "value") return;
  if (term.op === "name") add(term.name, term.fields.length === 0 ? [true] : undefined);
  else if (["!", "&&", "||"].includes(term.op))
    for (const arg of term.args) note(arg, tests, isNegated || term.op === "!");
  else {
    const variable = term.args.find((arg) => arg.op === "name" && arg.fields.length === 0);
    const [value] = term.args.flatMap((arg) => (arg.op === "value" ? [arg.value] : []));
    if (variable?.op !== "name" || value === undefined) for (const name of namesIn(term)) add(name, undefined);
    else if (term.op === "==" || term.op === "!=")
      add(variable.name, value === null ? [] : [value], false, term.op === "!=");
    else add(variable.name, undefined, typeof value === "number");
  }
}

/** The tests that a token meets after an element, before it gets to any other work. */
export function testsAfter(element: Element, { outgoing, incoming }: Scope): Map<string, Test> {
  const isPassed = (node?: Element): node is Element =>
    node !== undefined && (is(node, "ExclusiveGateway") || (is(node, "Gateway") && incoming.get(node)?.length === 1));
  const gateways = reachable([element], (node) =>
    (outgoing.get(node) ?? []).map((flow) => flow.targetRef).filter(isPassed),
  );
  const tests = new Map<string, Test>();
  for (const node of [element, ...gateways]) {
    const flows = outgoing.get(node) ?? [];
    if (flows.length < 2 || is(node, "ParallelGateway")) continue;
    const hasDefault = flows.some((flow) => flow === node.default || !flow.conditionExpression?.body);
    for (const { conditionExpression } of flows) {
      const condition = parseExpression(conditionExpression?.body);
      if (condition) note(condition.term, tests, hasDefault);
    }
  }
  return tests;
}

/** The field for a variable that is only tested. Undefined if the tests do not show what it holds. */
export function fieldFor(name: string, { values, isNumber, hasOtherwise }: Test): Field | undefined {
  if (!isVariableName(name)) return undefined;
  if (!values) return isNumber ? impliedField(name, "number") : undefined;
  const [kind, otherKind] = new Set(values.map(kindOfLiteral));
  if (kind && values.every((value) => truthOf(value) !== undefined))
    return impliedField(name, "boolean", { options: YES_OR_NO });
  if (!kind || otherKind) return undefined;
  const options = values.map((value) => ({ value, label: "" }));
  if (hasOtherwise) return impliedField(name, kind, { options: [...options, { value: null, label: "" }] });
  return impliedField(name, kind, { options, schema: { type: kind, enum: values } });
}
