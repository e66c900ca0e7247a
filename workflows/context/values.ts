/** Large values travel as references. Offloading and resolving happen on workers, through a `ValueStore`. */
import { type FileRef, hasValueRef, isValueRef } from "../contract/files.ts";
import { isObject, type Json, jsonBytes } from "../contract/json.ts";

export interface ValueStore {
  /** The same value always gives the same reference. */
  put(value: Json): Promise<FileRef>;
  get(ref: FileRef): Promise<Json>;
}

/** About what a reference itself takes. Nothing smaller is worth moving. */
export const REF_BYTES = 400;

/**
 * The form in which a value from outside enters an instance: at most `inlineBytes` stay inline, and the largest
 * fields leave first, so that a small field beside a large one can still be read without a worker.
 * Data that merely looks like a reference is moved out too. What a file holds is never searched for references,
 * so inside an instance every reference is one of ours.
 */
export async function offload(value: Json, store: ValueStore, inlineBytes: number): Promise<Json> {
  let size = jsonBytes(value);
  if (size <= inlineBytes && !hasValueRef(value)) return value;
  if (!isObject(value) || isValueRef(value)) return store.put(value);

  const moving = new Set<string>();
  const fields = Object.entries(value).map(([key, field]) => ({
    key,
    bytes: jsonBytes(field),
    forged: hasValueRef(field),
  }));
  for (const { key, bytes, forged } of fields.sort((a, b) => b.bytes - a.bytes)) {
    if (!forged && (size <= inlineBytes || bytes <= REF_BYTES)) continue;
    moving.add(key);
    size -= bytes - REF_BYTES;
  }
  if (size > inlineBytes) return store.put(value);
  const held = Object.entries(value).map(async ([key, field]) => [
    key,
    moving.has(key) ? await store.put(field) : field,
  ]);
  return Object.fromEntries(await Promise.all(held));
}

/** The value with each reference replaced by its content, except those of more than `mostBytes`. */
export async function resolve(
  value: Json,
  store: ValueStore,
  mostBytes: number = Number.POSITIVE_INFINITY,
): Promise<Json> {
  if (!hasValueRef(value)) return value;
  if (isValueRef(value)) return value.size > mostBytes ? value : store.get(value);
  if (Array.isArray(value)) return Promise.all(value.map((item) => resolve(item, store, mostBytes)));
  const fields = Object.entries(value ?? {}).map(async ([key, field]) => [key, await resolve(field, store, mostBytes)]);
  return Object.fromEntries(await Promise.all(fields));
}

/** The size of a value with its references resolved. */
export function resolvedBytes(value: Json): number {
  if (isValueRef(value)) return value.size;
  if (!hasValueRef(value)) return jsonBytes(value);
  return Object.entries(value ?? {}).reduce((sum, [key, field]) => sum + key.length + 4 + resolvedBytes(field), 2);
}

/** A value less what lies under a path. */
export function without(value: Json | undefined, [key, ...rest]: string[]): Json | undefined {
  if (key === undefined) return undefined;
  if (!isObject(value) || isValueRef(value) || !Object.hasOwn(value, key)) return value;
  const { [key]: field, ...others } = value;
  const left = without(field, rest);
  return left === undefined ? others : { ...value, [key]: left };
}
