/** The names under which an expression's scope holds what its functions need. An author never writes them. */

/** The profiles that `person` reads, by id. */
export const PROFILES = "__people";
/** The definition's `timeZone` and `calendar`. */
export const TIME_SETTINGS = "__time";
/** The configuration's calendars. */
export const CALENDARS = "__calendars";
/** Holds nothing. It marks an expression that reads the zone or locale data of its machine, which may change. */
export const MACHINE_DATA = "__intl";

const ALL = [PROFILES, TIME_SETTINGS, CALENDARS, MACHINE_DATA];

export function isHiddenName(name: string | undefined): boolean {
  return name !== undefined && ALL.includes(name);
}
