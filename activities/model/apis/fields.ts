/** Reads what a provider sent, in which any field may be absent, null or of another type. */
import { readJson } from "../../../workflows/contract/exact-numbers.ts";
import { type Json, valueAt } from "../../../workflows/contract/json.ts";

export function textAt(value: Json | undefined, ...path: string[]): string {
  const found = valueAt(value, path);
  return typeof found === "string" ? found : "";
}

export function numberAt(value: Json | undefined, ...path: string[]): number | undefined {
  const found = valueAt(value, path);
  return typeof found === "number" && Number.isFinite(found) ? found : undefined;
}

export function listAt(value: Json | undefined, ...path: string[]): Json[] {
  const found = valueAt(value, path);
  return Array.isArray(found) ? found : [];
}

export function parsed(text: string): Json | undefined {
  try {
    return readJson(text);
  } catch {
    return undefined;
  }
}

/** A number of tokens, or zero. */
export function countAt(value: Json | undefined, ...path: string[]): number {
  return Math.max(0, Math.round(numberAt(value, ...path) ?? 0));
}
