import { offload, resolve, type ValueStore } from "../../../workflows/context/values.ts";
import type { JsonObject } from "../../../workflows/contract/json.ts";
import { type Job, runJob } from "../../../workflows/engine/core/jobs.ts";

/** The `evaluate` effect: the job that the workflow would have run, with files read in and written out. */
export async function evaluateJob(job: Job, store: ValueStore): Promise<JsonObject> {
  const result = runJob({ ...job, data: (await resolve(job.data, store)) as JsonObject });
  const held = Object.entries(result).map(async ([name, value]) => [
    name,
    await offload(value, store, job.inlineBytes),
  ]);
  return Object.fromEntries(await Promise.all(held));
}
