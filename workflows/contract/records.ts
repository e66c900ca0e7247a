/** What the HTTP API reads from the records. */
import type { Failure } from "./errors.ts";
import type { StatusName, Task, Usage, Warning } from "./instance.ts";
import type { Json } from "./json.ts";

/** `next` is the `after` for the following page, or null on the last. */
export interface Page<Item> {
  items: Item[];
  next: string | null;
}

export interface InstanceRow {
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
}

export interface TaskRow extends Task {
  instance: string;
  process: string;
  openedAt: string;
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
