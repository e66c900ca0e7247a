/** Every way in which entries change. A store loads those on the keys at hand, and saves what `changes` lists. */
import { StepwellError } from "../../../workflows/contract/errors.ts";
import { isEqual, type Json, mapValues } from "../../../workflows/contract/json.ts";
import { type Archived, type Lesson, ROOM_KNOWLEDGE } from "../../../workflows/contract/knowledge.ts";
import type {
  ChangeKind,
  Feedback,
  Imported,
  Match,
  Review,
  Statement,
} from "../../../workflows/contract/knowledge-entries.ts";
import { type Entry, type EntryState, groupByKey, holdsIn, narrowestFirst, type Place, placeOf } from "./entry.ts";
import { markAt, matchOf, PROMOTABLE_FROM, PROPOSED, STATED, scored } from "./scoring.ts";

export interface Change {
  entry: Entry;
  kind: ChangeKind;
  /** After the change. */
  hundredths: number;
  /** The value that differed. */
  value?: Json | undefined;
  /** Without one, a person made the change. */
  lesson?: Lesson | undefined;
}

type Draft = Place & Pick<Entry, "key" | "value" | "hundredths" | "visibility" | "keyed" | "vouched">;

export function nothingArchived(): Archived {
  return { created: 0, confirmed: 0, disputed: 0, replaced: 0, repeated: 0 };
}

export function addArchived(a: Archived, b: Archived): Archived {
  return mapValues(a, (count, key) => count + b[key as keyof Archived]) as Archived;
}

export class Flywheel {
  readonly changes: Change[] = [];
  readonly #byKey: Map<string, Entry[]>;
  readonly #newId: () => string;

  /** Changes `entries` in place. */
  constructor(entries: Iterable<Entry>, newId: () => string) {
    this.#byKey = groupByKey(entries);
    this.#newId = newId;
  }

  /** Takes all that one instance has learned, in the order of its visits. */
  learn(process: string, lessons: readonly Lesson[]): Archived {
    const counted = oneForEachKey(lessons);
    const archived = { ...nothingArchived(), repeated: lessons.length - counted.length };
    // An activity's lesson and its process's can both meet one global entry.
    const confirmed = new Set<Entry>();
    for (const lesson of counted) archived[this.#learn(process, lesson, confirmed)]++;
    return archived;
  }

  /** A person's word is not weighed against the stored value: it takes its place. */
  state(statement: Statement): { entry: Entry; outcome: keyof Imported } {
    const { key, value, confidence } = statement;
    const place = placeOf(statement);
    const stored = this.#at(place, key);
    const stated = confidence === undefined ? undefined : Math.round(confidence * 100);
    const visibility = statement.visibility ?? stored?.visibility ?? "private";
    const keyed = statement.keyed ?? stored?.keyed ?? false;
    if (!stored || !isEqual(stored.value, value)) {
      if (stored) this.#change(stored, "retired", { retired: true, mark: null });
      const entry = this.#create(
        { ...place, key, value, hundredths: stated ?? STATED, visibility, keyed, vouched: true },
        stored,
      );
      return { entry, outcome: stored ? "replaced" : "created" };
    }
    const hundredths = stated ?? inUse(stored);
    if (
      hundredths === stored.hundredths &&
      visibility === stored.visibility &&
      keyed === stored.keyed &&
      stored.vouched
    )
      return { entry: stored, outcome: "unchanged" };
    this.#change(stored, "edited", { hundredths, visibility, keyed, vouched: true, mark: markAt(stored, hundredths) });
    return { entry: stored, outcome: "edited" };
  }

  /** Gives the entry, or its successor if it now has one. */
  feedBack(entry: Entry, { value, match = matchOf(entry.value, value ?? null) }: Feedback): Entry {
    this.#score(entry, match, value);
    if (!entry.retired || value === undefined) return entry;
    return this.#succeed(entry, { ...entry, value, hundredths: STATED, vouched: true });
  }

