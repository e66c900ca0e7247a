/** What workers do for a tree of instances, over any store. */

import { offload, resolve, type ValueStore } from "../../../workflows/context/values.ts";
import { type Failure, failureOf, hasCode } from "../../../workflows/contract/errors.ts";
import {
  isClosed,
  type StatusName,
  type Task,
  type Usage,
  type Warning,
} from "../../../workflows/contract/instance.ts";
import { type Json, jsonBytes } from "../../../workflows/contract/json.ts";
import { toolEntriesOf } from "../../../workflows/definition/common/tools-and-checks.ts";
import { processesCalledByHandlers } from "../../../workflows/definition/handlers.ts";
import { toolHoldersOf } from "../../../workflows/definition/lookup.ts";
import type { Definition } from "../../../workflows/definition/schema.ts";
import type { ChildReport } from "../../../workflows/engine/core/effects.ts";
import type { Pin } from "../../../workflows/engine/core/state.ts";

/** A hundred tasks must fit in an ancestor's state. Their owners have the rest. */
const DETAILS_BYTES = 2048;

export interface Catalogue {
  /** Throws `UNKNOWN_PROCESS`. */
  find(process: string): Promise<Pin>;
  load(hash: string): Promise<Definition>;
  /** Whether a name in `tools` is that of a tool or a pack, which go before a process. */
  isTool(name: string): boolean;
}

/** Whether it may have tasks that its starter must leave to others, itself or in a child. */
function needsOthers({ nodes, selfApproval, on }: Definition): boolean {
  return (
    processesCalledByHandlers({ on }).length > 0 ||
    Object.values(nodes).some(
      (node) => node.type === "call" || (node.type === "human" && (node.selfApproval ?? selfApproval) !== "allow"),
    )
  );
}

/** Every process that can be reached from the root, or undefined for one that calls none. Throws `UNKNOWN_PROCESS`. */
export async function pinProcesses(root: Pin, catalogue: Catalogue): Promise<Record<string, Pin> | undefined> {
  const pins = new Map<string, Pin>();
  const queue = [root];
  for (const { hash } of queue) {
    const definition = await catalogue.load(hash);
    const nodes = Object.values(definition.nodes);
    const calls = [
      ...nodes.flatMap((node) => (node.type === "call" ? node.process : [])),
      ...processesCalledByHandlers(definition),
    ];
    const tools = nodes
      .flatMap(toolHoldersOf)
      .flatMap(toolEntriesOf)
      .map(({ name }) => name);
    for (const name of [...calls, ...tools.filter((one) => one !== "recall" && !catalogue.isTool(one))]) {
      if (pins.has(name)) continue;
      // A tool that this worker does not know is for the model's worker to report.
      const pin =
        name === root.name
          ? root
          : await catalogue
              .find(name)
              .catch((error) =>
                !calls.includes(name) && hasCode(error, "UNKNOWN_PROCESS") ? undefined : Promise.reject(error),
              );
      if (!pin) continue;
      const called = await catalogue.load(pin.hash);
      const learns = Object.values(called.nodes).some(({ type, learn }) => learn || type === "conversation");
      pins.set(name, { ...pin, ...(needsOthers(called) && { needsOthers: true }), ...(learns && { learns }) });
      queue.push(pin);
    }
  }
  return pins.size > 0 ? Object.fromEntries(pins) : undefined;
}

/** A descendant's task as an ancestor lists it: with the smaller of its details, and the names of the others. */
export function listedTask({ details, ...task }: Task): Task {
  let room = DETAILS_BYTES;
  const fields = Object.entries(details).sort(([, a], [, b]) => jsonBytes(a) - jsonBytes(b));
  const leftOut = fields.flatMap(([key, value]) => {
    room -= jsonBytes(value);
    return room < 0 ? key : [];
  });
  const kept = Object.entries(details).filter(([key]) => !leftOut.includes(key));
  return { ...task, details: { ...Object.fromEntries(kept), ...(leftOut.length > 0 && { leftOut }) } };
}

export interface ChildStanding {
  status: StatusName;
  result?: Json | undefined;
  error?: Failure | undefined;
  usage: Usage;
  warnings: Warning[];
}

/** Undefined while the child runs. */
export async function endOf(
  child: ChildStanding,
  stores: { child: ValueStore; parent: ValueStore },
  inlineBytes: number,
): Promise<ChildReport["end"]> {
  const { status, result = null, usage, warnings } = child;
  if (!isClosed(status)) return undefined;
  if (!status.startsWith("completed")) {
    const error = child.error ?? { code: status.toUpperCase(), message: `It was ${status}.` };
    return { outcome: { error }, usage, warnings };
  }
  try {
    return {
      outcome: { result: await offload(await resolve(result, stores.child), stores.parent, inlineBytes) },
      usage,
      warnings,
    };
  } catch (error) {
    if (!hasCode(error, "DAMAGED", "NOT_FOUND", "TOO_LARGE")) throw error;
    return { outcome: { error: failureOf(error) }, usage, warnings };
  }
}
