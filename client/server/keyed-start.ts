/** Starting an instance whose process may have a `key`. */
import { keyOf } from "../../activities/logic/effects/key.ts";
import { checkInput } from "../../activities/logic/effects/open.ts";
import { type KeyAddress, Keys } from "../../activities/records/keys.ts";
import { DEFAULT_TENANT, type Start } from "../../workflows/contract/instance.ts";
import type { Caller } from "./caller.ts";
import type { Services } from "./services.ts";
import { describeWorkflow, rethrowing } from "./subject.ts";

/** Throws unless the caller may start this process with this input. Gives the key, if the instance will have one. */
export async function checkStart(
  { definitions, policies, configuration }: Services,
  caller: Caller,
  { process, input, actor, tenant }: Pick<Start, "process" | "input" | "actor" | "tenant">,
): Promise<KeyAddress | undefined> {
  const definition = await definitions.load((await policies.requireStart(caller, process)).hash);
  const key = keyOf(definition, checkInput(definition, input, configuration.limits), actor ?? null);
  return key === undefined ? undefined : { tenant: tenant ?? DEFAULT_TENANT, process: definition.name, key };
}

/**
 * Calls `start`, unless another open instance has the key: then it gives that one's id. The key is reserved first, so
 * a refused start leaves no instance behind and uses no id up, and no worker has to be running.
 */
export async function startUnderKey(
  { stores, stepwell: { temporal }, reader }: Services,
  address: KeyAddress | undefined,
  id: string,
  start: () => Promise<unknown>,
): Promise<string | undefined> {
  if (!address) return start().then(() => undefined);
  const failed = rethrowing(id);
  // An id that has been used starts nothing new, whoever has the key by now.
  const isUsed =
    (await describeWorkflow(temporal, id, failed)) ?? (await reader.instance(id, undefined, address.tenant));
  if (isUsed) return start().then(() => undefined);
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
