/** An entry of a definition's `on`: what to do about a message or a timer, whatever step the work stands at. */
import { z } from "zod";
import { jsonObjectSchema, jsonSchema } from "../../contract/json.ts";
import { condition, count, deadline, name, people, strings } from "./keys.ts";

export const handlerSchema = z.strictObject({
  from: people.optional(),
  data: jsonObjectSchema.optional(),
  after: deadline.optional(),
  during: z.union([z.string(), strings.min(1)], "must be a node id, or a list of those").optional(),
  until: z.string().optional(),
  when: condition.optional(),
  max: count.optional(),
  set: z.record(name, jsonSchema).optional(),
  to: z.string().optional(),
  compensate: z.boolean().optional(),
  back: z.string().optional(),
  then: z.enum(["redo", "return"]).optional(),
  call: z.string().min(1).optional(),
  input: jsonSchema.optional(),
});

export type Handler = z.infer<typeof handlerSchema>;
