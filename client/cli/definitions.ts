import { loadConfiguration } from "../../infra/config/load.ts";
import { definitionsOf, loadDefinitionFile } from "../../infra/config/processes.ts";
import { counted } from "../../workflows/contract/text.ts";
import { findingText } from "../../workflows/definition/document.ts";
import { mermaidOf } from "../authoring/mermaid.ts";
import type { Options } from "./common/connect.ts";
import { loadNamed } from "./common/load-named.ts";
import { print, remark } from "./common/output.ts";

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
