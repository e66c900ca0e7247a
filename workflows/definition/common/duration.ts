const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };
const PART = /(\d+(?:\.\d+)?) ?(ms|[smhdw]) ?/g;
const LONGEST_TEXT = 100;
const LONGEST_MS = 100 * 365 * 86_400_000;

export const DURATION_PATTERN: string = `^(${PART.source})+$`;
export const DURATION_FORM = 'a duration such as "30s", "5m", "2h", "3d" or "1h30m"';

/** Milliseconds, or undefined for text that is not a duration of at most 100 years. */
export function parseDuration(text: string): number | undefined {
  if (text === "" || text.length > LONGEST_TEXT || text.replace(PART, "") !== "") return undefined;
  let total = 0;
  for (const [, amount, unit] of text.matchAll(PART)) total += Number(amount) * (UNIT_MS[unit ?? ""] ?? 0);
  return total <= LONGEST_MS ? Math.round(total) : undefined;
}

/** For a duration that the schema has already accepted. */
export function durationMs(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined) throw new Error(`"${text}" is not ${DURATION_FORM}`);
  return ms;
}

/** Epoch milliseconds of an ISO 8601 date or time. Without an offset it is UTC, whatever the worker's zone. */
export function parseInstant(text: string): number | undefined {
  const match = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/.exec(text);
  if (!match) return undefined;
  const [, date = "", time = "00:00", zone = "Z"] = match;
  const instant = Date.parse(`${date}T${time}${zone}`);
  const exists = !Number.isNaN(instant) && new Date(`${date}T00:00Z`).toISOString().startsWith(date);
  return exists ? instant : undefined;
}
