/**
 * `person(id)`. An expression cannot wait for the directory, so it reads the profiles from its scope. A worker runs it
 * once to learn which ids it wants, looks those up, and runs it again.
 */

/** The name in the scope under which the profiles are, by id. */
export const PROFILES = "__people";

let missed: Set<string> | undefined;

/** The ids that `evaluate` has asked for in vain. Whatever it throws is passed over. */
export function personsMissedBy(evaluate: () => unknown): string[] {
  missed = new Set();
  try {
    evaluate();
  } catch {
    // It fails again when it is run in earnest.
  }
  const ids = [...missed];
  missed = undefined;
  return ids;
}

export function personIn(profiles: unknown, id: unknown): unknown {
  if (typeof id !== "string") throw new Error(`person takes a user id, and got ${id === null ? "null" : "no text"}`);
  const found = profiles instanceof Map ? profiles.get(id) : undefined;
  if (found) return found;
  if (!missed) throw new Error(`person("${id}") cannot be looked up here. Put it into a variable with set first`);
  missed.add(id);
  // With this a loop goes on, and finds its other ids in the same round.
  return new Map(["id", "name", "email", "manager"].map((key) => [key, id]));
}
