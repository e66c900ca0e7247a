import { isObject, type JsonObject, own } from "../contract/json.ts";
import type { NodeOf } from "../definition/schema.ts";
import { columnsOf, outputNamesOf, outputsOf, rulesThatHold } from "../definition/table/rules.ts";
import { isDate, parseInstant } from "../definition/time/instant.ts";
import {
  emit,
  evaluate,
  type NodeBehaviour,
  once,
  renderAll,
  type StepContext,
  type Visit,
} from "../engine/node-api.ts";

type Table = NodeOf<"table">;

/** Under `collect`, the event spells out only so many of the rules that it lists. */
const MOST_SPELT_OUT = 20;

export const table: NodeBehaviour<Table> = {
  perform(ctx, visit, node) {
    const inputs = evaluate(ctx, visit, "inputs", { kind: "inline", templates: node.inputs });
    const holding = rulesThatHold(node, { ...inputs, ...daysOf(ctx, visit, node, inputs) });
    const rules = holding.map((rule): JsonObject => node.rules[rule] ?? {});
    const rows = outputsOf(node, rules.length === 0 && isObject(node.otherwise) ? [node.otherwise] : rules);
    const { output = null } = renderAll(ctx, visit, "output", { output: node.hit === "collect" ? rows : rows[0] });
    const numbers = holding.map((rule) => rule + 1);
    once(visit, "told", () => {
      const conditions = rules
        .slice(0, MOST_SPELT_OUT)
        .map((rule) => Object.fromEntries(Object.keys(inputs).map((name) => [name, own(rule, name) ?? "-"])));
      emit(ctx, "table.decided", { node: visit.node, visit: visit.id }, { rules: numbers, conditions, inputs });
    });
    return { output, next: { route: node.next } };
  },
  skip: (_ctx, _visit, node, output) => ({ output, next: { route: node.next } }),
  skipForm(node) {
    const names = outputNamesOf(node);
    const row = { type: "object", required: names, properties: Object.fromEntries(names.map((name) => [name, {}])) };
    return node.hit === "collect" ? { type: "array", items: row } : row;
  },
};

/** For each time that is compared with dates, its date in the definition's zone. */
function daysOf(ctx: StepContext, visit: Visit, node: Table, inputs: JsonObject): JsonObject {
  const timed = columnsOf(node).filter(({ name, kind }) => {
    const value = own(inputs, name);
    return kind === "date" && typeof value === "string" && !isDate(value) && parseInstant(value) !== undefined;
  });
  if (timed.length === 0) return {};
  const templates = Object.fromEntries(
    timed.map(({ name }) => [name, `{{ formatDate(times["${name}"], "en", "yyyy-MM-dd") }}`]),
  );
  return evaluate(ctx, visit, "days", { kind: "inline", templates }, { names: { times: inputs } });
}
