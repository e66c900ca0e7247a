/** How text becomes the words that a search compares. Stored words go stale if this changes. */
import { stemmer } from "stemmer";
import type { Json } from "../../../workflows/contract/json.ts";

const WORD_CHARS = 40;
const QUERY_CHARS = 2000;

/** Scripts that put no space between words. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;
const HAN = /^\p{sc=Han}+$/u;
const segmenter = new Intl.Segmenter("zh", { granularity: "word" });

/** Sharing only one of these with a query does not make an entry relevant. */
const FILLERS = new Set(
  `a an and are as at be been but by can could did do does for from had has have how i if in is it its me my of on or our s
   should so t than that the their them then there these they this to us was we were what when where which who why will
   with would you your 的 了 是 在 和 与 我 你 他 她 它 我们 我的 这 那 吗 呢 吧 啊 请 也 都 就 把 被`.split(/\s+/),
);

/** English endings that the stemmer takes off or respells. */
const ENDINGS = "ing ed ies y ly er al ive ment ation ion ness ity ance ence able ible ous ful ize ism ant ent".split(
  " ",
);

/** The stretches of letters and digits, without case or accents. */
export function runsOf(text: string): string[] {
  const plain = text
    .normalize("NFKD")
    .replace(/(?<=\p{sc=Latin})\p{M}+/gu, "")
    .normalize("NFC")
    .toLowerCase();
  return plain.match(/[\p{L}\p{N}\p{M}]+/gu) ?? [];
}

function wordsOf(run: string): string[] {
  return UNSPACED.test(run) ? Array.from(segmenter.segment(run), ({ segment }) => segment) : [run];
}

/** A single character stands for itself. */
function pairsOf(han: string): string[] {
  const chars = [...han];
  return chars.length === 1 ? chars : chars.slice(1).map((char, at) => chars[at] + char);
}

/** Each word once, without its English ending. */
function stems(words: string[]): string[] {
  const stem = (word: string): string => (/^[a-z]+$/.test(word) ? stemmer(word) : word);
  return [
    ...new Set(words.map((word) => (word.length > WORD_CHARS ? [...word].slice(0, WORD_CHARS).join("") : stem(word)))),
  ];
}

/** Turns `orderNumber` into two words, as a sentence would have them. */
export function splitCamelCase(text: string): string {
  return text.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2");
}

/** The strings in a value, at any depth, without the keys. */
export function stringsIn(value: Json): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

/** What an entry says, without the punctuation of JSON. */
export function textOf({ key, value }: { key: string; value: Json }): string {
  const flat = (part: Json): string => {
    if (typeof part !== "object" || part === null) return String(part);
    if (Array.isArray(part)) return part.map(flat).join(", ");
    return Object.entries(part)
      .map(([name, field]) => `${name}: ${flat(field)}`)
      .join(", ");
  };
  return `${key}\n${flat(value)}`;
}

/**
 * Where Chinese splits depends on what surrounds it: 工作日 is one word, but 三个工作日内 has 工作 and 日内. So an entry
 * keeps every character and every pair, and only queries are split into words.
 */
export function entryWords(entry: { key: string; value: Json }): string[] {
  const runs = runsOf(textOf(entry));
  const han = runs.flatMap((run) => run.match(/\p{sc=Han}+/gu) ?? []).flatMap((part) => [...part, ...pairsOf(part)]);
  return stems([...runs.flatMap((run) => (HAN.test(run) ? [] : wordsOf(run))), ...han]);
}

/** Only the start of a long query counts, unless `isWhole` is set. */
export function queryWords(query: string, isWhole: boolean = false): string[] {
  return stems(tellingWords(query, isWhole));
}

/** A query's words with their endings. Fillers count only in a query that has nothing else, such as "IT". */
export function tellingWords(query: string, isWhole: boolean = false): string[] {
  const words = [...new Set(runsOf(isWhole ? query : query.slice(0, QUERY_CHARS)))].flatMap(wordsOf);
  const telling = words.filter((word) => !FILLERS.has(word));
  return (telling.length > 0 ? telling : words).flatMap((word) => (HAN.test(word) ? pairsOf(word) : word));
}

/** The stored forms of the words that `start` may be the beginning of: "shippi" gives "ship", for "shipping". */
export function stemsBegunBy(start: string): string[] {
  const completed = ENDINGS.flatMap((ending) =>
    [...ending].flatMap((_, typed) => (start.endsWith(ending.slice(0, typed)) ? start + ending.slice(typed) : [])),
  );
  return stems([start, ...(/^[a-z]+$/.test(start) ? completed : [])]);
}
