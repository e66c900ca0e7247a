/** Somebody who may not inspect an instance can open just the files that the values which they see refer to. */
import { FileSystem } from "../../../activities/files/file-system.ts";
import { valueStoreOf } from "../../../activities/files/value-store.ts";
import type { Configuration } from "../../../infra/config/configuration.ts";
import type { Stores } from "../../../infra/stores.ts";
import { resolve } from "../../../workflows/context/values.ts";
import { isStepwellError } from "../../../workflows/contract/errors.ts";
import { type FileRef, hasValueRef } from "../../../workflows/contract/files.ts";
import type { Json } from "../../../workflows/contract/json.ts";
import type { InstanceRow } from "../../../workflows/contract/records.ts";
import { votesIn } from "../read-models/task.ts";
import { inputOf } from "../read-models/visits.ts";
import { refersTo, shownDetails } from "./shown.ts";
import type { Part } from "./view.ts";

export async function mayOpen(
  { stores, configuration }: { stores: Stores; configuration: Configuration },
  part: Part,
  instance: InstanceRow,
  file: FileRef,
): Promise<boolean> {
  const tasks = await part.ownTasks();
  const seen: Json[] = tasks.flatMap(({ details, reply }) => [shownDetails(part.isStarter, true, details), reply]);
  for (const { task, data } of await votesIn(stores.database, instance.uid))
    if (tasks.some(({ id }) => id === task)) seen.push(data);
  if (part.seesRequest) seen.push(await inputOf(stores.database, instance.uid), instance.result ?? null);
  if (refersTo(seen, file)) return true;
  // The reference may itself be inside a value that was too large to stay inline.
  const store = valueStoreOf(new FileSystem(stores, instance), configuration.limits.fileBytes);
  for (const value of seen.filter(hasValueRef)) {
    const whole = await resolve(value, store).catch((error) => (isStepwellError(error) ? null : Promise.reject(error)));
    if (refersTo(whole, file)) return true;
  }
  return false;
}
