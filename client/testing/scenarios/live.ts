import { setTimeout as delay } from "node:timers/promises";
import type { Command } from "../../../workflows/contract/commands.ts";
import type { InstanceEvent } from "../../../workflows/contract/events.ts";
import type { Status } from "../../../workflows/contract/instance.ts";
import { nodeOf } from "../../../workflows/definition/lookup.ts";
import type { Definition } from "../../../workflows/definition/schema.ts";
import { durationMs } from "../../../workflows/definition/time/duration.ts";
import type { InstanceHandle } from "../../sdk/instance.ts";
import type { Records } from "../../sdk/records.ts";
import type { Subject } from "./play.ts";
import { wholeValue } from "./record.ts";

/** Records are stored behind the steps, for about this long. */
const RECORDS_LAG_MS = 1500;

export async function allEvents(records: Records, id: string): Promise<InstanceEvent[]> {
  const events: InstanceEvent[] = [];
  for await (const event of records.events(id)) events.push(event);
  return events;
}

/** With their references read in. */
export async function wholeEvents(records: Records, id: string): Promise<InstanceEvent[]> {
  const events: InstanceEvent[] = [];
  for (const event of await allEvents(records, id))
    events.push({ ...event, data: await wholeValue(records, id, event.data) } as InstanceEvent);
  return events;
}

/** An instance on Temporal. `signal` bounds how long it may take to come to rest. */
export function liveSubject(
  definition: Definition,
  instance: InstanceHandle,
  records: Records,
  signal: AbortSignal,
): Subject {
  const isAtRest = ({ status, active, tasks }: Status): boolean => {
    const waits = ({ node }: { node: string }): boolean =>
      "message" in nodeOf(definition, node) ||
      "rooms" in nodeOf(definition, node) ||
      tasks.some((task) => task.node === node);
    return status === "interrupted" || ((status === "paused" || active.length > 0) && active.every(waits));
  };
  return {
    atRest: () => instance.waitFor(isAtRest, signal),
    send: (name, body) => instance.send(name, body as Command),
    wait: (duration) => delay(durationMs(duration), undefined, { signal }),
    async cancel() {
      await instance.cancel();
      await instance.waitFor(() => false, signal);
    },
    async events() {
      if (["running", "paused"].includes((await instance.status()).status)) await delay(RECORDS_LAG_MS);
      return allEvents(records, instance.id);
    },
    vars: async () => (await instance.context()).PROCESS.vars,
    whole: (value) => wholeValue(records, instance.id, value),
  };
}
