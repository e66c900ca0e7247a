/** A business rule task as a `table` node, with the rules of its DMN decision. */
import type { JsonObject } from "../../../workflows/contract/json.ts";
import { blank } from "../../../workflows/definition/common/blank.ts";
import type { Context, FileContext } from "./context.ts";
import { asExpression, conditionCell, outputCell } from "./data/cells.ts";
import { childrenNamed } from "./data/dmn.ts";
import { type Field, impliedField, isVariableName } from "./data/forms.ts";
import { type Kind, member, template } from "./expressions/cel.ts";
import { parseExpression } from "./expressions/parse.ts";
import { type Element, is } from "./reading/model.ts";
import { Names, oneLine } from "./reading/names.ts";
import type { Tag } from "./reading/xml.ts";

export interface Table {
  file: string;
  tag: Tag;
  hit: string;
  outputs: { name: string; tag: Tag }[];
  /** The variables that the task sets, each with its expression. */
  results: (Field & { cel: string })[];
}

/** Under `ANY`, all rules that hold give the same outputs. */
const HITS = new Map(
  Object.entries({ UNIQUE: "unique", FIRST: "first", ANY: "first", COLLECT: "collect", "RULE ORDER": "collect" }),
);

function textIn(tag: Tag | undefined): string {
  return childrenNamed(tag, "text")[0]?.text.trim() ?? "";
}

function kindIn(tag: Tag | undefined): Kind | undefined {
  const type = tag?.attributes.typeRef?.replace(/^.*:/, "") ?? "";
  if (["number", "integer", "long", "double"].includes(type)) return "number";
  return type === "string" || type === "boolean" ? type : undefined;
}

/** Flowable has a service task for it. */
function flowableReference(task: Element, { ledger }: FileContext): string {
  if (ledger.sourceOf(task).settings.get("type") !== "dmn") return "";
  ledger.setting(task, "type");
  const field = ledger
    .extensions(task, "field")
    .find(({ attributes }) => attributes.name === "decisionTableReferenceKey");
  return (field?.attributes.stringValue ?? field?.children[0]?.text ?? "").trim();
}

/** Flowable sets a variable for each output. Camunda sets one, in a shape that depends on its version. */
function resultsOf(
  task: Element,
  { hit, outputs }: Pick<Table, "hit" | "outputs">,
  { ledger }: FileContext,
): Table["results"] {
  const result = (name: string, cel: string, kind?: Kind): Table["results"] =>
    isVariableName(name) ? [{ ...impliedField(name, kind), cel }] : [];
  const isList = hit === "collect";
  const column = (name: string): string =>
    isList ? `output.map(row, ${member("row", name)})` : member("output", name);
  if (is(task, "ServiceTask"))
    return isList ? [] : outputs.flatMap(({ name, tag }) => result(name, column(name), kindIn(tag)));
  const [only] = outputs.length === 1 ? outputs : [];
  const zeebe = ledger.setting(task, "calledDecision.resultVariable");
  const name = zeebe || ledger.setting(task, "resultVariable");
  const shape = zeebe ? "" : ledger.setting(task, "mapDecisionResult") || "resultList";
  if (only && (zeebe || shape === (isList ? "collectEntries" : "singleEntry")))
    return result(name, column(only.name), isList ? "array" : kindIn(only.tag));
  if (zeebe || shape === (isList ? "resultList" : "singleResult")) return result(name, "output");
  return [];
}

/** Undefined if the task calls no decision, or one that no table can stand for. The list then says why. */
export function tableOf(task: Element, context: FileContext): Table | undefined {
  const { ledger } = context;
  if (!is(task, "BusinessRuleTask", "ServiceTask")) return undefined;
  const id = ledger.setting(task, "decisionRef", "calledDecision.decisionId") || flowableReference(task, context);
  const left = (reason: string): undefined => void ledger.list(task, `it is a tool and no table, because ${reason}`);
  if (!id) return undefined;
  const decision = context.decisionOf(id);
  if (typeof decision === "string") return left(decision);
  const [tag] = childrenNamed(decision.tag, "decisionTable");
  const needs = childrenNamed(decision.tag, "informationRequirement").flatMap((one) =>
    childrenNamed(one, "requiredDecision"),
  );
  const { hitPolicy = "UNIQUE", aggregation } = tag?.attributes ?? {};
  const hit = HITS.get(hitPolicy);
  if (!tag || ["input", "output", "rule"].some((part) => childrenNamed(tag, part).length === 0))
    return left("its decision has no table with inputs, outputs and rules");
  if (needs.length > 0) return left("its decision needs other decisions");
  if (!hit || aggregation) return left(`its hit policy is ${oneLine(`${hitPolicy} ${aggregation ?? ""}`)}`);
  if (task.loopCharacteristics) return left("it repeats");
  const names = new Names();
  const outputs = childrenNamed(tag, "output").map((output) => {
    const { name = "", label = "" } = output.attributes;
    return { name: isVariableName(name) ? name : names.take(name, label, "result"), tag: output };
  });
  const results = resultsOf(task, { hit, outputs }, context);
  if (results.length === 0 && (is(task, "ServiceTask") || ledger.setting(task, "resultVariable")))
    return left("no variable can hold its result in the shape that it asks for");
  return { file: decision.file, tag, hit, outputs, results };
}

export function tableKeys(task: Element, { tag, hit, outputs, results }: Table, { variables }: Context): JsonObject {
  const names = new Names(outputs.map(({ name }) => name));
  const inputs = childrenNamed(tag, "input").map((input) => {
    const [expression] = childrenNamed(input, "inputExpression");
    const text = textIn(expression);
    const value = variables.translate(parseExpression(asExpression(text)), { at: task, kind: kindIn(expression) });
    const name = names.take(input.attributes.label ?? "", text, "input");
    return { name, value: value ? template(value.cel) : blank(`a template for: ${oneLine(text) || name}`) };
  });
  const rules = childrenNamed(tag, "rule").map((rule) => {
    const [conditions, values] = [childrenNamed(rule, "inputEntry"), childrenNamed(rule, "outputEntry")];
    return Object.fromEntries([
      ...inputs.map(({ name }, at) => [name, conditionCell(textIn(conditions[at]))]),
      ...outputs.map(({ name }, at) => [name, outputCell(textIn(values[at]))]),
    ]);
  });
  // In DMN, no rule that holds is no failure: the outputs are their defaults, or null.
  const otherwise = outputs.map((one) => [
    one.name,
    outputCell(textIn(childrenNamed(one.tag, "defaultOutputEntry")[0])),
  ]);
  return {
    inputs: Object.fromEntries(inputs.map(({ name, value }) => [name, value])),
    rules,
    ...(hit !== "unique" && { hit }),
    ...(hit !== "collect" && { otherwise: Object.fromEntries(otherwise) }),
    ...(results.length > 0 && { set: Object.fromEntries(results.map(({ name, cel }) => [name, template(cel)])) }),
  };
}
