/**
 * Checks a model's answer: that it is complete, fits the `output` schema, passes each `check`, and reaches
 * `minConfidence`. No model judges another. Asking again and `fallback` are left to the workflow.
 */

import { hasCode } from "../../../workflows/contract/errors.ts";
import type { Json, JsonObject } from "../../../workflows/contract/json.ts";
import { checksOf } from "../../../workflows/definition/common/tools-and-checks.ts";
import { holds } from "../../../workflows/definition/expressions/expression.ts";
import type { NodeOf } from "../../../workflows/definition/schema.ts";
import { unfenced } from "../prompt/fence.ts";
import type { ChatReply } from "./chat.ts";
import { readAnswer } from "./read-json.ts";

export type Verdict = { output: Json } | { problem: string };
type Demands = Pick<NodeOf<"agent">, "output" | "check" | "minConfidence" | "prompt" | "system">;

/** Why nothing in a reply can be used, its tool calls included. */
export function incompleteness({ mistake, finishReason }: ChatReply): string | undefined {
  if (mistake !== undefined) return `The answer cannot be used: ${mistake}`;
  if (finishReason === "length") return "The answer was cut off at the token limit. Give a shorter one.";
  return ["stop", "tool_calls"].includes(finishReason)
    ? undefined
    : `The answer did not end normally: ${finishReason}.`;
}

export function checkAnswer(reply: ChatReply, demands: Demands, scope: JsonObject, nestingLevels: number): Verdict {
  const incomplete = incompleteness(reply) ?? (reply.text.trim() === "" ? "The answer was empty." : undefined);
  if (incomplete) return { problem: incomplete };
  const read = demands.output ? readAnswer(reply.text, demands.output, nestingLevels) : readText(reply.text, demands);
  if ("problem" in read) return read;

  const failed = failedChecks(demands, { ...scope, output: read.output });
  if (failed.length > 0) return { problem: `The answer fails a check. ${failed.join(" ")}` };

  const { confidence = 1 } = reply;
  if (confidence >= (demands.minConfidence ?? 0)) return read;
  return {
    problem: `The answer's confidence is ${confidence.toFixed(2)}, and must reach ${demands.minConfidence}. Think again.`,
  };
}

function readText(text: string, { prompt, system = "" }: Demands): Verdict {
  // An author who asks for XML may well mean a `<data>` element.
  const output = (/<data|xml/i.test(prompt + system) ? text : unfenced(text)) ?? "";
  // Some chat templates leave a line break in front of every answer.
  return output.trim()
    ? { output: output.replace(/^\s*\n/, "") }
    : { problem: "The answer is in data tags. Give it directly, without them." };
}

/** The message of each `check` that does not hold. */
export function failedChecks(demands: Pick<Demands, "check">, scope: JsonObject): string[] {
  return checksOf(demands).flatMap(({ that, message }) => {
    try {
      return holds(that, scope) ? [] : (message ?? `This must hold: ${that}`);
    } catch (error) {
      if (!hasCode(error, "EXPRESSION_FAILED")) throw error;
      return [message, error.message].filter(Boolean).join(" ");
    }
  });
}
