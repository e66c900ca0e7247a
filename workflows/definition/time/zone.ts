/**
 * Between instants and the clock on the wall. A wall time is a number, such that `new Date(wall)` shows it in UTC. With
 * no zone given it is UTC, whatever the zone of this machine.
 */
import { FixedOffsetZone, IANAZone, type Zone } from "luxon";

export const MINUTE_MS = 60_000;
export const DAY_MS = 86_400_000;
export const ZONE_FORM = 'a time zone such as "Europe/Berlin" or "UTC"';

const known = new Map<string, Zone>();

function find(name: string): Zone | undefined {
  const fixed = /^([+-]?)((?:[01]\d|2[0-3]):[0-5]\d)$/.exec(name);
  if (fixed) return FixedOffsetZone.parseSpecifier(`UTC${fixed[1] || "+"}${fixed[2]}`);
  const key = name.toLowerCase();
  // `Intl` takes BST for Bangladesh, and IST for India.
  if (key.length === 3 && !/^(utc|gmt|[cemw]et|[ehm]st)$/.test(key)) return undefined;
  if (!known.has(key) && IANAZone.isValidZone(key)) known.set(key, IANAZone.create(key));
  return known.get(key);
}

/** Takes a name, or an offset such as `+05:30`. */
export function zoneOf(name: string | undefined): Zone {
  const zone = name === undefined ? FixedOffsetZone.utcInstance : find(name);
  if (!zone) throw new Error(`"${name}" is not ${ZONE_FORM}`);
  return zone;
}

/** For settings. An abbreviation does not pass, since `CST` is Chicago to some and Shanghai to others. */
export function isTimeZone(name: string): boolean {
  return name === "UTC" || (name.includes("/") && find(name) !== undefined);
}

export function wallTimeAt(instant: number, zone: string | undefined): number {
  return zone === undefined ? instant : instant + Math.round(zoneOf(zone).offset(instant) * MINUTE_MS);
}

/** A wall time that occurs twice is the first. One that the clocks jump over moves on by the length of the jump. */
export function instantAt(wall: number, zone: string | undefined): number {
  const byOffsetAt = (near: number): number => wall - (wallTimeAt(near, zone) - near);
  const [before, after] = [byOffsetAt(wall - DAY_MS), byOffsetAt(wall + DAY_MS)];
  if (before === after) return before;
  return [before, after].find((instant) => wallTimeAt(instant, zone) === wall) ?? before;
}
