/** Every image and embed has come through its tool and still has its credit, and nothing else loads or runs. */
import type { MarkedToken } from "marked";
import { type Block, type DocumentReading, defineGate, type Verdict } from "../../../client/index.ts";
import { readIfThere } from "../corpus/library.ts";
import { mediumOf, recordOf, tokensByBlock } from "../media/blocks.ts";
import { svgOf } from "../media/diagrams.ts";

async function faultOf(block: Block, tokens: MarkedToken[], documents: DocumentReading): Promise<string | undefined> {
  const medium = mediumOf(block);
  if (medium?.kind === "diagram")
    return svgOf(medium.source).then(
      () => undefined,
      (error: Error) => error.message,
    );
  if (medium && !(await readIfThere(documents, recordOf(medium))))
    return "This image or embed has lost its credit, or was not added by its tool. Restore or remove it.";
  if (tokens.filter(({ type }) => type === "image").length > (medium?.kind === "image" ? 1 : 0))
    return "This image has no checked licence and credit. Remove it.";
  if (tokens.some((token) => token.type === "link" && token.title === "embed") && !medium)
    return "This embed has lost its credit. Restore or remove it.";
  if (tokens.some(({ type }) => type === "html")) return "It has raw HTML. Write it as Markdown.";
  if (
    tokens.some((token) => token.type === "link" && !/^(https?:\/\/|mailto:|[/#.]|[\w-]+(?:[/.#]|$))/i.test(token.href))
  )
    return "A link must lead to a web page or a mail address.";
  return undefined;
}

export const media = defineGate({
  name: "media",
  async run({ blocks }, { documents }) {
    const findings: Verdict["findings"] = [];
    const tokens = tokensByBlock(blocks);
    for (const block of blocks) {
      const message = await faultOf(block, tokens.get(block.id) ?? [], documents);
      if (message) findings.push({ that: "media are licensed and credited", message, block: block.id });
    }
    return { findings };
  },
});
