import type { Json, JsonObject } from "../contract/json.ts";
import type { Known } from "../contract/knowledge.ts";
import { applyFold, type Entry, type Fold } from "./history.ts";

/** A node's latest finished visit on the live path. */
export type VisitRef = {
  visit: number;
  /** The branch that it ran in. */
  branch: string;
  /** The joins, outermost first, that carried it from there into the overlay that now holds it. */
  via?: number[];
  /** The node's visit before this one on the live path, if it is in a loop. */
  before?: number;
} & Provenance;

/** What a visit's result was made from, and what else is needed to keep it after a send-back. */
export type Provenance = {
  /** A hash of all that went into it. Without one, the result cannot be kept. */
  inputHash?: string;
  /** For a `forEach` whose items stand one by one: each item's hash and visit, or null. It may be a reference. */
  items?: Json;
  /** The working files, if it wrote any. */
  files?: Mount[];
  /** What its node type wants to know in the next round. */
  memo?: JsonObject;
};

/** A variable on which branches disagree: its value at the split, and what each of them wrote. */
export type Conflict = { before: Json; branches: JsonObject };

/** A folder of working files, seen under the prefix `at`. A later mount hides an earlier one's files. */
export type Mount = { at: string; folder: string };

/**
 * What one branch has added to the context since it began. A branch sees its own overlay on top of those of the
 * branches around it, which is how it gets a copy at a split without anything being copied.
 * Values inside an overlay are never changed in place, so they can be shared.
 */
export type Overlay = {
  vars: JsonObject;
  nodes: JsonObject;
  livePath: Record<string, VisitRef>;
  history: Entry[];
  /** For each variable whose merge conflict was deferred, the join; null once somebody has set it. */
  unsettled: Record<string, string | null>;
  /** What the branches wrote, for each of those variables. */
  conflicts?: Record<string, Conflict>;
  /** A hash of every output and `set` on the way here. It is the same exactly if nothing before has changed. */
  pathHash?: string;
  files?: Mount[];
  error?: Json;
  /** The latest look-up that serves every node without a `knowledge` of its own. */
  knowledge?: Known[];
  /** The latest look-up for a node that has one. */
  selected?: { node: string; entries: Known[] };
  /** By node, what it has put aside for its next visit. */
  kept?: JsonObject;
};

/** The one way an overlay changes. A snapshot is a chain of these. */
export type Change = Partial<Overlay> & { fold?: Fold };

export function emptyOverlay(): Overlay {
  return { vars: {}, nodes: {}, livePath: {}, history: [], unsettled: {} };
}

export function applyChange(overlay: Overlay, change: Change): Overlay {
  Object.assign(overlay.vars, change.vars);
  Object.assign(overlay.nodes, change.nodes);
  Object.assign(overlay.livePath, change.livePath);
  Object.assign(overlay.unsettled, change.unsettled);
  overlay.history = applyFold([...overlay.history, ...(change.history ?? [])], change.fold);
  if (change.knowledge) overlay.knowledge = change.knowledge;
  if (change.selected) overlay.selected = change.selected;
  if (change.kept) overlay.kept = { ...overlay.kept, ...change.kept };
  if (change.conflicts) overlay.conflicts = { ...overlay.conflicts, ...change.conflicts };
  if (change.pathHash) overlay.pathHash = change.pathHash;
  if (change.files) overlay.files = change.files;
  if (change.error !== undefined) overlay.error = change.error;
  return overlay;
}

/** One new overlay from several, the outermost first. */
export function flatten(overlays: readonly Change[]): Overlay {
  return overlays.reduce<Overlay>(applyChange, emptyOverlay());
}

/** A visit's private data. The predecessor's output is kept by name, since `nodes` already holds it. */
export type Working = {
  previous: string | null;
  data: JsonObject;
  /** The WORKING keys of a send-back's comment that has not yet met an agent or a person. */
  passing?: JsonObject | undefined;
};
