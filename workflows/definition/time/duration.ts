/** The one reader of durations, for definitions, expressions, the configuration and the command line. */

const NANOS_PER_MS = 1_000_000n;
const SECOND = 1000n * NANOS_PER_MS;
const HOUR = 3600n * SECOND;
const UNIT_NANOS: Record<string, bigint> = {
  ns: 1n,
  us: 1000n,
  µs: 1000n,
  ms: NANOS_PER_MS,
  s: SECOND,
  m: 60n * SECOND,
  h: HOUR,
  d: 24n * HOUR,
  w: 168n * HOUR,
};
const PART = /(\d+(?:\.\d*)?|\.\d+) ?(ns|us|µs|ms|bd|bh|[smhdw]) ?/g;
const LONGEST_TEXT = 100;
export const LONGEST_MS: number = 100 * 365 * 86_400_000;
const MOST_BUSINESS_UNITS = 5000;

/** `P3DT12H`, which is what a schema's `format: duration` gives. Months and years have no fixed length. */
const ISO = /^P(\d+W)?(\d+D)?(T(\d+H)?(\d+M)?(\d+(\.\d+)?S)?)?$/;

export const DURATION_PATTERN: string = `^(${PART.source})+$|${ISO.source}`;
export const DURATION_FORM = 'a duration such as "30s", "5m", "2h", "3d" or "1h30m"';
export const SPAN_FORM = 'a duration such as "30s", "2h", "3d" or "1h30m", or business time such as "5bd" or "4bh"';

/** A length of time. Its business days and hours take a calendar to be laid out. All three have the same sign. */
export interface Span {
  businessDays: number;
  businessMs: number;
  nanos: bigint;
}

/** Undefined for text that is not a duration. Business days are whole, and a sign may lead. */
export function parseSpan(written: string): Span | undefined {
  const text = fromIso(written.replace(/^[+-]/, ""));
  if (text === "" || text.length > LONGEST_TEXT || text.replace(PART, "") !== "") return undefined;
  const sign = written.startsWith("-") ? -1 : 1;
  const span: Span = { businessDays: 0, businessMs: 0, nanos: 0n };
  for (const [, amount = "", unit = ""] of text.matchAll(PART)) {
    if (unit === "bd") span.businessDays += sign * Number(amount);
    else if (unit === "bh") span.businessMs += sign * msOf(times(amount, HOUR));
    else span.nanos += BigInt(sign) * times(amount, UNIT_NANOS[unit] ?? 0n);
  }
  const units = Math.max(Math.abs(span.businessDays), Math.abs(span.businessMs) / msOf(HOUR));
  return Number.isInteger(span.businessDays) && units <= MOST_BUSINESS_UNITS ? span : undefined;
}

function fromIso(text: string): string {
  const isIso = text.length <= LONGEST_TEXT && ISO.test(text);
  return isIso ? text.replace(/[PT]/g, "").toLowerCase() : text;
}

function times(amount: string, unit: bigint): bigint {
  const [whole = "", fraction = ""] = amount.split(".");
  return (BigInt(whole + fraction) * unit) / 10n ** BigInt(fraction.length);
}

export function msOf(nanos: bigint): number {
  return Math.round(Number(nanos) / Number(NANOS_PER_MS));
}

export function isBusinessTime({ businessDays, businessMs }: Span): boolean {
  return businessDays !== 0 || businessMs !== 0;
}

/** Milliseconds, or undefined for text that is not a plain duration from zero to 100 years. */
export function parseDuration(text: string): number | undefined {
  const span = /^[+-]/.test(text) ? undefined : parseSpan(text);
  if (!span || isBusinessTime(span)) return undefined;
  return msOf(span.nanos) <= LONGEST_MS ? msOf(span.nanos) : undefined;
}

/** Whether it is a time to wait: a plain duration or business time, and more than nothing. */
export function isWaitingTime(text: string): boolean {
  const span = /^[+-]/.test(text) ? undefined : parseSpan(text);
  return span !== undefined && msOf(span.nanos) <= LONGEST_MS && (isBusinessTime(span) || msOf(span.nanos) > 0);
}

/** For a duration that the schema has already accepted. */
export function durationMs(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined) throw new Error(`"${text}" is not ${DURATION_FORM}`);
  return ms;
}
