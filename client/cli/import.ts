import { lstatSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { loadDefinitionFile } from "../../infra/config/processes.ts";
import { isStepwellError, messageOf, StepwellError } from "../../workflows/contract/errors.ts";
import { DEFAULT_LIMITS } from "../../workflows/contract/limits.ts";
import { listed as inWords } from "../../workflows/contract/text.ts";
import { findingText } from "../../workflows/definition/document.ts";
import type { DecisionFile } from "../authoring/bpmn/data/dmn.ts";
import { type Imported, importBpmn, listedText } from "../authoring/bpmn/import.ts";
import { MOST_BYTES } from "../authoring/bpmn/reading/xml.ts";
import { type Printing, print } from "./common/output.ts";

interface Options extends Printing {
  out: string;
  assignees?: string;
  force?: boolean;
}

function bytesOf(file: string): Uint8Array {
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats) throw new StepwellError("NOT_FOUND", "there is no such file");
    if (!stats.isFile()) throw new StepwellError("INVALID_INPUT", "this is not a file");
    if (stats.size > MOST_BYTES)
      throw new StepwellError("INVALID_INPUT", `the file is larger than ${MOST_BYTES} bytes`);
    return readFileSync(file);
  } catch (error) {
    throw isStepwellError(error) ? error : new StepwellError("INVALID_INPUT", messageOf(error));
  }
}

function decisionFilesBeside(file: string): DecisionFile[] {
  const folder = dirname(file);
  const names = readdirSync(folder).filter((name) => /\.dmn(\d*\.xml)?$/i.test(name));
  return names.sort().map((name) => ({ name, bytes: () => bytesOf(join(folder, name)) }));
}

async function read(file: string, assignees: string | undefined): Promise<Imported> {
  try {
    const bytes = bytesOf(file);
    return await importBpmn(bytes, { fileName: basename(file), assignees, decisionFiles: decisionFilesBeside(file) });
  } catch (error) {
    throw isStepwellError(error) ? new StepwellError(error.code, `${file}: ${error.message}`) : error;
  }
}

/** Writes none of the files if one of them exists. */
function write(files: { file: string; yaml: string }[], { out, force }: Options): void {
  try {
    if (files.length > 0) mkdirSync(out, { recursive: true });
    const taken = files.flatMap(({ file }) => (!force && lstatSync(file, { throwIfNoEntry: false }) ? file : []));
    if (taken.length > 0) {
      const message = `Nothing was written, so as to keep ${inWords(taken)}. Give another --out, or --force.`;
      throw new StepwellError("ALREADY_EXISTS", message);
    }
    for (const { file, yaml } of files) writeFileSync(file, yaml, { flag: force ? "w" : "wx" });
  } catch (error) {
    throw isStepwellError(error)
      ? error
      : new StepwellError("INVALID_INPUT", `Cannot write to ${out}: ${messageOf(error)}`);
  }
}

export async function importFile(file: string, options: Options): Promise<void> {
  if (options.assignees?.trim() === "") throw new StepwellError("INVALID_INPUT", "--assignees must name somebody.");
  const { definitions, carried, listed } = await read(file, options.assignees);
  const files = definitions.map(({ name, yaml }) => ({ name, yaml, file: join(options.out, `${name}.yaml`) }));
  write(files, options);
  const findings = files.flatMap((one) => loadDefinitionFile(one.file, { limits: DEFAULT_LIMITS }).findings);
  const written = files.map(({ name, file }) => ({ name, file }));
  const section = (heading: string, lines: string[]): string[] => (lines.length > 0 ? ["", heading, ...lines] : []);
  print(options, { ok: files.length > 0, written, carried, listed, findings }, () =>
    [
      ...(files.length > 0 ? files.map((one) => `wrote ${one.file}`) : [`${file} has no process with steps.`]),
      ...section(
        "Not carried over:",
        listed.map((one) => `${file}:${one.line}: ${listedText(one)}`),
      ),
      ...section(
        "To do before it can be deployed (`stepwell validate` shows what is left):",
        findings.map(findingText),
      ),
    ].join("\n"),
  );
  if (files.length === 0) process.exitCode = 1;
}
