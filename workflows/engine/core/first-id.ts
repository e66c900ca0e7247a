import type { State } from "./state.ts";

/**
 * The id that a node had before any upgrade renamed it. Use it wherever a node is part of a hash, a label or a longer
 * key, since an upgrade cannot rename those.
 */
export function firstIdOf({ upgrades }: State, node: string): string {
  return upgrades.reduceRight((id, { renamed, seq }) => {
    const former = Object.keys(renamed).find((old) => renamed[old] === id);
    // A new node may have taken the id that another gave up, and must not be mistaken for that one.
    return former ?? (Object.hasOwn(renamed, id) ? `${id}@${seq}` : id);
  }, node);
}
