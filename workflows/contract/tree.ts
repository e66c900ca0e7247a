/** An instance and its descendants. */
import type { Progress, StatusName, Usage } from "./instance.ts";

/** A descendant's task has an id such as `t1-k3x9qa@review-5f2a`, which ends in the id of the instance that owns it. */
export function ownerOfTask(task: string): string | undefined {
  const at = task.indexOf("@");
  return at < 0 ? undefined : task.slice(at + 1);
}

/** One instance of a tree, as the records have it. */
export interface TreeRow {
  id: string;
  /** The id of the instance that called it. Null for the one that was asked for. */
  parent: string | null;
  /** The parent's node that called it. */
  node: string | null;
  label: string | null;
  process: string;
  status: StatusName;
  nodes: string[];
  /** Of each `forEach` that it is in or has been through, by node. */
  progress: Record<string, Progress>;
  /** With its descendants', also of those that are still running. */
  usage: Charges;
  /** It or a descendant has an open incident. */
  incident?: true;
  /** Those of its items that have a label or have failed. The item of a `call` is a row of its own instead. */
  items: TreeItem[];
}

export type Spent = Omit<Usage, "cachedTokens">;

/** What the ledger has charged. `estimated` is the part of it for calls that were cut off, and so were charged in full. */
export type Charges = Spent & { estimated?: Spent };

export type TreeStatus = "pending" | "in progress" | "completed" | "blocked";

export interface TreeItem {
  node: string;
  /** For `stepwell prompt`. */
  visit: number;
  index: number;
  label: string | null;
  status: TreeStatus;
  /** Why it is blocked. */
  reason: string | null;
  /** With that of its earlier runs under the same label. */
  usage: Charges;
}
