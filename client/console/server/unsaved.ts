/** What somebody has begun on the pages of documents and knowledge. It stays in this browser until they sign out. */

import { kept, useKept } from "../shell/kept.ts";
import { useMe } from "./session.ts";

const all = kept<Record<string, unknown>>("unsaved", {});
let isLasting = true;

export interface Unsaved<T> {
  /** As of this render. */
  value: T | undefined;
  /** As of now, for code that has waited for the server meanwhile. */
  get(): T | undefined;
  set(value: T | undefined): void;
  /** False if the browser has refused to keep it, so that it would not outlast the page. */
  isLasting: boolean;
}

/** For a name that is known only later, such as the id of a document that is about to be made. */
export function useUnsavedBy<T>(): (...name: string[]) => Unsaved<T> {
  const { tenant, actor } = useMe();
  useKept(all);
  return (...name) => {
    const key = JSON.stringify([tenant, actor, ...name]);
    const get = (): T | undefined => all.get()[key] as T | undefined;
    const set = (value: T | undefined): void => {
      isLasting = all.set({ ...all.get(), [key]: value });
    };
    return { value: get(), get, set, isLasting };
  };
}

export function useUnsaved<T>(...name: string[]): Unsaved<T> {
  return useUnsavedBy<T>()(...name);
}

export function discardUnsaved(): void {
  all.set({});
}
