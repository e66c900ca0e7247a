import { workflowInfo } from "@temporalio/workflow";
import { jsonBytes } from "../contract/json.ts";
import type { JournalRecord } from "../engine/core/journal.ts";
import type { State } from "../engine/core/state.ts";
import { type Batch, packRecords, type Receipt, type StorageActivities } from "../engine/core/storage.ts";
import { openVisits } from "../engine/core/waiting.ts";
import { progressByNode, statusName } from "../engine/queries.ts";
import { activityFailure, callStorage } from "./activities.ts";
import { Alarm } from "./alarm.ts";
import type { Allowance } from "./allowance.ts";
import { Pace } from "./pace.ts";

const BATCH_BYTES = 512 * 1024;
/** The first try gives up early, only so that `status` can show the trouble. The second never does. */
const FIRST_TRY = { attempts: 1, ms: 10_000 };
const SILENCE =
  "No storage worker has answered. Either none is running (stepwell worker --role storage), " +
  "or the store at DATABASE_URL or S3_ENDPOINT hangs.";

interface Listener {
  stored(seq: number, receipt: Receipt): void;
  wake(): void;
}

/** Sends the core's records to `sync`: in order, in batches, one at a time, and off the path of the steps. */
export class Outbox {
  /** The store's hash of the last batch. */
  head: string | null;
  error: string | undefined;
  readonly #listener: Listener;
  readonly #alarm = new Alarm();
  readonly #pace = new Pace();
  #records: JournalRecord[] = [];
  #sending = false;
  #sentAt = 0;

  constructor(head: string | null, listener: Listener) {
    this.head = head;
    this.#listener = listener;
  }

  get isEmpty(): boolean {
    return !this.#sending && this.#records.length === 0;
  }

  add(records: readonly JournalRecord[]): void {
    for (const record of records) this.#records.push(record);
  }

  /** Sends a batch if one is due, and gives it. "later": one is due, but has to wait for the next workflow task. */
  send(state: State, allowance: Allowance, urgent: boolean): Batch | "later" | undefined {
    if (this.#sending || this.#records.length === 0) return undefined;
    const wait = this.#sentAt + this.#pace.gatherMs - Date.now();
    if (wait > 0 && !urgent && state.journal.awaited <= state.journal.stored) {
      this.#alarm.set(wait, "store the latest records", () => {
        this.#sentAt = 0;
        this.#listener.wake();
      });
      return undefined;
    }
    const { batch, bytes } = this.#nextBatch(state);
    if (!allowance.take(bytes)) return "later";
    this.#alarm.clear();
    this.#records = this.#records.slice(batch.journal.length);
    [this.#sending, this.#sentAt] = [true, Date.now()];
    // Nothing here fails but a broken invariant, and then the rejection fails the workflow task, as it should.
    void this.#store(state, batch);
    return batch;
  }

  #nextBatch(state: State): { batch: Batch; bytes: number } {
    const records = packRecords(this.#records);
    let bytes = 0;
    const tooMany = records.findIndex((record, at) => {
      const size = jsonBytes(record);
      if (at > 0 && bytes + size > BATCH_BYTES) return true;
      bytes += size;
      return false;
    });
    const { process, startedBy, startedAt, journal } = state;
    const batch: Batch = {
      header: { process, startedBy, startedAt, ancestors: state.ancestry?.ancestors.map(({ uid }) => uid) },
      previous: this.head,
      journal: tooMany < 0 ? records : records.slice(0, tooMany),
    };
    if (tooMany < 0) {
      const nodes = [...new Set(openVisits(state).map(({ node }) => node))];
      batch.standing = {
        status: statusName(state, journal.written),
        nodes,
        usage: state.budget.usage,
        warnings: [...state.status.warnings],
        progress: { ...state.forEach.progress, ...progressByNode(state) },
        irreversible: Object.values(state.calls.irreversible)[0]?.tool,
      };
    }
    return { batch, bytes };
  }

  async #store({ identity }: State, batch: Batch): Promise<void> {
    const [first = 0, last = 0] = [batch.journal.at(0)?.event.seq, batch.journal.at(-1)?.event.seq];
    const [summary, began] = [`store events ${first} to ${last}`, Date.now()];
    const sent: Parameters<StorageActivities["sync"]> = [identity, batch, workflowInfo().runId];
    let receipt = await callStorage("sync", sent, summary, FIRST_TRY).catch((error) => this.#note(error));
    while (!receipt) receipt = await callStorage("sync", sent, `${summary}, again`).catch((error) => this.#note(error));
    this.#pace.note(Date.now() - began);
    [this.head, this.error, this.#sending] = [receipt.hash, undefined, false];
    this.#listener.stored(last, receipt);
  }

  #note(error: unknown): undefined {
    const { code, message } = activityFailure(error);
    this.error = code === "TIMEOUT" ? SILENCE : message;
    this.#listener.wake();
    return undefined;
  }
}
