import { noteCanceller } from "../../activities/records/canceller.ts";
import type { Answer } from "../../workflows/contract/commands.ts";
import { hasCode, StepwellError } from "../../workflows/contract/errors.ts";
import type { InstanceRow } from "../../workflows/contract/records.ts";
import type { Caller } from "./caller.ts";
import { listAncestors } from "./read-models/ancestors.ts";
import type { Services } from "./services.ts";
import { type Subject, unlessGone } from "./subject.ts";

/** Cancels an instance in the name of `actor`. Undefined if Temporal no longer has it. */
export async function cancel(
  services: Services,
  caller: Caller,
  instance: Subject,
  actor: string | undefined,
): Promise<Answer | undefined> {
  if (!caller.isAdmin) await requireRootStarter(services, caller, await instance.record());
  const takeBack = actor === undefined ? undefined : await noteIfPossible(services, instance, actor);
  try {
    return await unlessGone(instance, () => services.stepwell.instance(instance.id).cancel());
  } catch (error) {
    await takeBack?.();
    throw error;
  }
}

/** An instance can be stopped even while its records cannot be reached. */
async function noteIfPossible(
  { stores }: Services,
  instance: Subject,
  actor: string,
): Promise<(() => Promise<void>) | undefined> {
  try {
    return await noteCanceller(stores.database, (await instance.record()).uid, actor);
  } catch (error) {
    if (hasCode(error, "UNAVAILABLE", "NOT_FOUND")) return undefined;
    throw error;
  }
}

/** Cancelling a child alone would take its parent past the child's approvals. */
async function requireRootStarter(
  { stores }: Services,
  { actor }: Caller,
  { uid, startedBy }: InstanceRow,
): Promise<void> {
  if (startedBy !== actor)
    throw new StepwellError("FORBIDDEN", "Only an admin, or whoever started an instance, may cancel it.");
  const [root] = await listAncestors(stores.database, uid);
  if (root)
    throw new StepwellError(
      "FORBIDDEN",
      `Only an admin may cancel a part of an instance. Cancel "${root.id}" instead.`,
    );
}
