/** What the core hands to `sync`: each event, with whatever must be stored along with it. */

import type { Change, Mount, Overlay, Working } from "../../context/overlay.ts";
import type { EventType, InstanceEvent } from "../../contract/events.ts";
import type { Task } from "../../contract/instance.ts";
import type { Json, JsonObject } from "../../contract/json.ts";
import type { Lesson } from "../../contract/knowledge.ts";
import type { Region } from "./branch-state.ts";
import type { Ancestry, Pin, Reply, Span } from "./state.ts";

/** One link of a snapshot chain. It is numbered by its event. */
export type Link = { parent: number; change: Change } | { base: Overlay };

/** Where a visit began: all that is needed, with the snapshots that it names, to begin there again. */
export interface Checkpoint {
  branch: string;
  snapshot: number;
  working: Working;
  /** For a join: its region, and how each branch had ended. */
  region?: Region & { arrivals: Record<string, { snapshot: number; previous: string | null }> };
}

/** A finished write. Together these are the one record of what an instance and its descendants have done to the world. */
export interface Call {
  /** The visit that made it and its number there, as `visit:call`. */
  key: string;
  node: string;
  /** Its place on the live path. */
  visit: number;
  branch: string;
  tool: string;
  args: Json;
  result: Json;
  /** The working files as it left them. */
  files: Mount[];
  /** Its tool has no `compensate`. */
  irreversible?: true;
  /** The descendant that made it. Then `node`, `visit` and `branch` are those of the call that led there. */
  by?: { uid: string; id: string; node: string };
}

/** Some of the writes of an instance. A descendant's count as those of the visit that called it. */
export interface CallScope {
  /** The label that the calls are being given, so that those which have it are not listed again. */
  except?: string;
  spans: Span[];
  /** Not those of these visits or items. It is a list of numbers, or a reference to one. */
  sparing?: Json;
  /** Only those of this child and its descendants. */
  child?: string;
  /** The uid of another instance, whose writes are meant instead. */
  of?: string;
}

/** All that a child starts with. It is stored before the child starts, which reads it from there. */
export interface ChildStart {
  process: Pin;
  /** As the parent holds it. */
  input: Json;
  startedBy: string | null;
  ancestry: Ancestry;
  processes: Record<string, Pin>;
}

export interface TaskRecord extends Task {
  visit: number | null;
  exclude: string[];
  state: "open" | "decided" | "withdrawn";
  reply?: Reply;
}

export interface JournalRecord<Type extends EventType = EventType> {
  event: InstanceEvent<Type>;
  /** A change leaves out the event's own `data.output`. Read it with `linkOf`. */
  link?: Link;
  checkpoint?: Checkpoint;
  /** The WORKING layer, when a visit is entered or left. */
  working?: JsonObject;
  /** The visit has joined the live path. */
  onPath?: true;
  /** HISTORY shows only part of the event's `data.output`. */
  shortened?: true;
  tasks?: TaskRecord[];
  call?: Call;
  /** Writes from before the record held those that cannot be undone. See `CallState.unrecorded`. */
  olderCalls?: Call[];
  /** The write no longer stands in its own right: it was compensated, or a later visit has taken it over. */
  compensated?: Pick<Call, "key" | "by">;
  /** The write stands although its work was dropped. Work that could repeat it finds it by the `label`. */
  left?: Pick<Call, "key" | "by"> & { label: string };
  /** The child with this id has not completed, so its writes stand for nothing. */
  strands?: string;
  /** The writes of this visit and its children get the label. See `FAILED_VISIT`. */
  failed?: { visit: number; label: string };
  /** The writes and children of the visit `from` are now those of another. */
  moves?: { from: number; visit: number; branch: string };
  child?: { id: string; visit: number; branch: string; label: string | null; start: ChildStart };
  /** They are filed under the visit's place on the live path, and replace any that are there. */
  lessons?: { visit: number; items: Lesson[] };
  abandons?: Span[];
}

/** A record's link, with the node's output put back into it. */
export function linkOf({ event, link }: Pick<JournalRecord, "event" | "link">): Link | undefined {
  if (!link || "base" in link || event.type !== "node.completed") return link;
  const { output, alone } = event.data;
  if (output === undefined || alone) return link;
  return { ...link, change: { ...link.change, nodes: { ...link.change.nodes, [String(event.node)]: output } } };
}
