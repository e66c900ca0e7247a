import { definitionJsonSchema } from "../authoring/editor/json-schema.ts";
import { say } from "./common/output.ts";

export function schemaText(): string {
  return JSON.stringify(definitionJsonSchema(), null, 2);
}

export async function schema(): Promise<void> {
  say(schemaText());
}
