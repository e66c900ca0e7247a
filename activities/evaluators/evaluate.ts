/** Runs every gate on a version. Only the configuration says which gates there are, so no definition can skip one. */

import { z } from "zod";
import type { DocumentSettings, Draft, Gate, GateContext } from "../../infra/config/documents.ts";
import { type Finding, type Report, SEVERITIES } from "../../workflows/contract/documents.ts";
import { hasCode, messageOf } from "../../workflows/contract/errors.ts";
import { parseWith, problemsText } from "../../workflows/contract/problems.ts";
import { excerpt } from "../../workflows/contract/text.ts";
import { durationMs } from "../../workflows/definition/time/duration.ts";
import { LONGEST_TIMER_MS } from "../runtime.ts";
import { bannedPhrases } from "./banned-phrases.ts";
import { grounding } from "./grounding.ts";
import { personalData } from "./personal-data/gate.ts";
import { privateKnowledge } from "./private-knowledge.ts";
import { repetition } from "./repetition.ts";

const FINDINGS_PER_GATE = 50;
const MESSAGE_CHARS = 500;

const verdictSchema = z.object({
  score: z.number().min(0).max(1).optional(),
  findings: z.array(
    z.object({
      that: z.string(),
      message: z.string(),
      block: z.string().nullish(),
      severity: z.enum(SEVERITIES).optional(),
    }),
  ),
});

type Surroundings = Omit<GateContext, "signal">;
type Outcome = { name: string; score: number; findings: Finding[] };

function gatesOf(settings: DocumentSettings): Gate[] {
  return [
    personalData(settings.personalData),
    privateKnowledge(settings.privateKnowledge),
    settings.bannedPhrases && bannedPhrases(settings.bannedPhrases),
    settings.repetition && repetition(settings.repetition),
    settings.grounding && grounding(settings.grounding),
    ...settings.gates,
  ].filter((gate) => gate !== undefined);
}

async function verdictOf(
  gate: Gate,
  draft: Draft,
  around: Surroundings,
  ms: number,
): Promise<z.infer<typeof verdictSchema>> {
  const controller = new AbortController();
  const { signal } = controller;
  const timer = setTimeout(
    () => controller.abort(new Error(`it took longer than ${ms / 1000} s`)),
    Math.min(ms, LONGEST_TIMER_MS),
  );
  try {
    const late = new Promise<never>((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
    // A copy, so that no gate can change what the others check or what is exported.
    const result = parseWith(
      verdictSchema,
      await Promise.race([late, gate.run(structuredClone(draft), { ...around, signal })]),
    );
    if ("problems" in result) throw new Error(problemsText(result.problems, "its verdict"));
    return result.value;
  } catch (error) {
    if (hasCode(error, "UNAVAILABLE")) throw error;
    return {
      findings: [{ that: "the gate runs", message: `The gate failed: ${messageOf(error)}`, severity: "block" }],
    };
  } finally {
    clearTimeout(timer);
  }
}

async function outcomeOf(gate: Gate, draft: Draft, around: Surroundings, ms: number): Promise<Outcome> {
  const verdict = await verdictOf(gate, draft, around, ms);
  const findings = verdict.findings.map(({ that, message, block = null, severity = gate.severity ?? "block" }) => ({
    ...{ that: excerpt(that, MESSAGE_CHARS), message: excerpt(message, MESSAGE_CHARS) },
    ...{ gate: gate.name, severity, block },
  }));
  // The cut must never drop the finding that blocks.
  findings.sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
  const { score = findings.length > 0 ? 0 : 1 } = verdict;
  return { name: gate.name, score, findings: findings.slice(0, FINDINGS_PER_GATE) };
}

export async function evaluate(draft: Draft, settings: DocumentSettings, around: Surroundings): Promise<Report> {
  const outcomes: Outcome[] = [];
  for (const gate of gatesOf(settings))
    outcomes.push(await outcomeOf(gate, draft, around, durationMs(settings.gateTimeout)));
  const rounded = (score: number): number => Math.round(score * 1000) / 1000;
  const findings = outcomes.flatMap((outcome) => outcome.findings);
  return {
    ...{ document: draft.id, version: draft.version, hash: draft.hash },
    score: rounded(outcomes.reduce((sum, { score }) => sum + score, 0) / outcomes.length),
    scores: Object.fromEntries(outcomes.map(({ name, score }) => [name, rounded(score)])),
    blocked: findings.some(({ severity }) => severity === "block"),
    findings,
  };
}
