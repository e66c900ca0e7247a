/** Runs variants of one agent on the same cases, and compares each with the first. */
import { interval } from "../../../activities/logic/learning/binomial.ts";
import { type Failure, failureOf, isStepwellError } from "../../../workflows/contract/errors.ts";
import { addUsage, NO_USAGE, type Usage } from "../../../workflows/contract/instance.ts";
import type { Json } from "../../../workflows/contract/json.ts";
import type { Definition } from "../../../workflows/definition/schema.ts";
import { mapAtOnce } from "../../sdk/map-at-once.ts";
import type { Fakes } from "../simulator/fakes.ts";
import { alone, type EvalCase, runNode } from "./run-node.ts";
import { type Scored, type Scoring, score } from "./scoring.ts";

export interface Variant {
  name: string;
  definition: Definition;
  /** In the place of the node's own. */
  model?: string | undefined;
}

export interface Evaluation<Case extends EvalCase> {
  node: string;
  variants: Variant[];
  cases: Case[];
  scoring: Scoring;
  /** The surroundings for one case, with the real model in `ports`. */
  stageFor(one: Case): Fakes;
  concurrency: number;
  onProgress?(done: number, of: number): void;
}

export interface CaseResult extends Scored {
  name: string;
  passed: boolean;
  output?: Json;
  expected?: Json | undefined;
  error?: Failure;
  usage: Usage;
  ms: number;
}

export interface VariantReport {
  name: string;
  passed: number;
  /** Cases that could not be run, such as when the provider is down. An answer that is unusable is simply wrong. */
  errors: number;
  score: number;
  /** Every interval holds the true value 95 times in 100. */
  interval: [number, number];
  /** By field, `check` and `judge`. */
  marks: Record<string, { passed: number; of: number }>;
  usage: Usage;
  judging: Usage;
  medianMs: number;
  /** Against the first variant. */
  comparison?: { better: string[]; worse: string[]; difference: number; interval: [number, number] };
  cases: CaseResult[];
}

/** These are the agent's own failures. Any other says nothing about it. */
const WRONG_ANSWERS = ["INVALID_OUTPUT", "MAX_TURNS", "MAX_TOOL_ERRORS"];

export async function evaluate<Case extends EvalCase>(evaluation: Evaluation<Case>): Promise<VariantReport[]> {
  const { node, variants, cases, concurrency, onProgress } = evaluation;
  const reports: VariantReport[] = [];
  let done = 0;
  for (const { name, definition, model } of variants) {
    const cut = alone(definition, node, model);
    const results = await mapAtOnce(cases, concurrency, async (one) => {
      const result = await resultOf(evaluation, cut, one);
      onProgress?.(++done, variants.length * cases.length);
      return result;
    });
    reports.push(reportOf(name, results, reports[0]?.cases));
  }
  return reports;
}

async function resultOf<Case extends EvalCase>(
  { node, scoring, stageFor }: Evaluation<Case>,
  definition: Definition,
  one: Case,
): Promise<CaseResult> {
  const began = performance.now();
  const answered = await runNode(stageFor(one), definition, node, one);
  const unscored = {
    name: one.name,
    expected: one.expected,
    ...answered,
    ms: Math.round(performance.now() - began),
    passed: false,
    marks: {},
    remarks: [],
  };
  if ("error" in answered) return unscored;
  try {
    const scored = await score(one, answered.output, scoring);
    return { ...unscored, ...scored, passed: Object.values(scored.marks).every(Boolean) };
  } catch (error) {
    if (!isStepwellError(error)) throw error;
    return { ...unscored, error: failureOf(error) };
  }
}

function reportOf(name: string, cases: CaseResult[], baseline: CaseResult[] | undefined): VariantReport {
  const passed = cases.filter((one) => one.passed).length;
  const marked = [...new Set(cases.flatMap(({ marks }) => Object.keys(marks)))].map((mark) => [
    mark,
    {
      passed: cases.filter(({ marks }) => marks[mark]).length,
      of: cases.filter(({ marks, error }) => error || mark in marks).length,
    },
  ]);
  return {
    ...{ name, passed, score: passed / cases.length, interval: interval(passed, cases.length) },
    errors: cases.filter(({ error }) => error && !WRONG_ANSWERS.includes(error.code)).length,
    marks: Object.fromEntries(marked),
    usage: cases.reduce((sum, { usage }) => addUsage(sum, usage), NO_USAGE),
    judging: cases.reduce((sum, { judging = NO_USAGE }) => addUsage(sum, judging), NO_USAGE),
    medianMs: cases.map(({ ms }) => ms).sort((a, b) => a - b)[Math.floor(cases.length / 2)] ?? 0,
    ...(baseline && { comparison: compared(baseline, cases) }),
    cases,
  };
}

/** Both ran the same cases, so only those on which they differ say anything. The interval is Bonett and Price's (2012). */
function compared(before: CaseResult[], after: CaseResult[]): NonNullable<VariantReport["comparison"]> {
  const turned = (to: boolean): string[] =>
    after.filter(({ passed }, at) => passed === to && before[at]?.passed !== to).map(({ name }) => name);
  const [better, worse] = [turned(true), turned(false)];
  const [up, down] = [(better.length + 1) / (after.length + 2), (worse.length + 1) / (after.length + 2)];
  const margin = 1.96 * Math.sqrt((up + down - (up - down) ** 2) / (after.length + 2));
  return {
    ...{ better, worse, difference: (better.length - worse.length) / after.length },
    interval: [Math.max(-1, up - down - margin), Math.min(1, up - down + margin)],
  };
}
