/** Small values that the browser keeps. Where it refuses to, they last as long as the page. */
import { useSyncExternalStore } from "react";

export interface Kept<T> {
  get(): T;
  /** False if it will not outlast the page. */
  set(value: T): boolean;
  subscribe(listener: () => void): () => void;
}

export function kept<T>(name: string, initial: T, where: "localStorage" | "sessionStorage" = "localStorage"): Kept<T> {
  const key = `stepwell.${name}`;
  const listeners = new Set<() => void>();
  const read = (): T => {
    try {
      return JSON.parse(window[where].getItem(key) ?? "null") ?? initial;
    } catch {
      return initial;
    }
  };
  let current = read();
  const change = (value: T): void => {
    current = value;
    for (const listener of listeners) listener();
  };
  globalThis.addEventListener?.("storage", (event) => event.key === key && change(read()));
  return {
    get: () => current,
    set(value) {
      change(value);
      try {
        window[where].setItem(key, JSON.stringify(value));
        return true;
      } catch {
        return false;
      }
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

export function useKept<T>({ subscribe, get }: Kept<T>): T {
  return useSyncExternalStore(subscribe, get);
}
