/** Whether an answer passes a case: by its fields, by a condition, or in a model's judgement. */
import { failedChecks } from "../../../activities/logic/answers/answer.ts";
import type { ChatReply, ChatRequest } from "../../../activities/logic/answers/chat.ts";
import { readAnswer } from "../../../activities/logic/answers/read-json.ts";
import { FENCE_RULE, fence, harmlessJson } from "../../../activities/logic/prompt/fence.ts";
import { StepwellError } from "../../../workflows/contract/errors.ts";
import type { Usage } from "../../../workflows/contract/instance.ts";
import { isEqual, isObject, type Json, type JsonObject, valueAt } from "../../../workflows/contract/json.ts";
import type { EvalCase } from "./run-node.ts";

export interface Scoring {
  /** Paths such as `address.city`. Default: every field of the expected answer, unless something else scores it. */
  fields?: string[] | undefined;
  check?: string | undefined;
  judge?: { model: string; rubric: string | undefined; chat(request: ChatRequest): Promise<ChatReply> } | undefined;
}

export interface Scored {
  /** By field, `check` or `judge`, whether it has passed. */
  marks: Record<string, boolean>;
  /** Why a condition or the judge has failed it. */
  remarks: string[];
  judging?: Usage;
}

const WHOLE = "output";
const DEFAULT_RUBRIC = "The answer agrees with the expected one in substance. Wording does not matter.";
const VERDICT: JsonObject = {
  type: "object",
  required: ["reason", "passes"],
  additionalProperties: false,
  properties: { reason: { type: "string" }, passes: { type: "boolean" } },
};

export function fieldsToScore({ expected, check }: EvalCase, scoring: Scoring): string[] {
  if (expected === undefined) return [];
  if (scoring.fields) return scoring.fields;
  if (scoring.judge || scoring.check !== undefined) return [];
  return isObject(expected) ? Object.keys(expected) : check === undefined ? [WHOLE] : [];
}

export async function score(one: EvalCase, output: Json, scoring: Scoring): Promise<Scored> {
  const { input = null, vars = {}, nodes = {}, expected = null } = one;
  const valueIn = (whole: Json, field: string): Json => {
    const value =
      isObject(whole) && Object.hasOwn(whole, field)
        ? whole[field]
        : field === WHOLE
          ? whole
          : valueAt(whole, field.split("."));
    return typeof value === "string" ? value.trim() : (value ?? null);
  };
  const marks = Object.fromEntries(
    fieldsToScore(one, scoring).map((field) => [field, isEqual(valueIn(output, field), valueIn(expected, field))]),
  );
  const check = [scoring.check, one.check].filter((condition) => condition !== undefined);
  const remarks = failedChecks({ check }, { input, vars, nodes, expected, output });
  if (check.length > 0) marks.check = remarks.length === 0;
  if (!scoring.judge) return { marks, remarks };
  const { passes, reason, usage } = await judged(one, output, scoring.judge);
  return { marks: { ...marks, judge: passes }, remarks: passes ? remarks : [...remarks, reason], judging: usage };
}

async function judged(
  { input, expected }: EvalCase,
  output: Json,
  { model, rubric = DEFAULT_RUBRIC, chat }: NonNullable<Scoring["judge"]>,
): Promise<{ passes: boolean; reason: string; usage: Usage }> {
  const shown = Object.entries({ INPUT: input, EXPECTED: expected, ANSWER: output }).flatMap(([name, value]) =>
    value === undefined ? [] : fence(name, [harmlessJson(value)]),
  );
  const task = `Is this true of ANSWER? ${rubric}\n\nGive your reason in one sentence, and then whether it passes. Answer with JSON alone, valid against this JSON Schema:\n${JSON.stringify(VERDICT)}`;
  const messages = [
    { role: "system", content: `You grade answers strictly. ${FENCE_RULE}` },
    { role: "user", content: [...shown, task].join("\n\n") },
  ] satisfies ChatRequest["messages"];
  const { text, usage } = await chat({ model, messages, output: VERDICT });
  const read = readAnswer(text, VERDICT, 10);
  if ("problem" in read) throw new StepwellError("MODEL_FAILED", `The judge gave no verdict: ${read.problem}`);
  return { passes: valueAt(read.output, ["passes"]) === true, reason: String(valueAt(read.output, ["reason"])), usage };
}
