/** People's names. One that is not known yet is fetched with others, and the id stands in for it meanwhile. */
import { useSyncExternalStore } from "react";
import type { Page } from "../../../workflows/contract/records.ts";
import { post } from "./request.ts";

const AT_ONCE = 100;

const names = new Map<string, string>();
const wanted: string[] = [];
const listeners = new Set<() => void>();
let version = 0;

async function fetchWanted(): Promise<void> {
  while (wanted.length > 0) {
    const ids = wanted.splice(0, AT_ONCE);
    // Without an answer, the ids stay.
    const page = await post<Page<{ id: string; name: string }>>(["people", "names"], { ids }).catch(() => undefined);
    if (!page?.items.length) continue;
    for (const { id, name } of page.items) names.set(id, name);
    version++;
    for (const listener of listeners) listener();
  }
}

export function personName(id: string): string {
  if (id !== "" && !names.has(id)) {
    names.set(id, id);
    if (wanted.push(id) === 1) setTimeout(fetchWanted);
  }
  return names.get(id) ?? id;
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Draws the component again when names have arrived. The app does so, as it does for the language. */
export function useNames(): void {
  useSyncExternalStore(subscribe, () => version);
}
