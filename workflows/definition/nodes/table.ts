/** `table`: looks its inputs up in a decision table. */
import { z } from "zod";
import { isObject, type JsonObject, jsonObjectSchema, jsonSchema } from "../../contract/json.ts";
import type { Keys, NodeFormat, NodeFrom, Site } from "../common/node-format.ts";
import { checkTable } from "../table/check.ts";
import { outputNamesOf } from "../table/rules.ts";

const MOST_INPUTS = 20;
const MOST_RULES = 10_000;

export function tableSchema({ withOutput, name, route }: Keys) {
  return z.strictObject({
    type: z.literal("table"),
    ...withOutput,
    inputs: z
      .record(name, jsonSchema)
      .refine(
        (all) => Object.keys(all).length > 0 && Object.keys(all).length <= MOST_INPUTS,
        `must name 1 to ${MOST_INPUTS} inputs`,
      ),
    rules: z.array(jsonObjectSchema, "must be a list of rules, or { file }").min(1).max(MOST_RULES),
    hit: z.enum(["unique", "first", "collect"]).optional(),
    otherwise: z
      .union([z.string().pipe(z.literal("fail")), z.record(z.string(), jsonSchema)], "must be outputs, or fail")
      .optional(),
    next: route,
  });
}

type Table = NodeFrom<typeof tableSchema>;

export const table: NodeFormat<typeof tableSchema> = {
  schema: tableSchema,
  templates: ["inputs", "otherwise"],
  sites: ({ inputs, rules }) =>
    rules.flatMap((rule, at) =>
      Object.entries(rule).flatMap(([name, text]): Site[] =>
        Object.hasOwn(inputs, name) || !JSON.stringify(text).includes("{{")
          ? []
          : [{ path: ["rules", at, name], form: "template", text }],
      ),
    ),
  routes: ({ next }) => [{ path: ["next"], route: next }],
  outputSchema,
  check: checkTable,
};

function outputSchema(node: Table): JsonObject {
  const rows = [...node.rules, ...(isObject(node.otherwise) ? [node.otherwise] : [])];
  const columnSchema = (name: string): JsonObject => {
    const values = rows.flatMap((row) => [row[name] ?? null]).filter((value) => value !== null);
    if (values.some((value) => typeof value === "object" || String(value).includes("{{"))) return {};
    return { type: [...new Set(values.map((value) => typeof value))], enum: [...new Set(values)] };
  };
  const properties = Object.fromEntries(outputNamesOf(node).map((name) => [name, columnSchema(name)]));
  const row = { type: "object", properties, additionalProperties: false };
  return node.hit === "collect" ? { type: "array", items: row, properties: {}, additionalProperties: false } : row;
}
