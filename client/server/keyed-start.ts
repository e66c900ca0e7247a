import { WorkflowNotFoundError } from "@temporalio/client";
import { type KeyAddress, Keys } from "../../activities/records/keys.ts";
import { translate } from "../sdk/failures.ts";
import type { Services } from "./services.ts";

const DESCRIBE_MS = 10_000;

/**
 * Calls `start`, unless another open instance has the key: then it gives that one's id. The key is reserved first, so
 * a refused start leaves no instance behind and uses no id up, and no worker has to be running.
 */
export async function startUnderKey(
  { stores, stepwell: { temporal }, reader }: Services,
  address: KeyAddress,
  id: string,
  start: () => Promise<unknown>,
): Promise<string | undefined> {
  const failed = (error: unknown): Promise<never> => Promise.reject(translate(error, "its configured address", id));
  const isKept = await temporal
    .withDeadline(Date.now() + DESCRIBE_MS, () => temporal.workflow.getHandle(id).describe())
    .then(
      () => true,
      (error) => (error instanceof WorkflowNotFoundError ? false : failed(error)),
    );
  // An id that has been used starts nothing new, whoever has the key by now.
  if (isKept || (await reader.instance(id, undefined, address.tenant))) return start().then(() => undefined);
  const keys = new Keys(stores.database, temporal);
  const holder = await keys.claim(address, { id }).catch(failed);
  if (holder !== undefined) return holder;
  try {
    await start();
    return undefined;
  } catch (error) {
    await keys.release(address, id);
    throw error;
  }
}
