/** Numbers that are the same in every run. */
import { createHash } from "node:crypto";

/** From 0 up to 1. */
export function seeded(seed: number): () => number {
  let drawn = 0;
  return () => createHash("sha256").update(`${seed} ${drawn++}`).digest().readUInt32BE() / 2 ** 32;
}

/** Ranks below `size`, each as likely as Zipf's law has it for the words of a language. */
export function zipf(size: number, random: () => number): () => number {
  return () => Math.floor((size + 1) ** random()) - 1;
}
