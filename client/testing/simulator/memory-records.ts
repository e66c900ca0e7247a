import type { Archive, VisitRow } from "../../../activities/logic/effects/restore.ts";
import type { Completion, Ended, PastVisits } from "../../../activities/logic/prompt/past.ts";
import type { ValueStore } from "../../../workflows/context/values.ts";
import { StepwellError } from "../../../workflows/contract/errors.ts";
import type { InstanceEvent, PublicEvent } from "../../../workflows/contract/events.ts";
import { type FileRef, paths, VALUE_MEDIA_TYPE } from "../../../workflows/contract/files.ts";
import { hashOf } from "../../../workflows/contract/hash.ts";
import { type Json, jsonBytes } from "../../../workflows/contract/json.ts";
import type { Lesson } from "../../../workflows/contract/knowledge.ts";
import { isInSpans } from "../../../workflows/engine/core/branches.ts";
import { type JournalRecord, type Link, linkOf } from "../../../workflows/engine/core/journal.ts";

/** What the database and the object store would hold of one instance. */
export class MemoryRecords implements Archive, ValueStore {
  readonly events: PublicEvent[] = [];
  /** Delete from these two to see how a send-back recovers. */
  readonly snapshots = new Map<number, Link>();
  readonly eventLinks = new Map<number, Link>();
  readonly #instanceId: string;
  readonly #values = new Map<string, Json>();
  readonly #visits = new Map<number, VisitRow>();
  readonly #lessons = new Map<number, Lesson[]>();
  readonly #ended: { event: InstanceEvent<"node.completed" | "node.failed">; link: Link }[] = [];

  constructor(instanceId: string) {
    this.#instanceId = instanceId;
  }

  add(record: JournalRecord): void {
    const { event, checkpoint, onPath, lessons, abandons } = record;
    const { seq, visit = 0, node = "" } = event;
    const link = linkOf(record);
    this.events.push(event);
    if (link) for (const links of [this.snapshots, this.eventLinks]) links.set(seq, link);
    if (checkpoint) this.#visits.set(visit, { visit, node, checkpoint, live: false, leftAt: null });
    if (onPath) Object.assign(this.#visits.get(visit) ?? {}, { live: true, leftAt: seq });
    if (lessons) this.#lessons.set(lessons.visit, lessons.items);
    if (record.link && (event.type === "node.completed" || event.type === "node.failed"))
      this.#ended.push({ event, link: record.link });
    if (!abandons) return;
    for (const row of this.#visits.values())
      row.live &&= !isInSpans(abandons, { visit: row.visit, branch: row.checkpoint.branch });
  }

  /** The stores keep a file for each scope of a visit, and read the one for the process first. */
  liveLessons(): Lesson[] {
    const byScope = (a: Lesson, b: Lesson): number => b.scope.localeCompare(a.scope);
    return [...this.#lessons]
      .sort(([a], [b]) => a - b)
      .flatMap(([visit, items]) => (this.#visits.get(visit)?.live ? items.toSorted(byScope) : []));
  }

  isLive(visit: number): boolean {
    return this.#visits.get(visit)?.live === true;
  }

  endedBefore(visit: number): Ended[] {
    return this.#ended.flatMap(({ event: { type, time, actor, ...event }, link }) => {
      const row = this.#visits.get(event.visit ?? 0);
      return row && row.visit < visit ? { event, link, branch: row.checkpoint.branch, live: row.live } : [];
    });
  }

  visitsBefore(visit: number): PastVisits {
    const rowsOf = (node: string): VisitRow[] =>
      [...this.#visits.values()].filter((row) => row.node === node && row.visit < visit);
    const completions = (): Completion[] =>
      this.#ended.flatMap(({ event: { type, node = "", visit: ended = 0, data } }) =>
        type === "node.completed" && ended < visit ? { node, visit: ended, data } : [],
      );
    return {
      entered: async (node, most) =>
        rowsOf(node)
          .slice(-most)
          .reverse()
          .map((row) => ({ visit: row.visit, working: row.checkpoint.working.data })),
      completed: async (node, most) =>
        completions()
          .filter((one) => one.node === node)
          .slice(-most)
          .reverse(),
      async sinceLatestLive(wanted, upTo) {
        const counts = (row: VisitRow): boolean => row.live && row.visit <= upTo;
        const latest = new Map(wanted.map(({ node }) => [node, rowsOf(node).findLast(counts)?.visit]));
        return completions()
          .filter((one) => one.visit >= (latest.get(one.node) ?? Number.POSITIVE_INFINITY))
          .sort((a, b) => a.visit - b.visit);
      },
    };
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
    return [...this.#visits.values()].filter(({ live, checkpoint }) => live && checkpoint.branch === branch);
  }
}
