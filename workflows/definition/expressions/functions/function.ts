import type { Calendars, TimeSettings } from "../../time/calendar.ts";

/** What the checker tells apart. */
export type Kind = "number" | "text" | "boolean" | "timestamp" | "duration" | "list" | "map";

/** A function that Stepwell adds to the library's, or puts in the place of one. */
export interface CelFunction {
  /** The least and the most arguments. A method's receiver is the first. */
  takes: [number, number];
  /** The kind of its result, if that is always the same. */
  gives?: Kind;
  /** Arguments that it accepts. The checker puts a call's literals in their places, and runs that. */
  example?: unknown[];
  /** The hidden names that a call with so many arguments reads. */
  reads?(count: number): string[];
  /** Reading its text arguments once has been paid for. It burns fuel itself for anything more. */
  run(args: unknown[], around: Around): unknown;
}

/** A method's name starts with a dot. */
export type Functions = Record<string, CelFunction>;

export interface Around {
  time: TimeSettings;
  /** Undefined where the configuration cannot be reached. */
  calendars: Calendars | undefined;
}
