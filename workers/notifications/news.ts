/** What there is to tell about an event, read from the records as they stand when it is sent. */
import type { Definitions } from "../../activities/records/definitions.ts";
import type { Occasion } from "../../infra/config/notify.ts";
import type { Database } from "../../infra/database/database.ts";
import type { EventType, InstanceEvent } from "../../workflows/contract/events.ts";
import type { TaskKind } from "../../workflows/contract/instance.ts";
import { type JsonObject, own } from "../../workflows/contract/json.ts";
import { plainTitle } from "../../workflows/contract/listing.ts";

export const EVENTS_OF_OCCASION = {
  assigned: ["task.assigned"],
  reminded: ["task.reminded"],
  copied: ["task.opened"],
  ended: ["instance.completed", "instance.failed", "instance.cancelled", "instance.terminated"],
} as const satisfies Record<Occasion, EventType[]>;

export interface TaskFacts {
  id: string;
  kind: TaskKind;
  isOpen: boolean;
  assignees: string[];
  excluded: string[];
  /** It may hold values of the instance. */
  title: string | undefined;
  /** The node's title without any values, or else its id. */
  step: string;
}

interface InstanceFacts {
  id: string;
  tenant: string;
  process: string;
  title: string | null;
  key: string | null;
  startedBy: string | null;
}

export type Outcome = "completed" | "failed" | "cancelled";

export type News = {
  /** The same for every attempt. */
  id: string;
  instance: InstanceFacts;
  link: string;
} & (
  | { occasion: "ended"; outcome: Outcome }
  /** `seats` are those whom the event concerns. */
  | { occasion: Exclude<Occasion, "ended">; task: TaskFacts; seats: string[] }
);

type Event = InstanceEvent<(typeof EVENTS_OF_OCCASION)[Occasion][number]>;
type EventRow = Event & InstanceFacts & { version: number | null };
type TaskRow = Omit<TaskFacts, "title" | "step"> & { node: string | null; details: JsonObject };

export interface Sources {
  database: Database;
  definitions: Definitions;
  consoleUrl: string;
}

/** Undefined if the instance has been erased, or the task has nobody in `cc`. */
export async function readNews(sources: Sources, uid: string, seq: number): Promise<News | undefined> {
  const { database, consoleUrl } = sources;
  const [row] = await database.query<EventRow>(
    `select type, data, id, instances.tenant, process, version, title, key, started_by as "startedBy"
     from events join instances using (uid) where uid = $1 and seq = $2`,
    [uid, seq],
  );
  if (!row) return undefined;
  const { id, tenant, process, title, key, startedBy } = row;
  const about = { id: `${uid} ${seq}`, instance: { id, tenant, process, title, key, startedBy } };
  const linkTo = (...path: string[]): string => [consoleUrl.replace(/\/+$/, ""), ...path.map(segmentOf)].join("/");
  if (row.type !== "task.assigned" && row.type !== "task.reminded" && row.type !== "task.opened") {
    const outcome =
      row.type === "instance.completed" ? "completed" : row.type === "instance.failed" ? "failed" : "cancelled";
    return { ...about, link: linkTo("instances", id), occasion: "ended", outcome };
  }
  const concerned = concernOf(row);
  const task = concerned.seats.length > 0 && (await readTask(sources, uid, row.data.task, row));
  return task ? { ...about, ...concerned, link: linkTo("tasks", id, task.id), task } : undefined;
}

function concernOf({ type, data }: InstanceEvent<"task.assigned" | "task.reminded" | "task.opened">): {
  occasion: Exclude<Occasion, "ended">;
  seats: string[];
} {
  if (type === "task.assigned") return { occasion: "assigned", seats: data.added };
  if (type === "task.reminded") return { occasion: "reminded", seats: data.assignees };
  const { cc } = data.details;
  return { occasion: "copied", seats: data.kind === "human" && Array.isArray(cc) ? cc.map(String) : [] };
}

async function readTask(
  { database, definitions }: Sources,
  uid: string,
  id: string,
  { process, version }: EventRow,
): Promise<TaskFacts | undefined> {
  const [row] = await database.query<TaskRow>(
    `select id, kind, node, state = 'open' as "isOpen", assignees, excluded, details from tasks where uid = $1 and id = $2`,
    [uid, id],
  );
  if (!row) return undefined;
  const { node, details, ...task } = row;
  // An instance that only compensates another's writes has incidents, but no definition.
  const definition = version === null ? undefined : await definitions.loadVersion(process, version);
  const written = own(definition?.nodes, node ?? "")?.title;
  return {
    ...task,
    title: typeof details.title === "string" ? details.title : undefined,
    step: written ? plainTitle(written) : (node ?? ""),
  };
}

/** Also encodes what a mail or chat program would take for markup, or for the end of a link. */
function segmentOf(text: string): string {
  return encodeURIComponent(text.toWellFormed()).replace(/[!'()*~]/g, (sign) => `%${sign.charCodeAt(0).toString(16)}`);
}
