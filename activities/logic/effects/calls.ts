/** What the record of writes gives to the workflow, over any store. */
import { offload, resolve, type ValueStore } from "../../../workflows/context/values.ts";
import { fingerprint } from "../../../workflows/contract/hash.ts";
import type { Json } from "../../../workflows/contract/json.ts";
import type { LeftCall, ToolRequest } from "../../../workflows/engine/core/effects.ts";
import type { Call, CallScope } from "../../../workflows/engine/core/journal.ts";

/** The most groups of writes that an ending names. */
export const STANDING_GROUPS = 100;

/** A call's key in the record of writes. */
export function callKeyOf({ visit, call }: Pick<ToolRequest, "visit" | "call">): string {
  return `${visit}:${call}`;
}

/** The visit or the item that made a call. */
export function makerOf({ key }: Pick<Call, "key">): number {
  return Number.parseInt(key, 10);
}

export async function sparedBy({ sparing = [] }: CallScope, store: ValueStore): Promise<number[]> {
  return (await resolve(sparing, store)) as number[];
}

/** `stores` are those of the instance that made the call, and of the one that asks. */
export async function leftCallOf(
  { key, by, args, result }: Call,
  { label, digest }: { label: string; digest: string },
  stores: { maker: ValueStore; asker: ValueStore },
  inlineBytes: number,
): Promise<LeftCall> {
  const copied = async (value: Json): Promise<Json> =>
    offload(await resolve(value, stores.maker), stores.asker, inlineBytes);
  const isSame = fingerprint(args) === digest;
  return { key, ...(by && { by }), label, isSame, args: await copied(args), result: await copied(result) };
}
