/** Blocks an experience that the author has not told. */
import { defineGate, sentencesOf } from "../../../client/index.ts";
import { memoriesOf } from "../corpus/memories.ts";
import { shortened, stemsOf } from "../corpus/prose.ts";
import { isExperience } from "../corpus/statements.ts";
import { mediumOf } from "../media/blocks.ts";

/** The share of a sentence's words that its source must have. */
const SHARED_FROM = 0.6;
/** Figures, and capitalised words inside a sentence. A retelling may change the wording, but not these. */
const PARTICULARS =
  /\d+|(?<=[\p{L},]\s)\p{Lu}\p{Ll}+|\b(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twenty|thirty|forty|fifty|hundred|thousand)\b/gu;
const COUNTS = /[二两三四五六七八九十百千万]+(?=[年月天次个位家岁块元])/g;

function isToldBy(sentence: string, isHeading: boolean, source: { text: string; stems: Set<string> }): boolean {
  const stems = [...stemsOf(sentence)];
  const particulars = (isHeading ? sentence.toLowerCase() : sentence).match(PARTICULARS) ?? [];
  return (
    stems.filter((stem) => source.stems.has(stem)).length >= SHARED_FROM * stems.length &&
    [...stemsOf(particulars.join(" "))].every((stem) => source.stems.has(stem)) &&
    (sentence.match(COUNTS) ?? []).every((count) => source.text.includes(count))
  );
}

export const authenticity = defineGate({
  name: "authenticity",
  async run({ blocks, sources }, { knowledge }) {
    const memories = (await memoriesOf(knowledge, "public")).filter(({ kind }) => kind === "experience");
    const told = [...memories, ...sources.filter(({ id }) => id === "brief")].map(({ text }) => ({
      text,
      stems: stemsOf(text),
    }));
    const claims = blocks
      .filter(({ type }) => type !== "code")
      .flatMap((block) => {
        // A credit is somebody else's wording.
        const medium = mediumOf(block);
        const text = medium ? (medium.kind === "image" ? medium.alt : "") : block.text;
        return sentencesOf({ ...block, text }).map((sentence) => ({ block, sentence }));
      })
      .filter(({ sentence }) => isExperience(sentence));
    const findings = claims
      .filter(({ block, sentence }) => !told.some((source) => isToldBy(sentence, block.type === "heading", source)))
      .map(({ block, sentence }) => ({
        that: "every experience has a source",
        message: `The author has not told of "${shortened(sentence)}". Remove it, unless the author adds it as a memory.`,
        block: block.id,
      }));
    return { score: 1 - findings.length / (claims.length || 1), findings };
  },
});
