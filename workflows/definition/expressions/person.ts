/**
 * `person(id)`. An expression cannot wait for the directory, so it reads the profiles from its scope. A worker runs it
 * once to learn which ids it wants, looks those up, and runs it again.
 */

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

export function personIn(profiles: unknown, given: unknown): unknown {
  const id = typeof given === "bigint" || Number.isSafeInteger(given) ? String(given) : given;
  if (typeof id !== "string") throw new Error(`person takes a user id, and got ${id === null ? "null" : "no text"}`);
  const found = profiles instanceof Map ? profiles.get(id) : undefined;
  if (found) return found;
  if (!missed) throw new Error(`person("${id}") cannot be looked up here. Put it into a variable with set first`);
  missed.add(id);
  // With this a loop goes on, and finds its other ids in the same round.
  return new Map(["id", "name", "email", "manager"].map((key) => [key, id]));
}
