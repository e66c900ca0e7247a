import type { Configuration } from "../../infra/config/configuration.ts";
import { loadConfiguration } from "../../infra/config/load.ts";
import {
  checkingFor,
  dataFilesIn,
  definitionsOf,
  type Loaded,
  loadDefinitionFile,
  loadProcesses,
} from "../../infra/config/processes.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { counted } from "../../workflows/contract/text.ts";
import { findingText } from "../../workflows/definition/document.ts";
import { mermaidOf } from "../authoring/mermaid.ts";
import type { Options } from "./common/connect.ts";
import { print, remark } from "./common/output.ts";

/** The named files, or else the configuration's own. With no configuration file, tools and models are not checked. */
export function loadNamed(files: string[], configuration: Configuration): Loaded[] {
  const checking = configuration.file
    ? checkingFor(configuration, files.flatMap(dataFilesIn))
    : { limits: configuration.limits };
  const loaded =
    files.length > 0
      ? files.flatMap(dataFilesIn).map((file) => loadDefinitionFile(file, checking))
      : loadProcesses(configuration);
  if (loaded.length > 0) return loaded;
  throw new StepwellError(
    "NOT_FOUND",
    "No definition was found. Name a file, or set `processes` in the configuration.",
  );
}

export async function validate(files: string[], options: Options): Promise<void> {
  const configuration = await loadConfiguration(options.config);
  const loaded = loadNamed(files, configuration);
  const findings = loaded.flatMap((one) => one.findings);
  const valid = loaded.flatMap(({ file, definition }) =>
    definition ? { file, name: definition.name, nodes: Object.keys(definition.nodes).length } : [],
  );
  print(options, { ok: findings.length === 0, valid, findings }, () =>
    [
      ...valid.map(({ file, name, nodes }) => `ok ${file}: ${name}, ${counted(nodes, "node")}`),
      ...findings.map(findingText),
    ].join("\n"),
  );
  if (!configuration.file && !options.json)
    remark("With no configuration (--config), the names of tools and models were not checked.");
  if (findings.length > 0) process.exitCode = 1;
}

export async function graph(file: string, options: Options): Promise<void> {
  const { limits } = await loadConfiguration(options.config);
  const mermaid = definitionsOf([loadDefinitionFile(file, { limits })])
    .map(mermaidOf)
    .join("\n");
  print(options, { mermaid }, () => mermaid);
}
