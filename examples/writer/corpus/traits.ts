/** The statistics of a style. A profile and a draft are measured in the same way. */
import { FIRST_PERSON, hasPhrase, lengthOf, type Passage, sentencesIn, shortened, wordsOf } from "./prose.ts";

export interface Measured<Value> {
  value: Value;
  /** What was counted. */
  basis: string;
  samples: Passage[];
}

const STOCK_PHRASES = [
  ...["delve into", "game-changer", "in today's fast-paced world", "it is worth noting", "in conclusion", "tapestry"],
  ...["a testament to", "unlock the power", "at the end of the day", "seamless", "leverage", "elevate your"],
  ...["众所周知", "综上所述", "总而言之", "值得注意的是", "赋能", "在当今", "不可或缺", "毋庸置疑"],
];
const SAMPLES = 2;
const FAVOURITES = 12;

/** The traits that are a share of sentences. */
export const MARKS = { firstPerson: FIRST_PERSON, questions: /[?？]["”’)]*$/, exclamations: /[!！]["”’)]*$/ };

const rounded = (value: number): number => Math.round(value * 100) / 100;
const meanOf = (values: number[]): number => values.reduce((sum, value) => sum + value, 0) / (values.length || 1);
const quoted = (passages: Passage[]): Passage[] =>
  passages.slice(0, SAMPLES).map(({ id, text }) => ({ id, text: shortened(text, 200) }));

function typical(passages: Passage[], size: (text: string) => number, unit: string): Measured<number> {
  const sized = passages.map((passage) => ({ ...passage, size: size(passage.text) }));
  const mean = meanOf(sized.map((one) => one.size));
  return {
    value: rounded(mean),
    basis: `the mean of ${passages.length} ${unit}`,
    samples: quoted(sized.sort((a, b) => Math.abs(a.size - mean) - Math.abs(b.size - mean))),
  };
}

function variation(sentences: Passage[]): Measured<number> {
  const sized = sentences.map((one) => ({ ...one, size: lengthOf(one.text) })).sort((a, b) => a.size - b.size);
  const mean = meanOf(sized.map(({ size }) => size));
  return {
    value: rounded(Math.sqrt(meanOf(sized.map(({ size }) => (size - mean) ** 2))) / (mean || 1)),
    basis: `the standard deviation of ${sentences.length} sentence lengths, over their mean`,
    samples: quoted([...sized.slice(0, 1), ...sized.slice(-1)]),
  };
}

function share(sentences: Passage[], mark: RegExp): Measured<number> {
  const marked = sentences.filter(({ text }) => mark.test(text));
  const basis = `${marked.length} of ${sentences.length} sentences`;
  return { value: rounded(marked.length / (sentences.length || 1)), basis, samples: quoted(marked) };
}

function favourites(sentences: Passage[]): Measured<string[]> {
  const counts = new Map<string, number>();
  for (const word of sentences.flatMap(({ text }) => wordsOf(text))) counts.set(word, (counts.get(word) ?? 0) + 1);
  const top = [...counts]
    .filter(([word, count]) => count > 1 && word.length > 1 && !/^\d/.test(word))
    .sort(([one, a], [other, b]) => b - a || (one < other ? -1 : 1))
    .slice(0, FAVOURITES);
  const value = top.map(([word]) => word);
  return {
    value,
    basis: top.map(([word, count]) => `${word} ${count}`).join(", ") || "no word recurs",
    samples: quoted(sentences.filter(({ text }) => wordsOf(text).includes(value[0] ?? ""))),
  };
}

function avoided(paragraphs: Passage[]): Measured<string[]> {
  const all = paragraphs.map(({ text }) => text).join("\n");
  const value = STOCK_PHRASES.filter((phrase) => !hasPhrase(all, phrase));
  const basis = `${value.length} of ${STOCK_PHRASES.length} stock phrases occur in none of ${paragraphs.length} paragraphs`;
  return { value, basis, samples: [] };
}

type NumberTrait = "sentenceLength" | "sentenceVariation" | "paragraphLength";
export const SHARE_TRAITS = ["firstPerson", "questions", "exclamations"] as const;
export const LIST_TRAITS = ["favouriteWords", "avoidedPhrases"] as const;

export type Traits = Record<NumberTrait | (typeof SHARE_TRAITS)[number], Measured<number>> &
  Record<(typeof LIST_TRAITS)[number], Measured<string[]>>;

export function sentencesAcross(paragraphs: Passage[]): Passage[] {
  return paragraphs.flatMap(({ id, text }) => sentencesIn(text).map((sentence) => ({ id, text: sentence })));
}

export function measure(paragraphs: Passage[]): Traits {
  const sentences = sentencesAcross(paragraphs);
  return {
    sentenceLength: typical(sentences, lengthOf, "sentences, in words or Chinese characters"),
    sentenceVariation: variation(sentences),
    paragraphLength: typical(paragraphs, (text) => sentencesIn(text).length, "paragraphs, in sentences"),
    firstPerson: share(sentences, MARKS.firstPerson),
    questions: share(sentences, MARKS.questions),
    exclamations: share(sentences, MARKS.exclamations),
    favouriteWords: favourites(sentences),
    avoidedPhrases: avoided(paragraphs),
  };
}
