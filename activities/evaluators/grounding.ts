import type { DocumentSettings, Gate } from "../../infra/config/documents.ts";
import { excerpt } from "../../workflows/contract/text.ts";
import { normal, sentencesOf, termsOf } from "../logic/documents/wording.ts";

const APPEAL =
  /\b(according to|(study|studies|research|surveys?|data|statistics|reports?) (shows?|showed|found|finds?|suggests?|proves?)|experts (say|agree))\b|(研究|调查|数据|统计|报告)(表明|显示|发现|证明|指出)|据(统计|报道|调查)|专家(认为|指出|表示)/i;
/** The share of a claim's terms that its source must have. */
const SHARED_FROM = { figure: 0.25, appeal: 0.6 };

/** A lone digit is mostly a step or a count of what follows, unless it is a share, a multiple or a price. */
function figuresIn(text: string): string[] {
  const plain = normal(text).replace(/(?<=\d),(?=\d{3})/g, "");
  return (
    plain.match(
      /(?<![A-Za-z\d.])(?:\d+\.\d+|\d{2,}|\d(?= ?(?:%|倍|万|亿|percent|times|million|billion))|(?<=[$€£¥])\d)/g,
    ) ?? []
  );
}

/**
 * A claim is a sentence with a figure or an appeal to authority. One source must have all of its figures, and enough of
 * its words. The score is the share of claims that have a source.
 */
export function grounding({ severity }: NonNullable<DocumentSettings["grounding"]>): Gate {
  return {
    name: "grounding",
    severity,
    run({ blocks, sources }) {
      const known = sources.map(({ text }) => ({ figures: new Set(figuresIn(text)), terms: new Set(termsOf(text)) }));
      const claims = blocks
        .filter(({ type }) => ["heading", "paragraph", "list", "blockquote", "table"].includes(type))
        .flatMap((block) =>
          sentencesOf({ ...block, text: block.text.replace(/https?:\/\/\S+/g, "") }).map((text) => ({
            ...{ block: block.id, text },
            figures: figuresIn(text),
          })),
        )
        .filter(({ text, figures }) => figures.length > 0 || APPEAL.test(text));
      const unsourced = claims.filter(({ text, figures }) => {
        const terms = termsOf(text);
        const least = terms.length * (figures.length > 0 ? SHARED_FROM.figure : SHARED_FROM.appeal);
        return !known.some(
          (source) =>
            figures.every((figure) => source.figures.has(figure)) &&
            terms.filter((term) => source.terms.has(term)).length >= least,
        );
      });
      return {
        score: 1 - unsourced.length / (claims.length || 1),
        findings: unsourced.map(({ block, text }) => ({
          that: "every claim has a source",
          message: `No source says "${excerpt(text, 120)}". Remove the claim, or add its source.`,
          block,
        })),
      };
    },
  };
}
