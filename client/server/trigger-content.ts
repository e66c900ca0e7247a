/** What a delivery holds: JSON, or a multipart form with files. */
import { uploadRefOf } from "../../activities/files/uploads.ts";
import { PAYLOAD_PART } from "../../workflows/contract/deliveries.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import type { NamedFile } from "../../workflows/contract/file-kinds.ts";
import type { FileRef } from "../../workflows/contract/files.ts";
import { isObject, type Json, type JsonObject } from "../../workflows/contract/json.ts";
import { excerpt } from "../../workflows/contract/text.ts";
import { jsonIn } from "./requests.ts";
import { fileOfPart, formIn, isForm } from "./upload.ts";

const MOST_FILES = 50;

export interface Content {
  body: Json;
  /** None of them is stored yet. */
  files: { ref: FileRef; file: NamedFile }[];
}

/** A form's fields become keys of `body`. One that is repeated, or whose name ends in `[]`, is a list. */
export async function contentOf(bytes: Uint8Array, type: string): Promise<Content> {
  if (!isForm(type)) return { body: jsonIn(bytes) as Json, files: [] };
  const files: Content["files"] = [];
  const fields = new Map<string, Json[]>();
  const entries: [string, Json][] = [];
  for (const [name, part] of await formIn(bytes, type)) {
    if (name === PAYLOAD_PART) {
      for (const entry of Object.entries(await payloadOf(part))) entries.push(entry);
      continue;
    }
    // This is what a browser sends for a file input that was left empty.
    if (typeof part !== "string" && part.name === "" && part.size === 0) continue;
    const values = fields.get(name) ?? [];
    fields.set(name, values);
    if (typeof part === "string") {
      values.push(part);
      continue;
    }
    if (files.length >= MOST_FILES)
      throw new StepwellError("TOO_LARGE", `A delivery may have ${MOST_FILES} files at most.`);
    const file = await fileOfPart(part);
    const ref = uploadRefOf(file);
    files.push({ ref, file });
    values.push(ref);
  }
  for (const [name, values] of fields)
    entries.push(
      name.endsWith("[]") ? [name.slice(0, -2), values] : [name, values.length > 1 ? values : (values[0] as Json)],
    );
  return { body: objectOf(entries), files };
}

async function payloadOf(part: string | File): Promise<JsonObject> {
  const payload = jsonIn(typeof part === "string" ? Buffer.from(part) : new Uint8Array(await part.arrayBuffer()));
  if (isObject(payload)) return payload;
  throw new StepwellError("INVALID_INPUT", `The part "${PAYLOAD_PART}" must hold a JSON object.`);
}

function objectOf(entries: [string, Json][]): JsonObject {
  const seen = new Set<string>();
  for (const [name] of entries) {
    if (seen.has(name))
      throw new StepwellError("INVALID_INPUT", `The form gives "${excerpt(name, 100)}" in two ways. Keep one.`);
    seen.add(name);
  }
  return Object.fromEntries(entries);
}
