/** Starts that a Temporal Schedule makes. It cannot sign each, so it carries one signature for all. */
import { type Claim, claimOf } from "./signing.ts";

export function scheduleClaim(argument: object): Claim {
  return claimOf("schedule", argument);
}

/** Temporal names each start after its schedule and its time. */
export function scheduleOf(instanceId: string): string | undefined {
  return /^(.+)-\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/.exec(instanceId)?.[1];
}
