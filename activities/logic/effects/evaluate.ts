import { offload, resolve, type ValueStore } from "../../../workflows/context/values.ts";
import { StepwellError } from "../../../workflows/contract/errors.ts";
import type { JsonObject } from "../../../workflows/contract/json.ts";
import { type Directory, publicProfile } from "../../../workflows/contract/people.ts";
import { personsMissedBy } from "../../../workflows/definition/expressions/person.ts";
import { CALENDARS, PROFILES } from "../../../workflows/definition/expressions/runtime/hidden-names.ts";
import type { Calendars } from "../../../workflows/definition/time/calendar.ts";
import { type Job, runJob, scopeIn } from "../../../workflows/engine/core/jobs.ts";

const MOST_PERSONS = 500;

/** The `evaluate` effect: the job that the workflow would have run, with files read in and written out. */
export async function evaluateJob(
  job: Job,
  store: ValueStore,
  directory: Directory,
  calendars: Calendars,
): Promise<JsonObject> {
  const resolved = { ...job, data: (await resolve(job.data, store)) as JsonObject };
  const scope = scopeIn(resolved);
  if (CALENDARS in scope) scope[CALENDARS] = calendars;
  if (PROFILES in scope) await addProfiles(resolved, directory);
  const result = runJob(resolved);
  const held = Object.entries(result).map(async ([name, value]) => [
    name,
    await offload(value, store, job.inlineBytes),
  ]);
  return Object.fromEntries(await Promise.all(held));
}

/** Each round finds one more level of `person(person(id).manager)`. */
async function addProfiles(job: Job, directory: Directory): Promise<void> {
  const profiles: [string, JsonObject][] = [];
  for (;;) {
    scopeIn(job)[PROFILES] = Object.fromEntries(profiles);
    const ids = personsMissedBy(() => runJob(job));
    if (ids.length === 0) return;
    if (profiles.length + ids.length > MOST_PERSONS)
      throw new StepwellError("TOO_LARGE", `One step may look up ${MOST_PERSONS} people with person().`);
    for (const id of ids) profiles.push([id, publicProfile(id, await directory.get(id))]);
  }
}
