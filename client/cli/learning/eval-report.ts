import { counted, excerpt } from "../../../workflows/contract/text.ts";
import type { CaseResult, VariantReport } from "../../testing/evaluation/evaluate.ts";
import { percent } from "../../testing/scenarios/percent.ts";
import { brief, table } from "../common/output.ts";

/** `--json` has them all. */
const LISTED_CASES = 20;

const points = (share: number): string => `${share > 0 ? "+" : ""}${Number((100 * share).toFixed(1))}`;

function caseLine({ name, passed, error, output, expected, remarks }: CaseResult): string {
  if (error) return `  ${name}: ${error.code}: ${excerpt(error.message, 200)}`;
  const why = [expected !== undefined && `expected ${brief(expected)}`, ...remarks].filter(Boolean);
  return `  ${name}: ${brief(output)}${passed ? "" : `; ${why.join("; ")}`}`;
}

function listOf(title: string, cases: CaseResult[]): string[] {
  const more = cases.length > LISTED_CASES ? [`  and ${cases.length - LISTED_CASES} more`] : [];
  return cases.length > 0 ? [title, ...cases.slice(0, LISTED_CASES).map(caseLine), ...more] : [];
}

function detailsOf({ name, cases, comparison, errors }: VariantReport, reports: VariantReport[]): string[] {
  const [first] = reports;
  const broken =
    errors > 0
      ? listOf(
          `${name} could not run ${counted(errors, "case")}:`,
          cases.filter(({ error }) => error),
        )
      : [];
  if (!comparison)
    return reports.length > 1 || errors > 0
      ? broken
      : listOf(
          "Failed:",
          cases.filter(({ passed }) => !passed),
        );
  const turned = (to: boolean): CaseResult[] =>
    cases.filter(({ passed }, at) => passed === to && first?.cases[at]?.passed !== to);
  const {
    better,
    worse,
    difference,
    interval: [low, high],
  } = comparison;
  const verdict = low > 0 ? "It is better" : high < 0 ? "It is worse" : "That could be chance";
  return [
    `${name} against ${first?.name}: ${better.length} better, ${worse.length} worse, ${points(difference)} points (${points(low)} to ${points(high)}). ${verdict}.`,
    ...listOf("Worse:", turned(false)),
    ...listOf("Better:", turned(true)),
    ...broken,
  ];
}

export function evalText(reports: VariantReport[]): string {
  const marks = [...new Set(reports.flatMap((report) => Object.keys(report.marks)))];
  const rows = reports.map(({ name, passed, cases, score, interval: [low, high], marks: own, usage, medianMs }) => [
    ...[name, `${passed}/${cases.length}`, `${percent(score)} (${percent(low)} to ${percent(high)})`],
    ...marks.map((mark) => (own[mark] ? `${own[mark].passed}/${own[mark].of}` : "")),
    ...[
      usage.calls,
      usage.inputTokens + usage.outputTokens,
      Number(usage.cost.toPrecision(3)),
      `${(medianMs / 1000).toFixed(1)} s`,
    ],
  ]);
  const judged = reports.reduce((sum, { judging }) => sum + judging.calls, 0);
  const judgeCost = Number(reports.reduce((sum, { judging }) => sum + judging.cost, 0).toPrecision(3));
  return [
    table(["VARIANT", "PASSED", "SCORE (95%)", ...marks, "CALLS", "TOKENS", "COST", "MEDIAN TIME"], rows, ""),
    ...(judged > 0 ? [`The judge made ${counted(judged, "call")} besides, at a cost of ${judgeCost}.`] : []),
    ...reports.map((report) => detailsOf(report, reports).join("\n")).filter(Boolean),
  ].join("\n\n");
}
