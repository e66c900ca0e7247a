/** What `manifest.json` says about a bundle. Each `entry` and `folder` is a path inside the bundle. */
import type { FileRef } from "../../../workflows/contract/files.ts";
import type { InstanceRow } from "../../../workflows/contract/records.ts";

export interface BundledFile extends FileRef {
  entry: string;
}

export interface BundledInstance extends InstanceRow {
  /** The id of the instance that called it. Null for the one that was exported. */
  parent: string | null;
  folder: string;
  /** How many it had when it was read. An open instance may have more by now. */
  events: number;
  modelCalls: number;
  /** Each version that it has run on, in order. */
  definitions: { version: number; entry: string }[];
  /** Its own, and the uploads that it refers to. */
  files: BundledFile[];
}

export interface Omission {
  instance: string;
  /** The path of a file. Without one, the whole instance is left out. */
  file?: string;
  reason: string;
}

export interface Manifest {
  format: 1;
  id: string;
  tenant: string;
  exportedAt: string;
  /** Null without sign-in. */
  exportedBy: string | null;
  leftOut: Omission[];
  instances: BundledInstance[];
}
