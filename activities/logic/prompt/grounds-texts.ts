/** How a prompt shows reviewed cases and a library's passages. Both come from outside, so both are fenced. */
import type { Json } from "../../../workflows/contract/json.ts";
import { excerpt } from "../../../workflows/contract/text.ts";
import type { Question } from "../../../workflows/definition/question.ts";
import { fence, harmless, harmlessJson } from "./fence.ts";

export type GroundsTexts = { examples: string; passages: string };

const EXAMPLE_CHARS = { text: 1000, answer: 4000 };
const EXAMPLES_RULE =
  "Those are similar earlier cases, the most similar first, each with the answer that a person has confirmed. Answer as they do where the case is the same in kind.";

export function groundsTexts(
  examples: { text: string; label: Json }[],
  passages: { citation: string; document: string; heading: string; text: string }[],
  { retrieve }: Question,
): GroundsTexts {
  const shown = examples.map(
    ({ text, label }) =>
      `Case: ${harmlessJson(excerpt(text, EXAMPLE_CHARS.text))}\nAnswer: ${excerpt(harmlessJson(label), EXAMPLE_CHARS.answer)}`,
  );
  const quoted = passages.map(({ citation, document, heading, text }) =>
    harmless(`[${citation}] ${[document, heading].filter(Boolean).join(" > ")}\n${text}\n`),
  );
  const rule = passages[0]
    ? `Go by those passages. Where your answer has free text, cite each passage that it rests on by its mark, as in [${passages[0].citation}].`
    : "No passage of the library fits this case. Do not make up what it says.";
  return {
    examples: shown.length > 0 ? `${fence("EXAMPLES", shown)}\n${EXAMPLES_RULE}` : "",
    passages: retrieve ? `${fence("PASSAGES", quoted)}\n${rule}`.trim() : "",
  };
}
