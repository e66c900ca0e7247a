import { addUsage, NO_USAGE, type Usage } from "../../../workflows/contract/instance.ts";
import { counted } from "../../../workflows/contract/text.ts";
import { pathOf } from "../simulator/simulation.ts";
import { edgeCoverage, routingScore } from "./paths.ts";
import { percent } from "./percent.ts";
import type { Played } from "./play.ts";
import type { Scenario, Suite } from "./schema.ts";

export interface Run extends Played {
  ms: number;
}

/** A scenario with its runs. A skipped one has none. */
export interface Outcome {
  suite: Suite;
  scenario: Scenario;
  runs: Run[];
  skipped?: string;
}

export interface Report {
  /** Whether the model's answers, and so the tokens and cost, came from a script. */
  scripted: boolean;
  passed: number;
  failed: number;
  skipped: number;
  /** The share of runs that passed. */
  passRate: number | null;
  routingAccuracy: number | null;
  usage: Usage;
  coverage: { process: string; edges: number; uncovered: string[] }[];
  scenarios: {
    suite: string;
    file: string;
    name: string;
    runs: number;
    passedRuns: number;
    ms: number;
    failures: string[];
    skipped?: string;
  }[];
}

/** A scenario passes when at least `passRate` of its runs do. */
export function reportOf(outcomes: readonly Outcome[], scripted: boolean, passRate: number = 1): Report {
  const runs = outcomes.flatMap((outcome) => outcome.runs);
  const hasPassed = ({ failures }: Run): boolean => failures.length === 0;
  const scenarios = outcomes.map(({ suite, scenario, runs: own, skipped }) => {
    const passedRuns = own.filter(hasPassed).length;
    const failures = passedRuns >= passRate * own.length - 1e-9 ? [] : [...new Set(own.flatMap((run) => run.failures))];
    const ms = own.reduce((sum, run) => sum + run.ms, 0);
    return {
      suite: suite.name,
      file: suite.file,
      name: scenario.name,
      runs: own.length,
      passedRuns,
      ms,
      failures,
      ...(skipped && { skipped }),
    };
  });
  const scores = outcomes.flatMap(({ suite, scenario, runs: own }) =>
    own.map(({ events }) => routingScore(suite.definition, scenario.expect.path ?? [], pathOf(events))),
  );
  const share = (part: number, whole: number): number | null => (whole === 0 ? null : part / whole);
  const failed = scenarios.filter(({ failures }) => failures.length > 0).length;
  const skipped = scenarios.filter((scenario) => scenario.skipped).length;
  return {
    scripted,
    passed: scenarios.length - failed - skipped,
    failed,
    skipped,
    passRate: share(runs.filter(hasPassed).length, runs.length),
    routingAccuracy: share(
      scores.reduce((sum, { right }) => sum + right, 0),
      scores.reduce((sum, { of }) => sum + of, 0),
    ),
    usage: runs.map(({ usage }) => usage).reduce(addUsage, NO_USAGE),
    coverage: [...new Set(outcomes.map(({ suite }) => suite.definition))].map((definition) => {
      const events = outcomes.flatMap(({ suite, runs: own }) =>
        suite.definition === definition ? own.flatMap((run) => run.events) : [],
      );
      return { process: definition.name, ...edgeCoverage(definition, events) };
    }),
    scenarios,
  };
}

function shareText(share: number | null): string {
  return share === null ? "n/a" : percent(share);
}

export function reportText(report: Report): string {
  const { usage, passed, failed, skipped } = report;
  const scenarios = report.scenarios.flatMap(({ suite, name, runs, passedRuns, ms, failures, skipped: why }) => [
    `${why ? "skip" : failures.length > 0 ? "FAIL" : "ok  "}  ${suite}: ${name} (${why ?? `${runs > 1 ? `${passedRuns} of ${runs} runs, ` : ""}${Math.round(ms)} ms`})`,
    ...failures.map((failure) => `      ${failure}`),
  ]);
  const coverage = report.coverage.flatMap(({ process, edges, uncovered }) => [
    `edges of ${process}: ${edges - uncovered.length} of ${edges} covered`,
    ...uncovered.map((edge) => `  not covered: ${edge}`),
  ]);
  return [
    ...scenarios,
    "",
    `pass rate ${shareText(report.passRate)}, routing accuracy ${shareText(report.routingAccuracy)}`,
    `${counted(usage.calls, "model call")}, ${counted(usage.inputTokens, "token")} in, ${usage.outputTokens} out, cost ${usage.cost}${report.scripted ? " (scripted model)" : ""}`,
    ...coverage,
    `${passed} passed, ${failed} failed${skipped > 0 ? `, ${skipped} skipped` : ""}`,
  ].join("\n");
}

/** XML 1.0 cannot hold control characters, even escaped. */
function xml(text: string): string {
  return text
    .toWellFormed()
    .replace(/[^\P{Cc}\t\n]|[\ufffe\uffff]/gu, "\ufffd")
    .replace(/[<>&"\n]/g, (char) => `&#${char.charCodeAt(0)};`);
}

export function junitXml(report: Report): string {
  const counts = (cases: Report["scenarios"]): string =>
    `tests="${cases.length}" failures="${cases.filter(({ failures }) => failures.length > 0).length}" time="${(cases.reduce((sum, { ms }) => sum + ms, 0) / 1000).toFixed(3)}"`;
  const { scripted, passRate, routingAccuracy, usage, coverage } = report;
  const figures = {
    scripted,
    passRate,
    routingAccuracy,
    ...usage,
    uncoveredEdges: coverage.flatMap(({ uncovered }) => uncovered).join("; "),
  };
  const properties = Object.entries(figures).map(
    ([name, value]) => `      <property name="run.${name}" value="${xml(String(value))}"/>`,
  );
  const suites = [...new Set(report.scenarios.map(({ suite }) => suite))].flatMap((suite) => {
    const cases = report.scenarios.filter((scenario) => scenario.suite === suite);
    return [
      `  <testsuite name="${xml(suite)}" ${counts(cases)} skipped="${cases.filter(({ skipped }) => skipped).length}">`,
      "    <properties>",
      ...properties,
      "    </properties>",
      ...cases.map(({ name, file, ms, failures, skipped }) => {
        const [first] = failures;
        const failure =
          first === undefined ? "" : `<failure message="${xml(first)}">${xml(failures.join("\n"))}</failure>`;
        const body = skipped ? `<skipped message="${xml(skipped)}"/>` : failure;
        return `    <testcase classname="${xml(suite)}" name="${xml(name)}" file="${xml(file)}" time="${(ms / 1000).toFixed(3)}">${body}</testcase>`;
      }),
      "  </testsuite>",
    ];
  });
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${counts(report.scenarios)}>`,
    ...suites,
    "</testsuites>",
    "",
  ].join("\n");
}
