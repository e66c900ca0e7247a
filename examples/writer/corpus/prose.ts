/** Sentences and words of English and Chinese prose. */
import { stemmer } from "stemmer";
import { sentencesOf, termsOf } from "../../../client/index.ts";

/** A paragraph as a reader sees it. `id` says where it stands. */
export interface Passage {
  id: string;
  text: string;
}

const segmenter = new Intl.Segmenter("zh", { granularity: "word" });
const COMMON = new Set(
  `a about after again all also an and any are as at be because been before but by can could did do does each even every
  for from had has have he her here him his how i if in into is it its just ll m me more most much my no not now of on
  once one only or other our out over own re s she should so some still such t than that the their them then there these
  they this those through to too until up us ve very was we were what when where which while who why will with would you
  your 的 了 是 我 你 他 她 它 我们 你们 他们 在 和 也 就 都 不 有 这 那 一个 很 还 又 把 被 着 过 吗 呢 但 而 但是 因为 所以 这个 那个`.split(
    /\s+/,
  ),
);

export const FIRST_PERSON = /\b(?:I|[Ww]e|[Mm]y|me|[Oo]ur)\b|我/;

export function sentencesIn(text: string): string[] {
  return sentencesOf({ type: "paragraph", text });
}

/** In words, or in characters for Chinese. */
export function lengthOf(text: string): number {
  return termsOf(text).length;
}

/** The words that carry meaning, in lower case. */
export function wordsOf(text: string): string[] {
  return (text.normalize("NFKC").match(/\p{sc=Han}{1,200}|\P{sc=Han}+/gu) ?? [])
    .flatMap((run) =>
      /\p{sc=Han}/u.test(run) ? Array.from(segmenter.segment(run), ({ segment }) => segment) : termsOf(run),
    )
    .filter((word) => !COMMON.has(word));
}

export function stemsOf(text: string): Set<string> {
  return new Set(wordsOf(text).map(stemmer));
}

export function hasPhrase(text: string, phrase: string): boolean {
  return ` ${termsOf(text).join(" ")} `.includes(` ${termsOf(phrase).join(" ")} `);
}

export function shortened(text: string, chars: number = 120): string {
  const all = [...text];
  return all.length <= chars ? text : `${all.slice(0, chars - 1).join("")}…`;
}
