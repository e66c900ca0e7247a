import { locale, t } from "./language.ts";

/** Stands for a figure that there is not. */
export const NOTHING = "–";

const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
  ["second", 1000],
] as const;
const SCRIPTS_MEET = /\w\p{sc=Han}|\p{sc=Han}\w/u;

function withUnit(amount: number, unit: string): string {
  const maximumFractionDigits = amount < 10 ? 1 : 0;
  return amount.toLocaleString(locale(), { style: "unit", unit, unitDisplay: "short", maximumFractionDigits });
}

/** Every digit is kept: somebody approves this very amount. */
export function numberText(value: number): string {
  return value.toLocaleString(locale(), { maximumSignificantDigits: 21 });
}

/** Prices are configured without a currency. */
export function costText(cost: number): string {
  return cost.toLocaleString(locale(), cost < 1 ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: 2 });
}

/** The cost of the calls that were answered, and apart from it what has been estimated for those that were cut off. */
export function chargedText(cost: number, estimated = 0): string {
  if (estimated === 0) return costText(cost);
  const known = Math.round((cost - estimated) * 1e9) / 1e9;
  const values = { cost: costText(known), estimate: costText(estimated) };
  return t(known > 0 ? "{cost} + {estimate} estimated" : "{estimate} estimated", values);
}

export function percentText(share: number): string {
  return share.toLocaleString(locale(), { style: "percent" });
}

/** Like `percentText`, with one decimal, since an error bound is a few percent. */
export function shareText(share: number): string {
  return share.toLocaleString(locale(), { style: "percent", maximumFractionDigits: 1 });
}

/** Rounded down, so that a score never reads as a certainty. */
export function scoreText(score: number): string {
  return (Math.floor(score * 1000) / 1000).toLocaleString(locale(), { minimumFractionDigits: 3 });
}

export function durationText(ms: number): string {
  const [unit, size] = UNITS.find(([, least]) => ms >= least) ?? ["millisecond", 1];
  return withUnit(Math.round(ms) / size, unit);
}

export function sizeText(bytes: number): string {
  return bytes < 1e6 ? withUnit(Math.max(bytes / 1e3, 0.1), "kilobyte") : withUnit(bytes / 1e6, "megabyte");
}

export function momentText(time: string): string {
  return new Date(time).toLocaleString(locale(), { dateStyle: "medium", timeStyle: "short" });
}

export function clockText(time: string): string {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(locale(), isToday ? { timeStyle: "short" } : { month: "short", day: "numeric" });
}

export function agoText(time: string): string {
  const ms = Date.now() - Date.parse(time);
  const [unit, size] = UNITS.find(([, least]) => ms >= least) ?? ["second", 1];
  if (unit === "second") return t("just now");
  return new Intl.RelativeTimeFormat(locale(), { style: "short" }).format(-Math.floor(ms / size), unit);
}

/** Chinese joins without spaces, but sets a Latin name off with one. */
export function listText(items: string[], type: Intl.ListFormatType = "conjunction"): string {
  const parts = new Intl.ListFormat(locale(), { type }).formatToParts(items).map(({ value }) => value);
  return parts.reduce(
    (text, part) => text + (SCRIPTS_MEET.test(text.slice(-1) + part.charAt(0)) ? " " : "") + part,
    "",
  );
}
