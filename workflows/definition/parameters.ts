import type { JsonObject } from "../contract/json.ts";

/** How zod and other schema libraries give their JSON Schema: standardschema.dev. */
type Convertible = {
  "~standard"?: { jsonSchema?: { input(options: { target: string; libraryOptions: object }): object } };
};

const known = new WeakMap<object, JsonObject>();

/** The JSON Schema of a tool's arguments. */
export function parametersOf({ input }: { input?: object | undefined }): JsonObject {
  if (!input) return { type: "object", properties: {} };
  let schema = known.get(input);
  if (!schema) {
    const standard = (input as Convertible)["~standard"];
    const converted = standard
      ? standard.jsonSchema?.input({ target: "draft-2020-12", libraryOptions: { unrepresentable: "any" } })
      : input;
    const { $schema, ...plain } = JSON.parse(JSON.stringify(converted ?? { type: "object" }));
    schema = plain as JsonObject;
    known.set(input, schema);
  }
  return schema;
}
