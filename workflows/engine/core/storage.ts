/** The activities that the shell calls for itself, and not on the core's behalf. */

import type { Failure } from "../../contract/errors.ts";
import type { Progress, Start, StatusName, Usage, Warning } from "../../contract/instance.ts";
import type { Json } from "../../contract/json.ts";
import type { Definition } from "../../definition/schema.ts";
import type { ChildStart, JournalRecord } from "./journal.ts";
import type { Identity, Settings, State } from "./state.ts";
import type { Ending } from "./work-state.ts";

export type Opened = {
  settings: Settings;
  searchAttributes: boolean;
  process: State["process"];
  child?: Pick<ChildStart, "ancestry" | "startedBy">;
} & (
  | { definition: Definition; input: Json; key?: string | undefined }
  | { refusal: Failure }
  /** The id has been used before. Nothing runs and nothing is stored, and the workflow ends like this. */
  | { repeats: { ending: Ending; usage: Usage; warnings: Warning[] } }
  /** The uid of the ended instance whose writes are to be compensated. */
  | { compensates: string }
);

/** A record whose `working.previous` is left out, because an earlier record of the batch carries that value. */
export type PackedRecord = JournalRecord & { previousIn?: number };

export interface Batch {
  header: Pick<State, "process" | "startedBy" | "startedAt"> & { ancestors?: string[] | undefined };
  /** The hash of the batch before this one, as the store gave it. */
  previous: string | null;
  /**
   * Engine 1 calls this `records`. A worker of that release throws on a batch without those before it has written
   * anything, and so leaves it to a retry on a worker that knows today's records.
   */
  journal: PackedRecord[];
  /** How the instance stands after these records. Absent while more are waiting. */
  standing?: {
    status: StatusName;
    nodes: string[];
    usage: Usage;
    warnings: Warning[];
    progress: Record<string, Progress>;
    irreversible: string | undefined;
  };
}

export interface Receipt {
  hash: string;
  /** `previous` was not the store's latest batch, as happens after an operator's reset. */
  diverged: boolean;
}

export interface Origin {
  /** When the workflow was started, in epoch milliseconds. */
  at: number;
  /** The workflow that started it, if one did. */
  parent?: string | undefined;
  /** Its starter has asked Temporal to refuse an id that has been used, as Stepwell's own clients do. */
  needsNewId?: boolean;
}

export interface StorageActivities {
  open(instance: Identity, start: Start, origin: Origin): Promise<Opened>;
  definition(instance: Identity, hash: string): Promise<Definition>;
  /**
   * Ordered and idempotent: the same batch again changes nothing, and gets the same receipt.
   * `run` is the id of the run that sends it. Engine 1 gives none.
   */
  sync(instance: Identity, batch: Batch, run?: string): Promise<Receipt>;
}

const SHARED_CHARS = 40;

/** One visit's output is the next one's `previous`, twice over. It travels once. */
export function packRecords(records: readonly JournalRecord[]): PackedRecord[] {
  const carriers = new Map<Json | undefined, number>();
  return records.map((record, at) => {
    const { previous, ...rest } = record.working ?? {};
    const isLarge =
      typeof previous === "string" ? previous.length > SHARED_CHARS : typeof previous === "object" && previous;
    const previousIn = isLarge ? carriers.get(previous) : undefined;
    carriers.set(carriedBy(record), at);
    return previousIn === undefined ? record : { ...record, working: rest, previousIn };
  });
}

export function unpackRecords(packed: readonly PackedRecord[]): JournalRecord[] {
  const records: JournalRecord[] = [];
  for (const { previousIn, ...record } of packed) {
    const carrier = records[previousIn ?? -1];
    records.push(
      carrier ? { ...record, working: { previous: carriedBy(carrier) ?? null, ...record.working } } : record,
    );
  }
  return records;
}

function carriedBy({ event, working }: JournalRecord): Json | undefined {
  return "output" in event.data ? event.data.output : working?.previous;
}
