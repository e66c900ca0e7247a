/** What kind of statement a sentence is, by its wording. Import and the authenticity gate go by the same rules. */
import { FIRST_PERSON } from "./prose.ts";

const PAST =
  "(?:(?!\\w*eed\\b)\\w{2,}ed|was|were|had|did|didn't|went|made|took|got|gave|came|saw|met|ran|left|lost|found|spent|" +
  "bought|brought|built|kept|told|taught|wrote|won|ate|sat|stood|slept|woke|drove|flew|grew|began|broke|burnt|fell|" +
  "felt|forgot|heard|held|knew|learnt|paid|quit|sent|sold|threw|thought|said|fed|became|chose|been|seen|done|gone)\\b";
const ADVERBS = "(?:(?:\\w+ly|once|never|first|then|still|also|just|even|later|almost|always|often|both|all) )*";
const EXPERIENCE = [
  new RegExp(`\\b(?:I|we)(?:'ve|'d| have)? ${ADVERBS}(?:${PAST}|remember\\b|recall\\b)`, "i"),
  new RegExp(`\\b(?:my|our) (?:(?!(?:is|are|be)\\b)[\\w'-]+ ){1,3}${PAST}`, "i"),
  new RegExp(`\\b${PAST} (?:me|us)\\b`, "i"),
  /我[^，。！？]{0,12}(?:曾|记得|亲[自眼身手]|[去做见用试写住干待学吃看到]过)/,
  /我们?(?![想觉认相建希])[^，。！？为除]{1,14}了(?![解。！？]|$)/,
];
const PAST_TIME =
  /\b(?:last (?:night|week|month|year|spring|summer|autumn|fall|winter)|(?:days?|weeks?|months?|years?) ago|yesterday|back in)\b|那年|那天|去年|前年|上周|上个月|昨天|当时|小时候|有一次|年前/i;
const OPINION =
  /\b(?:I (?:do not |don't |still )?(?:think|believe|prefer|doubt)|in my (?:view|opinion)|to my mind)\b|我(?:一直|始终|不)?(?:认为|觉得|相信|主张)|在我看来/i;

function plainOf(sentence: string): string {
  return sentence.replaceAll("’", "'").replace(/\s+/g, " ");
}

/** It tells of something that happened to the writer. */
export function isExperience(sentence: string): boolean {
  const plain = plainOf(sentence);
  return EXPERIENCE.some((form) => form.test(plain)) || (FIRST_PERSON.test(plain) && PAST_TIME.test(plain));
}

export function isOpinion(sentence: string): boolean {
  return OPINION.test(plainOf(sentence));
}
