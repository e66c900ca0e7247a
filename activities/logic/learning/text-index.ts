/** The words and signs of a collection's texts, in memory. It shortlists texts, and holds none of them. */
import { differingSigns, unpackSigns } from "./vectors.ts";

/** A text as the index needs it. `words` is null for one that has been taken out. */
export interface Indexed {
  id: number;
  /** It rises with each change to the collection. */
  revision: number;
  group: string | null;
  words: string | null;
  signs: string | null;
}

export interface Question {
  words: string[];
  signs: string | undefined;
  /** Only texts of this group. */
  group: string | undefined;
}

/** The shortlist has so many by each measure. */
const BY_WORDS = 24;
const BY_SIGNS = 40;
/** Only a question's rarest words are used to shortlist. */
const SEARCHED_WORDS = 32;

type Word = { slots: number[]; texts: number };
type Slot = { id: number; group: string | null; words: Word[]; hasSigns: boolean };

export class TextIndex {
  revision = 0;
  /** A text that changes gets a new slot, and leaves its old one empty. */
  readonly #slots: (Slot | undefined)[] = [];
  readonly #slotOf = new Map<number, number>();
  readonly #words = new Map<string, Word>();
  /** By slot, what its sum of shared words is divided by, so that a long text does not win by its length. */
  readonly #lengths: number[] = [];
  #signs = new Int32Array(0);
  #width = 0;

  get size(): number {
    return this.#slotOf.size;
  }

  put({ id, revision, group, words, signs }: Indexed): void {
    this.revision = Math.max(this.revision, revision);
    this.remove(id);
    if (words === null) return;
    const slot = this.#slots.length;
    const known = (words ? words.split(" ") : []).map((text) => {
      const word = this.#words.get(text) ?? { slots: [], texts: 0 };
      if (word.slots.push(slot) === 1) this.#words.set(text, word);
      word.texts++;
      return word;
    });
    this.#slotOf.set(id, slot);
    this.#lengths.push(Math.sqrt(known.length + 1));
    this.#slots.push({ id, group, words: known, hasSigns: signs !== null && this.#putSigns(slot, unpackSigns(signs)) });
  }

  remove(id: number): void {
    const slot = this.#slotOf.get(id);
    if (slot === undefined) return;
    for (const word of this.#slots[slot]?.words ?? []) word.texts--;
    this.#slots[slot] = undefined;
    this.#slotOf.delete(id);
  }

  /** By id, how alike each shortlisted text is in its words: their cosine, in which rare words count for more. */
  shortlist({ words, signs, group }: Question): Map<number, number> {
    const asked = new Set(words.flatMap((text) => this.#words.get(text) ?? []));
    const sums = new Float32Array(this.#slots.length);
    for (const word of [...asked].sort((a, b) => a.texts - b.texts).slice(0, SEARCHED_WORDS)) {
      const weight = this.#weightOf(word.texts);
      for (const slot of word.slots) sums[slot] = (sums[slot] ?? 0) + weight;
    }
    const bits = signs === undefined ? undefined : unpackSigns(signs);
    const [lengths, all] = [this.#lengths, this.#signs];
    const isInGroup = (slot: Slot): boolean => group === undefined || slot.group === group;
    const found = [
      ...this.#best(BY_WORDS, (at) => (sums[at] ?? 0) / (lengths[at] ?? 1), isInGroup),
      ...(bits?.length === this.#width
        ? this.#best(
            BY_SIGNS,
            (at) => 32 * bits.length - differingSigns(bits, all, at * bits.length),
            (slot) => slot.hasSigns && isInGroup(slot),
          )
        : []),
    ];
    const sum = (some: Word[]): number => some.reduce((all, { texts }) => all + this.#weightOf(texts), 0);
    const ownWeight = sum([...asked]) + (words.length - asked.size) * this.#weightOf(0);
    return new Map(
      found.map(({ id, words: its }) => [
        id,
        sum(its.filter((word) => asked.has(word))) / (Math.sqrt(ownWeight * sum(its)) || 1),
      ]),
    );
  }

  #weightOf(texts: number): number {
    return Math.log(1 + (this.size + 1) / (texts + 1)) ** 2;
  }

  /** Those that rate highest and above 0. Of equals, the newer. */
  #best(most: number, rate: (at: number) => number, counts: (slot: Slot) => boolean): Slot[] {
    const best: { slot: Slot; rating: number }[] = [];
    let least = 0;
    for (let at = this.#slots.length - 1; at >= 0; at--) {
      // Ratings come from flat arrays. Most slots are then never read, which would cost more than rating them.
      const rating = rate(at);
      const slot = rating > least ? this.#slots[at] : undefined;
      if (!slot || !counts(slot)) continue;
      best.splice(best.findLastIndex((other) => other.rating >= rating) + 1, 0, { slot, rating });
      if (best.length > most) best.pop();
      if (best.length === most) least = best.at(-1)?.rating ?? 0;
    }
    return best.map(({ slot }) => slot);
  }

  #putSigns(slot: number, signs: Int32Array): boolean {
    this.#width ||= signs.length;
    if (signs.length !== this.#width) return false;
    if (this.#signs.length < (slot + 1) * this.#width) {
      const grown = new Int32Array(2 * (slot + 1) * this.#width);
      grown.set(this.#signs);
      this.#signs = grown;
    }
    this.#signs.set(signs, slot * this.#width);
    return true;
  }
}
