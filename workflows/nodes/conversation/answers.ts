/**
 * Reads the answer to a question that asks for a yes. Code does this, so nothing that a model writes can approve
 * anything. A message is a yes only if every word of it is known to mean yes or to mean nothing.
 */
import type { Json } from "../../contract/json.ts";

/**
 * `unclear` is worth asking about: "maybe", "yes?", "yes no". `other` says something of its own, and so does
 * `yesAndMore`, which begins with a yes and sets no condition: "yes, and now a poem".
 */
export type Reading = "yes" | "no" | "cancel" | "unclear" | "yesAndMore" | "other";

type Kind = "yes" | "no" | "cancel" | "hedge" | "filler";

/** A longer message is no plain answer, and is not searched. */
const LONGEST_ANSWER = 300;
const IT = "(?:it|that|this|them|everything|all(?: of (?:it|that))?)";
const DROP = "(?:cancel|forget|drop|scrap|discard)";
const GOOD = "(?:right|correct|fine|good|great|ok|okay|perfect)";

/** The first that fits is taken, so a longer phrase stands before one that it begins with. */
const PHRASES: [Kind, string, string][] = [
  [
    "hedge",
    "maybe|perhaps|probably|possibly|not sure|no idea|i'?m not sure|i don'?t know|i (?:guess|think|suppose)(?: so)?|whatever|h+m+|u+[hm]+|what|huh|wait|yeah right",
    "也许|可能|大概|或许|应该|随便|再说|不知道|不确定|不清楚|等等|等一下|吗|么|呢",
  ],
  [
    "yes",
    "no problem|no worries|no objections?|no changes(?: needed)?",
    "[没沒]有?(?:问题|問題)|[没沒][错錯]|没意见|不错",
  ],
  [
    "no",
    `(?:i )?(?:don'?t|do not)(?: want to)? (?:${DROP}|stop|abort)(?: ${IT})?`,
    "先?(?:不要|不用|不想|不|别)(?:取消|作废|放弃)",
  ],
  [
    "cancel",
    `${DROP}(?: about)?(?: ${IT}| the entry| this entry)?|never ?mind|stop|abort|i(?:'ve| have)? changed my mind`,
    "取消|算了|不要了|不用了|不办了|作废|放弃",
  ],
  [
    "no",
    `(?:i )?(?:don'?t|do not)(?: (?:do ${IT}|confirm|agree|proceed|go ahead|want ${IT}))?|(?:absolutely|definitely|certainly|of course) not|not (?:${GOOD}|now|yet|quite)|no|nope|nah|n|reject|wrong|incorrect`,
    "不是|不对|不要|不用|不行|不好|不可以|不同意|不确认|先不|错了|否|不",
  ],
  [
    "yes",
    [
      "y|yes|yeah|yep|yup|yea|ok|okay|sure(?: thing)?|alright|all right|absolutely|definitely|certainly|of course|exactly|indeed",
      `(?:i (?:do |hereby )?)?(?:confirm|approve|agree|accept)(?: ${IT})?|confirmed|approved|agreed|i do|i(?:'m| am) sure`,
      `(?:(?:you (?:can|may)|i(?:'d| would) like to|i want to|let'?s) )?(?:go ahead|proceed|continue|go on|carry on|go for it|do (?:it|that|so))(?: with ${IT})?`,
      `(?:that|this)(?:'s| is) (?:exactly )?what i (?:want|need|asked for)|i(?:'d| would) like that`,
      `do$|(?:(?:sounds|looks|seems|all) )?${GOOD}(?: (?:by|with|to) me)?|works(?: for me)?`,
    ].join("|"),
    "就是这样|是的|是|[对對]的?|好[的嘞滴]?|可以|行|嗯|确认|確認|[确確]定|同意|正[确確]|无误|[当當]然|继续|繼續|那?就这样|那?就这么办|办理|执行|提交|👍",
  ],
  [
    "filler",
    `please|pls|thanks(?: a lot)?|thank you(?: (?:very|so) much)?|many thanks|cheers|sir|madam|and|then|now|just|oh|well|sorry|${IT}(?:'s| is)?|thats|the details are|all the details are`,
    "(?:谢谢|謝謝)[你您]?|多谢|感谢|麻烦[你您]?了?|请|帮我|我|那就|那|就|都|全部|信息|以上|吧|啊|呀|啦|了|的|哦",
  ],
];

