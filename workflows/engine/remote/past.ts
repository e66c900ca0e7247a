/** All that HISTORY stands for, as `recall` reads it. */
import { resolve, type ValueStore } from "../../context/values.ts";
import type { InstanceEvent } from "../../contract/events.ts";
import { isWithin, lineage } from "../branches.ts";
import type { Link } from "../journal.ts";

/** The end of a visit, as the records have it. */
export interface Ended {
  event: Pick<InstanceEvent, "node" | "visit" | "data">;
  link: Link | null | undefined;
  branch: string;
  live: boolean;
}

/** Older visits than these are not read. */
export const RECALLED_VISITS = 20_000;
const MOST_CHARS = 32 * 1024 * 1024;

/**
 * One line for each visit that led to `branch`, oldest first. `ended` is in the same order. A visit in another branch
 * counts only once its join has fired, which shows in a later visit of a branch around both.
 */
export async function pastOf(ended: Ended[], branch: string, store: ValueStore): Promise<string> {
  const around = lineage(branch);
  const passed = new Set<string>();
  const lines: string[] = [];
  let chars = 0;
  for (const { event, link, branch: where, live } of ended.toReversed()) {
    if (!live && !event.data.alone) continue;
    if (around.includes(where)) passed.add(where);
    if (![...passed].some((outer) => isWithin(where, outer))) continue;
    const entry = (link && ("base" in link ? link.base : link.change))?.history?.at(-1);
    const output = await resolve(event.data.output ?? null, store, MOST_CHARS - chars);
    const reason = entry && "reason" in entry ? entry.reason : undefined;
    const line = JSON.stringify({ visit: event.visit, node: event.node, reason, output });
    lines.push(line);
    chars += line.length;
    if (chars > MOST_CHARS) break;
  }
  return lines.reverse().join("\n");
}
