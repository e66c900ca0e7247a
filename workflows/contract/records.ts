/** What the HTTP API reads from the records. */

import type { Failure } from "./errors.ts";
import type { StatusName, Task, Usage, Warning } from "./instance.ts";
import type { Json, JsonObject } from "./json.ts";
import type { Listing } from "./listing.ts";
import type { Charges } from "./tree.ts";

/** `next` is the `after` for the following page, or null on the last. */
export interface Page<Item> {
  items: Item[];
  next: string | null;
}

export interface InstanceRow extends Listing {
  id: string;
  /** Tells apart instances that had the same id. */
  uid: string;
  tenant: string;
  process: string;
  version: number | null;
  status: StatusName;
  nodes: string[];
  usage: Usage;
  warnings: Warning[];
  startedBy: string | null;
  startedAt: string;
  closedAt: string | null;
  result?: Json;
  error?: Failure;
  /** The rest is only in lists. These two are the first few things that its input and its result say. */
  summary?: string;
  resultSummary?: string;
  /** The `end` node that it has reached. */
  end?: string;
  /** It or a descendant has an open incident. */
  incident?: true;
  /** With its descendants'. Unlike `usage`, it also counts embeddings and calls that gave no answer. */
  charges?: Charges;
}

export interface TaskRow extends Task {
  instance: string;
  process: string;
  /** Those of its instance. */
  key?: string;
  title?: string;
  summary?: string;
  openedAt: string;
  /** The rest is for a closed task. */
  state?: "decided" | "withdrawn";
  closedAt?: string;
  /** Null for a task that was withdrawn. `data` is the filled-in form. */
  reply?: { decision: string; by: string; comment: Json; data: Json } | null;
}

export interface ProcessRow {
  name: string;
  version: number;
  deployedAt: string;
}

export interface Deployment {
  name: string;
  version: number;
  changed: boolean;
}

/** One request to a model. A call that was cut off by a crash has only the fields that are not optional. */
export interface ModelCallRow {
  node: string;
  visit: number;
  /** Its name in the configuration. */
  model: string;
  /** `estimated`: what it came to is not known, so the most was charged. `released`: the provider refused it. */
  state: "reserved" | "settled" | "estimated" | "released";
  inputTokens: number;
  outputTokens: number;
  cost: number;
  startedAt: string;
  ms?: number;
  /**
   * `messages`, `tools`, `output`, `maxTokens` and `params`, as they were sent. Of an attachment, only its name,
   * type and size.
   */
  request?: JsonObject;
  /** The prompt's tokens by layer, what went in, and what was left out or missing. */
  report?: JsonObject;
  answer?: JsonObject;
  error?: string;
}

/** What holds words of an erased instance, and stays. Each is a list of ids, or for uploads of folders. */
export type Remains = Record<"instances" | "knowledge" | "documents" | "uploads", string[]>;

export interface Erased {
  instances: number;
  runs: number;
  remains: Remains;
  /** Temporal has not finished deleting the runs yet. */
  deleting?: true;
}