const MATCHERS = PHRASES.map(
  ([kind, english, chinese]) => [kind, new RegExp(`^(?:(?:${english})(?![a-z0-9'])|${chinese})`, "u")] as const,
);
const PAUSE = /^(?:[\s,.!;:。、~…"“”()\-–—]|\p{Emoji_Modifier}|\uFE0F)+/u;
const CONDITION =
  /\b(but|if|unless|only|except|provided|providing|assuming|as long as|so long as|when|once|after|before|until|instead|however|though|although|condition|without|must|ha(s|ve) to|needs to|wait|hold on|actually|not|no|change|make (it|that))\b|n't|\?|但|不|如果|只要|只有|除非|前提|要是|的话|可是|改|换成|先|得|必须|吗/;
/** Whole answers that are made of words for yes, and may well mean something else. */
const DOUBTFUL = [
  // Trailing off: "Sure...", "ok, and".
  /(?:\.\.|。。|\b(?:and|just|well))[^\p{L}\p{N}]*$/u,
  // Sarcasm and impatience.
  /\b(?:yeah|sure)\W+right\W*$|^oh\W+(?:great|sure|perfect|right)\W*$|just (?:great|perfect)|~~|^(?:[好行]了\P{L}*)+$/u,
  // Asking us to check, or asking back.
  /^please confirm\W*$|^(?:please )?confirm (?:the|my) |^(?:请|麻烦[你您]?|帮我)+确[认定]\P{L}*$|[对是]吧\P{L}*$/u,
  // Declining politely.
  /^(?:it|that)(?:'?s| is) (?:ok|okay|fine|alright|all right)\W+thank/,
];
/** Any other unknown word is asked about, as it may be a mistyped yes. */
const ASKS_FOR_PERSON = /^(?:person|human|agent|operator|representative|staff|colleague|人工|客服|真人)\P{L}*$/u;
/** "Proceed with the exchange", "exchange it", "确认换货". Its words must be the question's own. */
const NAMES_THE_DEED =
  /^(?:(?:with|to) )?(?:(?:the|this|that|my) ([a-z]+)|(?!make \w+ \w)([a-z]+) (?:it|them|that)|(cancel)(?= (?:the|this|my) |\W*$))(?![a-z'])|^(\p{Script=Han}{2})/u;

/** `question` is what was asked. A yes may repeat its words, and may not bring words of its own. */
export function readAnswer(text: Json, question = ""): Reading {
  if (typeof text !== "string" || text.length > LONGEST_ANSWER) return "other";
  const whole = text.normalize("NFKC").toLowerCase().replaceAll("’", "'").replace(/\s+/g, " ").trim();
  const { kinds, rest } = phrasesIn(whole, question.toLowerCase());
  const has = (kind: Kind): boolean => kinds.includes(kind);
  if (rest === "") {
    if (has("hedge") || has("yes") === (has("no") || has("cancel"))) return "unclear";
    if (has("yes")) return DOUBTFUL.some((pattern) => pattern.test(whole)) ? "unclear" : "yes";
    return has("cancel") ? "cancel" : "no";
  }
  if (ASKS_FOR_PERSON.test(rest)) return "other";
  const isOneWord = /^(?:[a-z']+|\p{Script=Han}{1,2})?[^\p{L}\p{N}]*$/u.test(rest);
  if (isOneWord && (!has("no") || !/\p{L}/u.test(rest))) return "unclear";
  const isYes = has("yes") && kinds.every((kind) => kind === "yes" || kind === "filler");
  return isYes && !CONDITION.test(rest) ? "yesAndMore" : "other";
}

/** The known phrases that a text begins with, and what is left after them. */
function phrasesIn(text: string, question: string): { kinds: Kind[]; rest: string } {
  const kinds: Kind[] = [];
  for (let rest = text.replace(PAUSE, ""); ; ) {
    const [kind, length] = nextPhrase(rest, kinds.includes("yes") ? question : "") ?? [];
    if (!kind) return { kinds, rest };
    kinds.push(kind);
    rest = rest.slice(length).replace(PAUSE, "");
  }
}

/** The deed stands in the first clause. "Say yes, or cancel" only offers a way out. */
function isAboutCancelling(question: string): boolean {
  const [clause = ""] = question.split(/[,.:?\n，。：？]/);
  return /\bcancel \w|取消\p{Script=Han}|about to cancel\b|“(?:cancel|取消)”/u.test(clause) && !offersChoice(clause);
}

/** Such a text names several deeds, so an answer that repeats one of them may mean the other. */
export function offersChoice(text: string): boolean {
  return /\b(?:or|and)\b|[,/，、或和与]/i.test(text);
}

function nextPhrase(text: string, question: string): [Kind, number] | undefined {
  const [deed, ...named] = NAMES_THE_DEED.exec(text) ?? [];
  const word = named.find(Boolean) ?? "";
  const isCancel = /^(cancel|取消)$/.test(word);
  const isInQuestion = /^[a-z]/.test(word) ? question.split(/[^a-z]+/).includes(word) : question.includes(word);
  const isAsked = isCancel ? isAboutCancelling(question) : isInQuestion;
  const known = MATCHERS.flatMap(([kind, matcher]): [Kind, number][] => {
    const found = matcher.exec(text);
    return found ? [[kind, found[0].length]] : [];
  })[0];
  // "Yes, cancel it" is a yes to "Shall I cancel the order?". A no stays a no, whatever the question holds.
  const mayBeDeed = !known || known[0] === "filler" || (known[0] === "cancel" && isCancel);
  return deed && isAsked && mayBeDeed && !CONDITION.test(word) ? ["filler", deed.length] : known;
}