  /** Gives the entry, or its successor if it now has one. */
  review(entry: Entry, { decision, value, visibility = entry.visibility }: Review): Entry {
    if (decision === "restore") return this.#restore(entry);
    if (decision === "keep") return this.#change(entry, "kept", vouchedFor(entry));
    if (decision === "retire") return this.#change(entry, "retired", { retired: true, mark: null });
    if (decision === "promote") return this.#promote(entry);
    if (value === undefined)
      throw new StepwellError("INVALID_INPUT", `No other value is on record for "${entry.key}". Give the new value.`);
    if (isEqual(value, entry.value))
      return this.#change(entry, visibility === entry.visibility ? "kept" : "edited", {
        ...vouchedFor(entry),
        visibility,
      });
    const { scope, process, node, key } = entry;
    return this.state({ scope, process, node, key, value, visibility }).entry;
  }

  /** Puts entries back as they were before a change to `entry`. If that change made `entry`, it is retired. */
  undo(entry: Entry, before: readonly EntryState[]): Entry {
    const touched = this.#byKey.get(entry.key)?.filter(({ id }) => before.some((state) => state.id === id)) ?? [];
    if (!touched.includes(entry)) this.#change(entry, "undone", { retired: true, mark: null, replaces: null });
    for (const one of touched) this.#change(one, "undone", before.find(({ id }) => id === one.id) ?? {});
    if (touched.some((one) => !one.retired && this.#allAt(one, one.key).length > 1))
      throw new StepwellError(
        "VERSION_CONFLICT",
        `"${entry.key}" has been given another value since. To bring this one back in its place, restore it.`,
      );
    return entry.retired ? (touched.find(({ retired }) => !retired) ?? entry) : entry;
  }

  /** Whatever now stands on its key gives way. */
  #restore(entry: Entry): Entry {
    if (!entry.retired) throw new StepwellError("INVALID_TARGET", `"${entry.key}" is not retired.`);
    const stored = this.#at(entry, entry.key);
    if (stored) this.#change(stored, "retired", { retired: true, mark: null });
    return this.#change(entry, "restored", { ...vouchedFor(entry), retired: false });
  }

  #learn(process: string, lesson: Lesson, confirmed: Set<Entry>): keyof Archived {
    const { key, value, scope, visibility, proposed, keyed = !proposed && !key.startsWith(ROOM_KNOWLEDGE) } = lesson;
    const { source = proposed || lesson.mayEcho ? "model" : "other" } = lesson;
    const node = scope === "activity" ? lesson.node : "";
    const draft = {
      scope,
      process,
      node,
      key,
      value,
      visibility,
      keyed,
      vouched: source === "person",
      hundredths: proposed ? PROPOSED : STATED,
    };
    const [nearest] = this.#live(key)
      .filter((entry) => holdsIn(entry, process, [node]))
      .sort(narrowestFirst);
    const match = nearest && matchOf(nearest.value, value);
    if (nearest && match === "equal") {
      if (lesson.mayEcho || confirmed.has(nearest)) return "repeated";
      // A copy of a global entry would hide it behind a lower confidence.
      if (nearest.scope === scope || nearest.scope === "global") {
        nearest.vouched ||= draft.vouched;
        confirmed.add(this.#score(nearest, match, value, lesson));
        return "confirmed";
      }
    }
    // What a person has stated stays, and they are shown the model's answer for review.
    if (nearest?.vouched && source === "model") {
      if (match === "equal") return "repeated";
      this.#change(nearest, "disputed", { mark: "review" }, value, lesson);
      return "disputed";
    }
    if (nearest?.scope === scope && match) {
      if (!this.#score(nearest, match, value, lesson).retired) return "disputed";
      this.#succeed(nearest, draft, lesson);
      return "replaced";
    }
    // One process's exception must not cost every other process the entry, so a person decides.
    if (nearest?.scope === "global") this.#change(nearest, "overridden", { mark: "review" }, value, lesson);
    this.#create(draft, undefined, lesson);
    return "created";
  }

  #score(entry: Entry, match: Match, value: Json | undefined, lesson?: Lesson): Entry {
    if (match === "equal") return this.#change(entry, "confirmed", scored(entry, match), undefined, lesson);
    return this.#change(entry, "disputed", scored(entry, match), value, lesson);
  }

  /** The successor takes over the place in the review queue, so that no value changes unseen. */
  #succeed(retired: Entry, draft: Draft, lesson?: Lesson): Entry {
    return Object.assign(this.#create(draft, retired, lesson), { mark: retired.mark });
  }

  #promote(entry: Entry): Entry {
    if (entry.scope === "global") throw new StepwellError("INVALID_INPUT", `"${entry.key}" is global already.`);
    if (entry.hundredths < PROMOTABLE_FROM) {
      const confidence = (entry.hundredths / 100).toFixed(2);
      throw new StepwellError("INVALID_INPUT", `"${entry.key}" stands at ${confidence}, and promotion needs 0.90.`);
    }
    const everywhere = placeOf({});
    const stored = this.#at(everywhere, entry.key);
    if (stored) this.#change(stored, "retired", { retired: true, mark: null });
    return this.#change(entry, "promoted", { ...everywhere, mark: null });
  }

  #create(draft: Draft, replaced: Entry | undefined, lesson?: Lesson): Entry {
    const mark = markAt({ scope: draft.scope, hundredths: 0, mark: null }, draft.hundredths);
    const entry = { ...draft, id: this.#newId(), uses: 0, mark, retired: false, replaces: replaced?.id ?? null };
    this.#byKey.set(entry.key, [...this.#live(entry.key), entry]);
    return this.#change(entry, "created", {}, undefined, lesson);
  }

  #change(entry: Entry, kind: ChangeKind, fields: Partial<Entry>, value?: Json, lesson?: Lesson): Entry {
    Object.assign(entry, fields);
    this.changes.push({ entry, kind, hundredths: entry.hundredths, value, lesson });
    return entry;
  }

  #live(key: string): Entry[] {
    return this.#byKey.get(key)?.filter(({ retired }) => !retired) ?? [];
  }

  #at(place: Place, key: string): Entry | undefined {
    return this.#allAt(place, key)[0];
  }

  #allAt({ scope, process, node }: Place, key: string): Entry[] {
    return this.#live(key).filter((entry) => entry.scope === scope && entry.process === process && entry.node === node);
  }
}

/** What a person stands behind is used, however it had been scored. */
function inUse({ hundredths }: Entry): number {
  return Math.max(hundredths, STATED);
}

function vouchedFor(entry: Entry): Partial<Entry> {
  return { hundredths: inUse(entry), mark: null, vouched: true };
}

/** An instance has one say on each key: its last lesson, where one that may be an echo yields to one that is not. */
function oneForEachKey(lessons: readonly Lesson[]): Lesson[] {
  const last = new Map<string, Lesson>();
  for (const lesson of lessons) {
    const name = JSON.stringify([lesson.key, lesson.scope === "activity" && lesson.node]);
    if (!lesson.mayEcho || last.get(name)?.mayEcho !== false) last.set(name, lesson);
  }
  const counted = new Set(last.values());
  return lessons.filter((lesson) => counted.delete(lesson));
}
