/** Every value that crosses Temporal between the engine and another program, and its JSON Schema. */
import { z } from "zod";
import { answerSchema, commandSchemas } from "../../../workflows/contract/commands.ts";
import { type Layers, type Result, type Status, startSchema } from "../../../workflows/contract/instance.ts";
import { type JsonObject, jsonSchema, mapValues } from "../../../workflows/contract/json.ts";
import { layersSchema, statusSchema } from "../../server/schemas.ts";

/** HTTP adds `id` and `result` to what the query answers. */
const status = statusSchema.omit({ id: true, result: true }) satisfies z.ZodType<Status>;

const result = z.object({
  status: status.shape.status.extract(["completed", "completed_with_warnings"]),
  result: jsonSchema,
  warnings: status.shape.warnings,
  usage: status.shape.usage,
}) satisfies z.ZodType<Result>;

const toolCall = z.object({ args: jsonSchema, idempotencyKey: z.string() });

/** By the name of its file in schemas/. */
export const SHAPES: Record<string, z.ZodType> = {
  start: startSchema.describe("The argument of the workflow."),
  ...Object.fromEntries(
    Object.entries(commandSchemas).map(([name, schema]) => [
      `commands/${name}`,
      schema.describe(`The argument of the update and the signal "${name}".`),
    ]),
  ),
  answer: answerSchema.describe("What a command answers."),
  status: status.describe('What the query "status" answers.'),
  context: layersSchema.describe('What the query "context" answers.') satisfies z.ZodType<Layers>,
  result: result.describe("The result of the workflow."),
  "tool-call": toolCall.describe("The argument of an activity that is a tool."),
  compensation: toolCall
    .extend({ result: jsonSchema })
    .describe("The argument of an activity that undoes a tool call."),
};

/** Arguments refuse a key that they do not know. Answers allow one, so that a newer engine can add it. */
export function jsonSchemas(): Record<string, JsonObject> {
  return mapValues(SHAPES, (shape) => {
    const schema = z.toJSONSchema(shape, { io: "input", unrepresentable: "any" });
    return JSON.parse(JSON.stringify(schema), (key, value) =>
      key === "pattern" && typeof value === "string" ? portable(value) : value,
    );
  });
}

/** Python's regular expressions have no `\p`, and take any script's digits for `\d`. */
function portable(pattern: string): string {
  return pattern.replaceAll("\\p{Cc}\\p{Cs}", "\\x00-\\x1f\\x7f-\\x9f").replaceAll("\\d", "[0-9]");
}
