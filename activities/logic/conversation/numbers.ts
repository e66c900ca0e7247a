/** The numbers that a text mentions, in digits or in English or Chinese words. */

const ONES =
  "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen";
const TENS = "twenty thirty forty fifty sixty seventy eighty ninety";
const WORDS = new Map<string, number>([
  ...ONES.split(" ").map((word, at) => [word, at] as const),
  ...TENS.split(" ").map((word, at) => [word, 20 + 10 * at] as const),
  ...[..."零一二三四五六七八九"].map((character, at) => [character, at] as const),
  ...Object.entries({ 两: 2, 俩: 2, 〇: 0, couple: 2, pair: 2, both: 2, twice: 2, half: 0.5, 半: 0.5 }),
]);
const UNITS = new Map(
  Object.entries({
    十: 10,
    dozen: 12,
    百: 100,
    hundred: 100,
    千: 1e3,
    thousand: 1e3,
    k: 1e3,
    万: 1e4,
    million: 1e6,
    亿: 1e8,
  }),
);
const TOKEN = /\d+(?:[.,]\d+)*|[a-z]+|[^\s-]/gu;

/** `text` is in lower case. Where it can be read in two ways, such as "1,200", both are given. */
export function numbersIn(text: string): Set<number> {
  const found = new Set<number>();
  let run: string[] = [];
  const endRun = (): void => {
    if (run.length > 0) for (const number of valuesOf(run)) found.add(number);
    run = [];
  };
  for (const token of text.match(TOKEN) ?? []) {
    if (/^\d/.test(token)) {
      endRun();
      for (const number of readingsOf(token)) found.add(number);
      run = [token];
    } else if (UNITS.has(token) || (WORDS.has(token) && !/^\d/.test(run.at(-1) ?? ""))) run.push(token);
    else if (token !== "and" || !UNITS.has(run.at(-1) ?? "")) {
      endRun();
      if (WORDS.has(token)) run = [token];
    }
  }
  endRun();
  // "三块五" and "12块5" are 3.5 and 12.5.
  for (const [, whole = "", tenths = ""] of text.matchAll(
    /([\d一二两三四五六七八九十百]{1,9})[块元点]([1-9一二三四五六七八九])/gu,
  ))
    for (const number of numbersIn(whole)) found.add(Number(`${number}.${WORDS.get(tenths) ?? tenths}`));
  return found;
}

function readingsOf(digits: string): number[] {
  const english = digits.replace(/,(?=\d{3}\b)/g, "");
  const continental = digits.replace(/\.(?=\d{3}\b)/g, "").replace(",", ".");
  const readings = [english, continental].map(Number).filter(Number.isFinite);
  return readings.length > 0 ? readings : digits.split(/[.,]/).map(Number);
}

/** "two hundred five" is 205. "两百五" is 250, since a last digit after a Chinese unit counts in the next lower one. */
function valuesOf(run: string[]): number[] {
  const parts: number[] = [];
  let lastUnit = 1;
  for (const token of run) {
    const unit = UNITS.get(token);
    if (unit === undefined) parts.push(WORDS.get(token) ?? readingsOf(token)[0] ?? 0);
    else {
      let smaller = 0;
      while ((parts.at(-1) ?? unit) < unit) smaller += parts.pop() ?? 0;
      parts.push(Math.round((smaller || 1) * unit));
      lastUnit = unit;
    }
  }
  const sum = parts.reduce((a, b) => a + b, 0);
  const last = parts.at(-1) ?? 0;
  const isShortened = /^[百千万]$/.test(run.at(-2) ?? "") && last < 10;
  return isShortened ? [sum - last + (last * lastUnit) / 10] : [sum];
}
