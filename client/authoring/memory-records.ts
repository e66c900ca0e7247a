import type { ValueStore } from "../../workflows/context/values.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import type { InstanceEvent } from "../../workflows/contract/events.ts";
import { type FileRef, paths, VALUE_MEDIA_TYPE } from "../../workflows/contract/files.ts";
import { hashOf } from "../../workflows/contract/hash.ts";
import { type Json, jsonBytes } from "../../workflows/contract/json.ts";
import { isInSpans } from "../../workflows/engine/branches.ts";
import type { ReplyTo } from "../../workflows/engine/effects.ts";
import { type Call, type JournalRecord, type Link, linkOf } from "../../workflows/engine/journal.ts";
import type { Archive, VisitRow } from "../../workflows/engine/remote/restore.ts";
import type { Span } from "../../workflows/engine/state.ts";

const CALLS_PER_PAGE = 20;

/** What the database and the object store would hold of one instance. */
export class MemoryRecords implements Archive, ValueStore {
  readonly events: InstanceEvent[] = [];
  /** Delete from these two to see how a send-back recovers. */
  readonly snapshots = new Map<number, Link>();
  readonly eventLinks = new Map<number, Link>();
  readonly #instanceId: string;
  readonly #values = new Map<string, Json>();
  readonly #visits = new Map<number, VisitRow>();
  #calls: Call[] = [];

  constructor(instanceId: string) {
    this.#instanceId = instanceId;
  }

  add(record: JournalRecord): void {
    const { event, mark, onPath, call, compensated, abandons } = record;
    const { seq, visit = 0, node = "" } = event;
    const link = linkOf(record);
    this.events.push(event);
    if (link) for (const links of [this.snapshots, this.eventLinks]) links.set(seq, link);
    if (mark) this.#visits.set(visit, { visit, node, mark, live: false, leftAt: null });
    if (onPath) Object.assign(this.#visits.get(visit) ?? {}, { live: true, leftAt: seq });
    if (call) this.#calls.unshift(call);
    if (compensated) this.#calls = this.#calls.filter(({ key }) => key !== compensated);
    if (!abandons) return;
    for (const row of this.#visits.values())
      row.live &&= !isInSpans(abandons, { visit: row.visit, branch: row.mark.branch });
  }

  callsToCompensate(spans: Span[]): ReplyTo<"calls"> {
    const calls = this.#calls.filter((call) => isInSpans(spans, call));
    return { calls: calls.slice(0, CALLS_PER_PAGE), more: calls.length > CALLS_PER_PAGE };
  }

  async put(value: Json): Promise<FileRef> {
    const sha256 = hashOf(value);
    this.#values.set(sha256, value);
    return {
      $file: paths.value(this.#instanceId, sha256),
      mediaType: VALUE_MEDIA_TYPE,
      size: jsonBytes(value),
      sha256,
    };
  }

  async get({ sha256, $file }: FileRef): Promise<Json> {
    const value = this.#values.get(sha256);
    if (value === undefined) throw new StepwellError("NOT_FOUND", `There is no file ${$file}.`);
    return value;
  }

  async visit(visit: number): Promise<VisitRow | undefined> {
    return this.#visits.get(visit);
  }

  async nextVisit(branch: string, after: number): Promise<VisitRow | undefined> {
    return this.#liveIn(branch).find(({ visit }) => visit > after);
  }

  async earlierVisits(branch: string, before: number, most: number): Promise<VisitRow[]> {
    return this.#liveIn(branch)
      .filter(({ visit }) => visit < before)
      .slice(-most)
      .reverse();
  }

  async snapshotLink(snapshot: number): Promise<Link> {
    const link = this.snapshots.get(snapshot);
    if (!link) throw new StepwellError("NOT_FOUND", `There is no snapshot ${snapshot}.`);
    return link;
  }

  async eventLink(snapshot: number): Promise<Link | undefined> {
    return this.eventLinks.get(snapshot);
  }

  #liveIn(branch: string): VisitRow[] {
    return [...this.#visits.values()].filter(({ live, mark }) => live && mark.branch === branch);
  }
}
