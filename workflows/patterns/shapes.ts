/** The schemas and the people that several patterns name. */
import type { JsonObject } from "../contract/json.ts";

export const TEXT: JsonObject = { type: "string", minLength: 1 };

/** Whom a pattern asks when it cannot go on. */
export const OWNERS: string[] = ["{{ instance.startedBy }}", "role:admin"];

/** Closed, and with every field required, which is what providers can enforce while they generate. */
export function record(properties: JsonObject): JsonObject {
  return { type: "object", required: Object.keys(properties), properties, additionalProperties: false };
}

/** Every pattern takes a `goal`, and any `context` that its roles should see. */
export function goalInput(more: JsonObject = {}): JsonObject {
  const context = { description: "What has to be known to do it" };
  return { ...record({ goal: { ...TEXT, description: "What to do" }, context, ...more }), required: ["goal"] };
}
