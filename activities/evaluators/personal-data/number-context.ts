/** What the words and signs around a number say about it. Digits alone cannot tell a phone number from an amount. */

/** Words that are matched whole, and others from scripts that put no space between words. */
function anyOf(words: string, unspaced: string): string {
  return `(?:(?<![a-zà-ÿ])(?:${words.replaceAll(" ", "|")})(?![a-zà-ÿ])|${unspaced.replaceAll(" ", "|")})`;
}

const PHONE_WORDS = anyOf(
  "t[eé]l t[eé]l[eé]phone phone ph mobile mob cell cellphone fax call dial hotline whatsapp wechat sms " +
    "telefon telefonnummer handy mobil telefoon mobiel portable tel[eé]fono telefone m[oó]vil celular cellulare",
  "电话 電話 手机 手機 座机 传真 热线 致电 拨打 联系方式 微信 携帯 전화",
);
const OTHER_WORDS = anyOf(
  "order invoice ticket tracking reference ref sku isbn ean serial part item po transaction shipment receipt " +
    "version build timestamp revenue sales profit total amount price cost budget balance population",
  "订单 訂單 单号 编号 发票 流水号 版本 时间戳 营收 收入 销售额 利润 金额 总额 合计 价格 预算 余额 人口",
);
/** What may stand between such a word and its number: "call me at", "Tel. no.:", "电话号码是". */
const AFTER_PHONE_WORD = `(?:[\\s:.#*_=|"'(-]|${anyOf("number no nr is me us at on", "号码 番号 号 是 为")}){0,12}$`;
/** Less may stand here, because "Order at 0800…" and "Thanks for your order. 138…" give phone numbers. */
const AFTER_OTHER_WORD = `(?:[ \\t:#*_=|"'(-]|(?<=no|nr|ref)\\.|${anyOf("number no nr id is was of", "号 是 为 达 约")}){0,12}$`;
const CURRENCY_CODES = "usd eur gbp cny rmb jpy inr aud cad chf brl hkd";

const PHONE_BEFORE = new RegExp(PHONE_WORDS + AFTER_PHONE_WORD, "i");
const OTHER_BEFORE = new RegExp(
  `${OTHER_WORDS}${AFTER_OTHER_WORD}|(?:\\p{Sc}|${anyOf(CURRENCY_CODES, "人民币")}) ?$`,
  "iu",
);
const UNIT_AFTER = new RegExp(
  `^[*_]{0,2} ?(?:[%\\p{Sc}](?! ?\\w)|${anyOf(
    `${CURRENCY_CODES} yuan yen dollars? euros? pounds rupees bytes ms km kg kwh tons tonnes units shares people users views`,
    "[美欧日港]?元 [万亿]元 円 人民币 字节 股 吨 人次",
  )})`,
  "iu",
);
/** As in INV-0123456789, A13812345678 and 9f3c13812345678. A word, as in Zhang13812345678, makes no code. */
const CODE_BEFORE = /(?:(?<![A-Za-z])(?:[A-Z]{2,5}-|[A-Z]+|[a-z]{1,2}|[a-f]+)|\d[A-Za-z]+|\w-\w*\d\w*-)$/;
/** Letters other than those of an extension, as in x12, or more of a code. */
const CODE_AFTER = /^(?!(?:x|ext)\.? ?\d)(?:[A-Za-z]|-[a-f]*\d[a-f])/;

export interface Surroundings {
  before: string;
  after: string;
}

export const CONTEXT_CHARS = 40;

export function isCalledPhone({ before }: Surroundings): boolean {
  return PHONE_BEFORE.test(before);
}

/** An order number, say, or an amount. */
export function isCalledOther(around: Surroundings): boolean {
  return OTHER_BEFORE.test(around.before) || hasUnit(around);
}

export function hasUnit({ after }: Surroundings): boolean {
  return UNIT_AFTER.test(after);
}

export function isInCode({ before, after }: Surroundings): boolean {
  return CODE_BEFORE.test(before) || CODE_AFTER.test(after);
}

const YEAR = "(?:19|20)\\d\\d";
const DAY = "(?:[0-2]?\\d|3[01])";
const OTHER_FIGURES = new RegExp(
  [
    // Dates and times.
    `(?<!\\d)(?:${YEAR}[-/.]${DAY}[-/.]${DAY}|${DAY}[-/.]${DAY}[-/.]${YEAR}|(?:0?\\d|1[0-2])/${YEAR})(?!\\d)`,
    `(?<![\\d./])${DAY}[./]${DAY}[./]\\d\\d(?![./]?\\d)`,
    "(?<!\\d)[0-2]?\\d(?::[0-5]\\d){1,2}(?!\\d)",
    "(?<![\\d.])[0-2]?\\d\\.[0-5]\\d ?- ?[0-2]?\\d\\.[0-5]\\d(?![.]?\\d)",
    // An IBAN and a UUID.
    "\\b[A-Z]{2}\\d\\d(?: [A-Z\\d]{4}){2,7}(?: \\d{1,3})?\\b",
    "\\b[\\da-fA-F]{8}(?:-[\\da-fA-F]{4}){3}-[\\da-fA-F]{12}\\b",
  ].join("|"),
  "g",
);

/** Takes out the figures whose form says what they are, so that no part of one is read as part of a phone number. */
export function withoutOtherFigures(text: string): string {
  return text.replace(OTHER_FIGURES, ";");
}
