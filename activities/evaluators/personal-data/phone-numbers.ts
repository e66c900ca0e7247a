/**
 * Finding phone numbers. Nearly any ten digits are somebody's number in some country, so a number must also look like
 * one: by a word such as "Tel", a country code, a leading 0, or the grouping of its digits.
 */
import type { CountryCode } from "libphonenumber-js/max";
import { LRUCache } from "lru-cache";
import {
  CONTEXT_CHARS,
  hasUnit,
  isCalledOther,
  isCalledPhone,
  isInCode,
  type Surroundings,
  withoutOtherFigures,
} from "./number-context.ts";
import { digitsOf, NumberingPlans } from "./numbering-plans.ts";

/** Groups of digits with what people put between them. It may hold several numbers, as in "Room 12 415 555 2671". */
const RUN = /(?:\(?\+|\()?\d+(?:(?:\) ?[.-]? ?| ?\(| ?[/-] ?|\.| {1,2})\d+){0,200}/g;
/** A number may start and end at a space or a slash. */
const PIECE = /[^ /]*\d[^ /]*/g;
const DIGITS = { leastIfNamed: 7, leastWithPlus: 8, least: 10, mostAtHome: 13, most: 17 };
const THOUSANDS = /^[1-9]\d{0,2}([ .])\d{3}(?:\1\d{3})+$/;
/** A decimal fraction, a network address, a date without separators, an ISBN or a version that starts with 0. */
const NEVER_A_PHONE = /^(?:\d+\.\d+|\d{1,3}(?:\.\d{1,3}){3}|(?:19|20)\d\d[01]\d[0-3]\d|0[-.].*)$/;
/** These forms are taken for a phone number even if no such number is given out: (415) 155-0100, 010-12345678. */
const UNMISTAKABLE =
  /^(?:(?:1[ .-])?(?:\([2-9]\d\d\) ?|[2-9]\d\d[.-])\d{3}[.-]|(?:\(0\d{2,3}\) ?|0[1-9]\d\d?[ -])\d{3,4}[ -]?)\d{4}$/;
/** An area code and one or two long groups. It spares the plans a look at every stretch of a long row of figures. */
const LANDLINE = /^\(?\d{2,5}\)? [1-9]\d{2,7}(?: \d{3,4})?$/;
const MOST_PIECES = 7;
const REMEMBERED = 10_000;

interface Candidate extends Surroundings {
  written: string;
  digits: string;
  /** It is cut out of a longer row of figures, so its own grouping is all that speaks for it. */
  isCutOut: boolean;
}

/** Gives a function that says whether a text has a phone number other than those in `allowed`. */
export function phoneNumberFinder(countries: readonly CountryCode[], allowed: string[]): (text: string) => boolean {
  const plans = new NumberingPlans(countries);
  const exceptions = allowed.filter((entry) => !entry.includes("@")).map(significantDigits);
  const verdicts = new LRUCache<string, boolean>({ max: REMEMBERED });
  const isInPlan = (candidate: Candidate): boolean => {
    const key = `${candidate.isCutOut} ${candidate.written}`;
    const verdict = verdicts.get(key) ?? fitsPlan(candidate, plans);
    verdicts.set(key, verdict);
    return verdict;
  };
  const isPhone = (candidate: Candidate): boolean =>
    !NEVER_A_PHONE.test(candidate.written) &&
    (isNamedPhone(candidate) || (!isSomethingElse(candidate) && isInPlan(candidate)));

  return (given) => {
    const text = withoutOtherFigures(given);
    for (const run of text.matchAll(RUN)) {
      if (run[0].length < DIGITS.leastIfNamed) continue;
      const pieces = Array.from(run[0].matchAll(PIECE), ({ 0: piece, index }) => ({
        start: run.index + index,
        end: run.index + index + piece.length,
        digits: digitsOf(piece),
      }));
      for (let first = 0; first < pieces.length; first++) {
        const candidates = candidatesFrom(first, pieces, text);
        const exception = candidates.findLast(({ written }) => exceptions.some((one) => isSame(one, written)));
        if (exception) first = exception.last;
        else if (candidates.some(isPhone)) return true;
      }
    }
    return false;
  };
}

/** Each way in which a number could start at the piece `first`. `last` is the piece at which it then ends. */
function candidatesFrom(
  first: number,
  pieces: { start: number; end: number; digits: string }[],
  text: string,
): (Candidate & { last: number })[] {
  const candidates: (Candidate & { last: number })[] = [];
  const start = pieces[first]?.start ?? 0;
  let digits = "";
  for (const [offset, piece] of pieces.slice(first, first + MOST_PIECES).entries()) {
    digits += piece.digits;
    if (digits.length > DIGITS.most) break;
    if (digits.length < DIGITS.leastIfNamed) continue;
    candidates.push({
      written: text.slice(start, piece.end).replace(/^\((?!.*\))/, ""),
      digits,
      before: text.slice(Math.max(0, start - CONTEXT_CHARS), start),
      after: text.slice(piece.end, piece.end + CONTEXT_CHARS),
      isCutOut: offset > 0 && offset + 1 < pieces.length,
      last: first + offset,
    });
  }
  return candidates;
}

function isNamedPhone(candidate: Candidate): boolean {
  return (
    !/^(?:19|20)\d\d ?- ?(?:19|20)\d\d$/.test(candidate.written) && isCalledPhone(candidate) && !hasUnit(candidate)
  );
}

function fitsPlan({ written, digits, isCutOut }: Candidate, plans: NumberingPlans): boolean {
  if (/^\(?\+/.test(written)) return digits.length >= DIGITS.leastWithPlus && plans.isInternational(digits, "possible");
  if (THOUSANDS.test(written) || digits.length < DIGITS.least - 1) return false;
  if (UNMISTAKABLE.test(written) || plans.isGroupedAsMobile(written)) return true;
  if (digits.length < DIGITS.least) return false;
  if (/^(?:00|011)[1-9]/.test(digits) && !isCutOut && plans.isInternational(digits.replace(/^(?:00|011)/, ""), "valid"))
    return true;
  if (digits.length > DIGITS.mostAtHome) return false;
  if (/^0[1-9]/.test(digits) || /^\(\d+\)/.test(written))
    return (!isCutOut || LANDLINE.test(written)) && plans.isDialled(written, { asGrouped: isCutOut });
  return /^(?:86[ -]?)?\d{3,4}[ .-]?\d{3,4}[ .-]?\d{3,4}$/.test(written) && plans.isChineseMobile(digits);
}

function isSomethingElse(candidate: Candidate): boolean {
  const { written } = candidate;
  if (/^\(?\+/.test(written))
    return (THOUSANDS.test(written.slice(1)) || /^\+\d+$/.test(written)) && hasUnit(candidate);
  // "To order: 415 555 2671" gives a phone number, and "Order 0123456789" does not.
  return isInCode(candidate) || (!/[ (]/.test(written) && isCalledOther(candidate));
}

function significantDigits(written: string): string {
  return digitsOf(written.replace("(0)", "")).replace(/^0+/, "");
}

/** One of the two may have a country code, of up to three digits, that the other lacks. */
function isSame(exception: string, written: string): boolean {
  const found = significantDigits(written);
  const [longer, shorter] = found.length > exception.length ? [found, exception] : [exception, found];
  return shorter.length >= DIGITS.leastIfNamed && longer.length - shorter.length <= 3 && longer.endsWith(shorter);
}
