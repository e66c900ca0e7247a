/** The cases of an evaluation: from a file, or those that people have reviewed. */
import { basename, dirname, resolve } from "node:path";
import { z } from "zod";
import { uploadRefOf } from "../../../activities/files/uploads.ts";
import { readBytes, readTextFile } from "../../../infra/config/text-file.ts";
import { messageOf, StepwellError } from "../../../workflows/contract/errors.ts";
import { ofType } from "../../../workflows/contract/events.ts";
import { readJson } from "../../../workflows/contract/exact-numbers.ts";
import { mediaTypeByName, type NamedFile } from "../../../workflows/contract/file-kinds.ts";
import type { FileRef } from "../../../workflows/contract/files.ts";
import { isObject, type Json, jsonObjectSchema, jsonSchema, mapValues } from "../../../workflows/contract/json.ts";
import { parseWith, problemsText } from "../../../workflows/contract/problems.ts";
import { findingText, readDocument } from "../../../workflows/definition/document.ts";
import type { Learning, NodeName } from "../../sdk/learning.ts";
import type { Records } from "../../sdk/records.ts";
import type { EvalCase } from "../../testing/evaluation/run-node.ts";
import { wholeEvents } from "../../testing/scenarios/live.ts";

const FILE_BYTES = 64 * 1024 * 1024;

export interface SourcedCase extends EvalCase {
  /** Of a reviewed case, which must not be its own example. */
  number?: number;
  readFile(ref: FileRef): Promise<NamedFile>;
}

const caseSchema = z.strictObject({
  name: z.union([z.string().min(1), z.number().transform(String)]).optional(),
  input: jsonSchema.optional(),
  vars: jsonObjectSchema.optional(),
  nodes: jsonObjectSchema.optional(),
  expected: jsonSchema.optional(),
  check: z.string().min(1).optional(),
  results: z
    .record(
      z.string(),
      jsonSchema.transform((value): Json[] => (Array.isArray(value) ? value : [value])),
    )
    .optional(),
});

function valuesIn(file: string): { at: string; value: unknown }[] {
  const text = naming(file, () => readTextFile(file, FILE_BYTES));
  if (/\.(jsonl|ndjson)$/i.test(file))
    return text.split(/\r\n?|\n/).flatMap((line, index) => {
      const at = `${file}, line ${index + 1}`;
      return line.trim() ? { at, value: naming(at, () => readJson(line)) } : [];
    });
  const { value, findings } = /\.(ya?ml|json)$/i.test(file)
    ? readDocument(file, text)
    : { value: undefined, findings: [] };
  if (findings.length > 0) throw new StepwellError("INVALID_INPUT", findings.map(findingText).join("\n"));
  const list = isObject(value) ? value.cases : value;
  if (Array.isArray(list)) return list.map((one, index) => ({ at: `${file}, case ${index + 1}`, value: one }));
  throw new StepwellError(
    "INVALID_INPUT",
    `${file} must be a .yaml or .json file with a list of cases, or a .jsonl file with one on each line.`,
  );
}

function naming<T>(at: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw new StepwellError("INVALID_INPUT", `${at}: ${messageOf(error)}`);
  }
}

/** `{ file: PATH }`, anywhere in a case's input, variables or nodes, stands for an upload of that file. */
export function casesInFile(file: string, fileBytes: number): SourcedCase[] {
  const paths = new Map<string, string>();
  const read = (path: string): NamedFile => ({
    name: basename(path),
    mediaType: mediaTypeByName(path) ?? "application/octet-stream",
    bytes: naming(path, () => readBytes(path, fileBytes)),
  });
  function withFiles(value: Json): Json {
    if (!isObject(value)) return Array.isArray(value) ? value.map(withFiles) : value;
    if (typeof value.file !== "string" || Object.keys(value).length > 1) return mapValues(value, withFiles);
    const path = resolve(dirname(file), value.file.replaceAll("\\", "/"));
    const ref = uploadRefOf(read(path));
    paths.set(ref.$file, path);
    return ref;
  }
  async function readFile({ $file }: FileRef): Promise<NamedFile> {
    const path = paths.get($file);
    if (path) return read(path);
    throw new StepwellError("NOT_FOUND", `There is no file ${$file}. In a case, name one as { file: PATH }.`);
  }
  return valuesIn(file).map(({ at, value }, index) => {
    const parsed = parseWith(caseSchema, value);
    if ("problems" in parsed) throw new StepwellError("INVALID_INPUT", `${at}: ${problemsText(parsed.problems, "it")}`);
    const { name = `case ${index + 1}`, input = {}, vars = {}, nodes = {}, ...rest } = parsed.value;
    return {
      ...rest,
      name,
      readFile,
      input: withFiles(input),
      vars: mapValues(vars, withFiles),
      nodes: mapValues(nodes, withFiles),
    };
  });
}

/** The latest that have a right answer. With `hasTools`, each has what its tools returned then. */
export async function reviewedCases(
  { records, learning }: { records: Records; learning: Learning },
  of: NodeName,
  { limit, hasTools }: { limit: number; hasTools: boolean },
): Promise<SourcedCase[]> {
  const cases: SourcedCase[] = [];
  for (let after: string | null | undefined; after !== null && cases.length < limit; ) {
    const page = await learning.cases(of, { reviewed: true, ...(after && { after }) });
    after = page.next;
    for (const { number, instance, visit, time, review, score } of page.items) {
      // An answer to a send-back's comment has no score, and cannot be asked for without that comment.
      if (!review || review.label === null || score === null || cases.length >= limit) continue;
      cases.push({
        ...(await learning.context(of, number)),
        ...{ name: instance, number, time, expected: review.label },
        results: hasTools ? await toolResults(records, instance, visit) : undefined,
        readFile: async ({ $file, mediaType }) => ({
          name: basename($file),
          mediaType,
          bytes: await records.file(instance, $file),
        }),
      });
    }
  }
  return cases;
}

async function toolResults(records: Records, id: string, visit: number): Promise<Record<string, Json[]>> {
  const calls = (await wholeEvents(records, id))
    .filter(ofType("tool.completed"))
    .filter((event) => event.visit === visit);
  const resultsOf = (tool: string): Json[] =>
    calls.flatMap(({ data }) => (data.tool === tool ? [data.result ?? null] : []));
  return Object.fromEntries(calls.map(({ data }) => [data.tool, resultsOf(data.tool)]));
}
