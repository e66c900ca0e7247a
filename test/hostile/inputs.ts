/** What the fuzzing tests share: text and values that tend to break things, and the one rule that all must keep. */
import fc from "fast-check";
import { expect } from "vitest";
import { isStepwellError } from "../../workflows/contract/errors.ts";
import { PARAMETERS } from "../property/settings.ts";

export { Tally, TIMEOUT_MS } from "../property/settings.ts";

/** `share` is of the cases that a property test runs. */
export const runs = (share) => ({ ...PARAMETERS, numRuns: Math.ceil(PARAMETERS.numRuns * share) });

export const NASTY = [
  ...[
    "",
    " ",
    "\0",
    "\n",
    "\r",
    "\t",
    "\ufeff",
    "\u202e",
    "\ud800",
    "\udfff",
    "😀",
    "审批",
    "İ",
    "\\",
    "/",
    "..",
    "%2e",
  ],
  ...["__proto__", "constructor", "toString", "valueOf", "hasOwnProperty", "length", "then", "$file", "$ref"],
  ...["{{", "}}", "{{ input }}", "'", '"', "`", "$&", "-1", "0", "1e999", "NaN", "@", "x".repeat(300)],
];

export const wordsFrom = (words, maxLength = 8, glue = "") =>
  fc.array(fc.constantFrom(...words), { maxLength, size: "max" }).map((parts) => parts.join(glue));

export const text = fc.oneof(fc.constantFrom(...NASTY), wordsFrom(NASTY, 3), fc.string({ unit: "binary" }));

/** Any JSON, whose keys and strings are often among `words`. */
export function jsonWith(words = []) {
  const word = fc.oneof(text, fc.constantFrom("a", ...words));
  const number = fc.constantFrom(0, 1, -1, 2, 0.5, 2 ** 31, 2 ** 53, 1e308, -1e308, 5e-324);
  return fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3, depthSize: "small" },
      fc.oneof(word, word, number, fc.constantFrom(null, true, false)),
      fc.array(tie("value"), { maxLength: 3 }),
      fc.array(fc.tuple(word, tie("value")), { maxLength: 3 }).map(Object.fromEntries),
    ),
  })).value;
}

/** One of `samples`, with a few stretches cut out, doubled or replaced by `pieces`. */
export function damagedText(samples, pieces) {
  const edit = fc.tuple(fc.nat(), fc.nat(12), fc.option(fc.constantFrom(...NASTY, ...pieces)));
  return fc.tuple(fc.constantFrom(...samples), fc.array(edit, { minLength: 1, maxLength: 3 })).map(([sample, edits]) =>
    edits.reduce((whole, [place, length, piece]) => {
      const at = place % (whole.length + 1);
      return whole.slice(0, at) + (piece ?? whole.slice(at, at + length).repeat(2)) + whole.slice(at + length);
    }, sample),
  );
}

const placesIn = (value) =>
  typeof value === "object" && value !== null
    ? Object.keys(value).flatMap((key) => [[value, key], ...placesIn(value[key])])
    : [];

export const wordsIn = (value) => [
  ...new Set(placesIn(value).flatMap(([holder, key]) => [key, holder[key]].filter((one) => typeof one === "string"))),
];

/** One of `samples`, with a few of its parts removed, replaced, renamed or given a neighbour. */
export function damagedValue(samples) {
  const words = wordsIn(samples);
  const kind = fc.constantFrom("remove", "replace", "replace", "rename", "add");
  const edit = fc.tuple(fc.nat(), kind, fc.constantFrom(...words, ...NASTY), jsonWith(words));
  return fc
    .tuple(fc.constantFrom(...samples), fc.array(edit, { minLength: 1, maxLength: 2 }))
    .map(([sample, edits]) => {
      const copy = structuredClone(sample);
      for (const [place, how, name, value] of edits) {
        const places = placesIn(copy);
        const [holder, key] = places[place % places.length] ?? [copy, name];
        const put = (at, given) =>
          Object.defineProperty(holder, at, { value: given, enumerable: true, configurable: true });
        if (how === "replace" || Array.isArray(holder)) put(key, structuredClone(value));
        else if (how !== "remove") put(name, how === "add" ? structuredClone(value) : holder[key]);
        if (how === "remove" || how === "rename") delete holder[key];
      }
      return JSON.parse(JSON.stringify(copy));
    });
}

/** The words of a programming error, which is none the clearer for having been given a code. */
const CRASH =
  /is not a function|Cannot read propert|Cannot convert .*object|is not iterable|Maximum call stack|\[object /;

export function expectClear(message) {
  expect(message).toMatch(/\S/);
  expect(message).not.toMatch(CRASH);
}

/** "ok", or the code of a clear refusal. Anything else that `attempt` throws fails the test. */
export async function outcomeOf(attempt, ...codes) {
  try {
    await attempt();
    return "ok";
  } catch (error) {
    if (!isStepwellError(error) || !codes.includes(error.code)) throw error;
    expectClear(error.message);
    return error.code;
  }
}
