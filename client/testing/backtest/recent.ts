/** Reads a process's recent instances from the HTTP server, and backtests each. */
import { hasCode, StepwellError } from "../../../workflows/contract/errors.ts";
import { ofType } from "../../../workflows/contract/events.ts";
import type { Layers } from "../../../workflows/contract/instance.ts";
import type { InstanceRow } from "../../../workflows/contract/records.ts";
import type { Definition } from "../../../workflows/definition/schema.ts";
import { mapAtOnce } from "../../sdk/map-at-once.ts";
import type { Records } from "../../sdk/records.ts";
import { wholeEvents } from "../scenarios/live.ts";
import type { Fakes } from "../simulator/fakes.ts";
import { type Backtested, backtestOne } from "./backtest.ts";
import { type Recording, recordingOf } from "./recording.ts";

const PAGE = 500;
const READ_AT_ONCE = 4;

export interface Selection {
  last: number;
  from?: string | undefined;
  tenant?: string | undefined;
}

export interface Backtest {
  instances: Backtested[];
  /** The versions that they ran on. */
  versions: Definition[];
}

export async function backtestRecent(
  records: Records,
  stage: Fakes,
  changed: Definition,
  selection: Selection,
): Promise<Backtest> {
  const rows = await recentRows(records, changed.name, selection);
  const versions = new Map<number | null, Definition>();
  for (const version of new Set(rows.map((row) => row.version))) {
    const path = `/processes/${encodeURIComponent(changed.name)}`;
    versions.set(
      version,
      (await records.json<{ definition: Definition }>(path, { version: version ?? undefined })).definition,
    );
  }
  const found = await mapAtOnce(rows, READ_AT_ONCE, async ({ id, version }) => {
    const recording = await readRecording(records, id);
    return recording ? backtestOne(stage, recording, versions.get(version) ?? changed, changed) : [];
  });
  return { instances: found.flat(), versions: [...versions.values()] };
}

/** Newest first. */
async function recentRows(
  records: Records,
  process: string,
  { last, from, tenant }: Selection,
): Promise<InstanceRow[]> {
  // This route refuses somebody who may not inspect the process, and so would get its events without their data.
  await records.json(`/processes/${encodeURIComponent(process)}/reviews`, { tenant });
  const rows = new Map<string, InstanceRow>();
  for (let after: string | undefined; rows.size < last; ) {
    const filter = {
      process,
      children: true,
      limit: Math.min(PAGE, last),
      ...(from && { from }),
      ...(tenant && { tenant }),
    };
    const { items, next } = await records.instances({ ...filter, ...(after && { after }) });
    // An id that has been used again gives the events of its latest instance.
    for (const row of items) if (row.version !== null && !rows.has(row.id)) rows.set(row.id, row);
    if (next === null) break;
    after = next;
  }
  if (rows.size > 0) return [...rows.values()].slice(0, last);
  throw new StepwellError("NOT_FOUND", `"${process}" has no instance to replay${from ? ` since ${from}` : ""}.`);
}

/** Undefined for one that has been erased meanwhile. */
async function readRecording(records: Records, id: string): Promise<Recording | undefined> {
  try {
    const events = await wholeEvents(records, id);
    const informed = events.filter(ofType("knowledge.injected")).filter(({ data }) => data.entries.length > 0);
    const knowledge = [];
    for (const { visit } of informed)
      knowledge.push(
        ...(await records.json<Layers>(`/instances/${encodeURIComponent(id)}/context`, { visit })).KNOWLEDGE,
      );
    return recordingOf(id, events, knowledge);
  } catch (error) {
    if (hasCode(error, "NOT_FOUND")) return undefined;
    throw error;
  }
}
