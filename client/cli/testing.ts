import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { stringify } from "yaml";
import type { Configuration } from "../../infra/config/configuration.ts";
import { loadConfiguration } from "../../infra/config/load.ts";
import { operationPolicies } from "../../infra/config/openapi.ts";
import { dataFilesIn, definitionsOf, loadProcesses } from "../../infra/config/processes.ts";
import { readTextFile } from "../../infra/config/text-file.ts";
import { messageOf, StepwellError } from "../../workflows/contract/errors.ts";
import { wholeEvents } from "../testing/scenarios/live.ts";
import { suiteFrom } from "../testing/scenarios/record.ts";
import { junitXml, type Outcome, reportOf, reportText } from "../testing/scenarios/report.ts";
import { parseSuite, type Suite } from "../testing/scenarios/schema.ts";
import { playSimulated } from "../testing/scenarios/simulated.ts";
import { type Options, recordsOf } from "./common/connect.ts";
import { print, say } from "./common/output.ts";

const SUITE_BYTES = 64 * 1024 * 1024;

interface TestOptions extends Options {
  live?: boolean;
  runs?: number;
  passRate?: number;
  name?: string;
  junit?: string;
}

function loadSuites(paths: string[], configuration: Configuration): Suite[] {
  const definitions = definitionsOf(loadProcesses(configuration));
  const standard = join(configuration.folder, "scenarios");
  const files = (paths.length > 0 ? paths : existsSync(standard) ? [standard] : []).flatMap(dataFilesIn);
  const problems: string[] = [];
  const suites = files.flatMap((file) => {
    let text: string | undefined;
    try {
      text = readTextFile(file, SUITE_BYTES);
      return parseSuite(file, text, definitions);
    } catch (error) {
      problems.push(`${text === undefined ? `${file}: ` : ""}${messageOf(error)}`);
      return [];
    }
  });
  if (problems.length > 0) throw new StepwellError("INVALID_INPUT", problems.join("\n"));
  return suites;
}

export async function test(paths: string[], options: TestOptions): Promise<void> {
  const { live = false, name = "" } = options;
  if (!live && options.runs !== undefined)
    throw new StepwellError("INVALID_INPUT", "--runs goes with --live: on the pure core every run is the same.");
  const configuration = await loadConfiguration(options.config);
  const chosen = loadSuites(paths, configuration).flatMap((suite) =>
    suite.scenarios
      .filter((scenario) => `${suite.name}: ${scenario.name}`.includes(name))
      .map((scenario) => ({ suite, scenario })),
  );
  if (chosen.length === 0)
    throw new StepwellError(
      "NOT_FOUND",
      `No scenario was found${name ? ` with "${name}" in its name` : ". Name a file, or put one in scenarios/"}.`,
    );

  const { directory, calendars, tools, packs, limits, models } = configuration;
  const simulated: (Outcome & { virtualMs: number })[] = [];
  for (const { suite, scenario } of chosen) {
    const began = performance.now();
    const { virtualMs, ...played } = await playSimulated(suite.definition, scenario, {
      definitions: suite.definitions,
      directory,
      calendars,
      tools: [...tools, ...operationPolicies(configuration.openapi)],
      packs,
      limits,
      models,
    });
    simulated.push({ suite, scenario, virtualMs, runs: [{ ...played, ms: performance.now() - began }] });
  }
  const outcomes = live
    ? await (await import("./live-test.ts")).playLive(configuration, simulated, options.runs ?? 3)
    : simulated;
  const report = reportOf(outcomes, !live || Object.values(models).some(({ script }) => script), options.passRate);
  if (options.junit) writeOut(options.junit, junitXml(report), "w");
  print(options, report, () => reportText(report));
  if (report.failed > 0) process.exitCode = 1;
}

export async function record(id: string, options: Options & { out?: string }): Promise<void> {
  const records = await recordsOf(options);
  const suite = suiteFrom(id, await wholeEvents(records, id), await records.status(id));
  const text = stringify(suite, { aliasDuplicateObjects: false, lineWidth: 120 });
  if (options.out === undefined) return print(options, suite, () => text.trimEnd());
  writeOut(options.out, options.json ? JSON.stringify(suite, null, 2) : text, "wx");
  say(options.json ? JSON.stringify({ wrote: options.out }) : `wrote ${options.out}`);
}

function writeOut(file: string, text: string, flag: "w" | "wx"): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, { flag });
  } catch (error) {
    throw new StepwellError("INVALID_INPUT", `${file} cannot be written: ${messageOf(error)}`);
  }
}
