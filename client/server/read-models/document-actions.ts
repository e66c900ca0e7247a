/** The processes whose input has `x-action`. The console offers each as a button on its page of documents. */
import type { Definitions } from "../../../activities/records/definitions.ts";
import { DOCUMENT_FIELDS, type DocumentAction } from "../../../workflows/contract/documents.ts";
import { isObject, type Json, type JsonObject, valueAt } from "../../../workflows/contract/json.ts";

/** One text for both languages, or `{ en, zh }`. */
function labelOf(given: Json): DocumentAction["label"] | undefined {
  const texts = isObject(given) ? [given.en ?? given.zh, given.zh ?? given.en] : [given, given];
  const [en, zh] = texts;
  return typeof en === "string" && typeof zh === "string" ? { en, zh } : undefined;
}

function fieldsOf({ properties }: JsonObject): DocumentAction["fields"] {
  return Object.fromEntries(
    Object.entries(isObject(properties) ? properties : {}).flatMap(([name, schema]) => {
      const field = DOCUMENT_FIELDS.find((known) => known === valueAt(schema, ["x-document"]));
      return field ? [[name, field]] : [];
    }),
  );
}

export async function listDocumentActions(definitions: Definitions): Promise<DocumentAction[]> {
  const actions: DocumentAction[] = [];
  for (const { name } of await definitions.list()) {
    const { input = {}, description = null } = await definitions.load((await definitions.find(name)).hash);
    const label = labelOf(input["x-action"] ?? null);
    if (label) actions.push({ process: name, label, description, input, fields: fieldsOf(input) });
  }
  return actions;
}
