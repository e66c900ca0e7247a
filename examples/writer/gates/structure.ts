import { defineGate, type Verdict } from "../../../client/index.ts";
import { profileOf } from "../corpus/profile.ts";
import { sentencesIn } from "../corpus/prose.ts";
import { levelOf } from "../editions/title.ts";
import { paragraphsOf } from "./style.ts";

const LEAST_PARAGRAPHS = 3;
/** A paragraph may be this many times as long as the author's usual one. */
const PARAGRAPH_FACTOR = 3;

export const structure = defineGate({
  name: "structure",
  severity: "warn",
  async run(draft, { documents }) {
    const findings: Verdict["findings"] = [];
    const fault = (block: string | undefined, message: string): void => {
      findings.push({ that: "it is built like an article", message, block });
    };
    const blocks = draft.blocks.filter(({ type }) => type !== "frontMatter");
    const paragraphs = paragraphsOf(draft);
    if (!blocks[0] || levelOf(blocks[0]) !== 1) fault(blocks[0]?.id, "Begin with a title, as a # heading.");
    let above = 1;
    for (const [at, block] of blocks.entries()) {
      const level = levelOf(block);
      if (level === undefined) continue;
      const next = blocks[at + 1];
      if (level === 1 && at > 0) fault(block.id, "Only the title is a # heading.");
      if (level > above + 1) fault(block.id, "This heading skips a level.");
      if (!next || (levelOf(next) ?? 7) <= level) fault(block.id, "This heading has no text under it.");
      above = level;
    }
    if (paragraphs.length < LEAST_PARAGRAPHS) fault(blocks.at(-1)?.id, "It needs an opening, a middle and an ending.");
    const usual = (await profileOf(documents))?.paragraphLength.value ?? Number.POSITIVE_INFINITY;
    for (const { id, text } of paragraphs)
      if (sentencesIn(text).length > PARAGRAPH_FACTOR * usual)
        fault(id, `Split this paragraph: the author's have ${usual} sentences on average.`);
    return { score: Math.max(0, 1 - findings.length / 4), findings };
  },
});
