/** The computations of a `forEach`. Its items and results may be far too many for the state, so they come in pages. */

import { type Failure, hasCode, StepwellError } from "../../contract/errors.ts";
import { fingerprint, hashOf } from "../../contract/hash.ts";
import { isObject, type Json, type JsonObject, own, valueAt } from "../../contract/json.ts";
import { asText, excerpt } from "../../contract/text.ts";
import { estimateTokens } from "../../contract/tokens.ts";
import { render } from "../../definition/expressions/template.ts";

export const LABEL_CHARS = 120;

export type ListOperation =
  /** `list`, in batches if so asked, and its `count`. The data is the scope. */
  | { kind: "list"; templates: Json; batch?: number | { tokens: number } | undefined; mostItems: number }
  /**
   * `item N` for each item of a page. With `identity`, also `hash N`, and `kept N` if `kept` has a result for it.
   * With `label`, also `label N`. With `basis`, also `made from N`, and `kept N` with `made by N` if `standing` has it.
   * The data is `list`, `kept`, `standing` and `scope`.
   */
  | {
      kind: "page";
      from: number;
      size: number;
      identity?: Json | undefined;
      label?: string | undefined;
      basis?: ItemBasis | undefined;
    }
  /**
   * Pairs each item of `list` with an earlier one that was made from the same. `standing` has their `Finished` by
   * index, and `visits` the visits that did them. The data also has `scope`, and the earlier `items` and `output`.
   */
  | { kind: "pair"; basis: ItemBasis; collects: boolean }
  /** `all`: the data's `parts`, which are `Finished` by index, as one. */
  | { kind: "gather" }
  /** `output`, `kept` and `items`, from the same. */
  | { kind: "results"; collects: boolean };

/** `salt` stands for all that is the same for every item. */
export type ItemBasis = { templates: JsonObject; salt: string };

/** `made` is the hash of what a write was made from, and the visit that made it. */
export type Finished =
  { result: Json; hash: Json; made?: [string, number] } | { error: Pick<Failure, "code" | "message"> };

export function operateOnList(operation: ListOperation, data: JsonObject): JsonObject {
  if (operation.kind === "list") return listOf(operation, data);
  if (operation.kind === "page") return pageOf(operation, data);
  if (operation.kind === "pair") return pairsOf(operation, data);
  // Integer keys come in ascending order, which is that of the items.
  const all: Record<string, Finished> = Object.assign({}, ...(data.parts as JsonObject[]));
  if (operation.kind === "gather") return { all };
  const finished = Object.values(all);
  const outputOf = (one: Finished): Json => {
    if ("error" in one) return { ok: false, result: null, error: one.error };
    return operation.collects ? { ok: true, result: one.result, error: null } : one.result;
  };
  const kept = finished.flatMap((one) => ("hash" in one && one.hash !== null ? [[one.hash, one.result]] : []));
  const items = finished.map((one) => ("made" in one && one.made) || null);
  return { output: finished.map(outputOf), kept: Object.fromEntries(kept), items: items.some(Boolean) ? items : null };
}

function madeFrom({ templates, salt }: ItemBasis, scope: JsonObject): string | null {
  const rendered = renderOrNull(templates, scope);
  return rendered === null ? null : fingerprint([salt, rendered]);
}

function pairsOf({ basis, collects }: Extract<ListOperation, { kind: "pair" }>, data: JsonObject): JsonObject {
  const results = data.output as Json[];
  const earlier = new Map<string | null, { result: Json; made: [string, number] }[]>();
  for (const [index, made] of [...(data.items as ([string, number] | null)[]).entries()].reverse()) {
    if (!made) continue;
    const same = earlier.get(made[0]) ?? [];
    same.push({ result: valueAt(results[index], collects ? ["result"] : []) ?? null, made });
    earlier.set(made[0], same);
  }
  const pairs = (data.list as Json[]).flatMap((item, index) => {
    const found = earlier.get(madeFrom(basis, { ...(data.scope as JsonObject), item, index }))?.pop();
    return found ? { index, found } : [];
  });
  return {
    standing: Object.fromEntries(pairs.map(({ index, found }) => [index, found])),
    visits: pairs.map(({ found }) => found.made[1]),
    count: pairs.length,
  };
}

function listOf(
  { templates, batch, mostItems }: Extract<ListOperation, { kind: "list" }>,
  scope: JsonObject,
): JsonObject {
  const items = render(templates, scope);
  if (!Array.isArray(items))
    throw new StepwellError(
      "EXPRESSION_FAILED",
      `forEach must give a list, and gave ${excerpt(JSON.stringify(items), 60)}`,
    );
  if (items.length > mostItems)
    throw new StepwellError(
      "TOO_LARGE",
      `forEach gives ${items.length} items, and the limit is ${mostItems} (limits.forEachItems).`,
    );
  const list = batch === undefined ? items : batchesOf(items, batch);
  return { list, count: list.length };
}

/** An item that is larger than a batch by itself gets one of its own. */
function batchesOf(items: Json[], batch: number | { tokens: number }): Json[][] {
  const batches: Json[][] = [];
  let room = 0;
  for (const item of items) {
    const size = typeof batch === "number" ? 1 : estimateTokens(JSON.stringify(item));
    if (size > room) {
      batches.push([]);
      room = typeof batch === "number" ? batch : batch.tokens;
    }
    batches.at(-1)?.push(item);
    room -= size;
  }
  return batches;
}

function pageOf(
  { from, size, identity, label, basis }: Extract<ListOperation, { kind: "page" }>,
  data: JsonObject,
): JsonObject {
  const page: JsonObject = {};
  for (const [at, item] of (data.list as Json[]).slice(from, from + size).entries()) {
    const index = from + at;
    const scope = { ...(data.scope as JsonObject), item, index };
    const rendered = identity === undefined ? null : renderOrNull(identity, scope);
    const hash = rendered === null ? null : `#${hashOf([item, rendered]).slice(0, 24)}`;
    const name = label === undefined ? null : renderOrNull(label, scope);
    if (name !== null) page[`label ${index}`] = excerpt(asText(name), LABEL_CHARS);
    const kept = hash !== null && isObject(data.kept) ? own(data.kept, hash) : undefined;
    if (hash !== null) page[`hash ${index}`] = hash;
    const stands = isObject(data.standing) ? (own(data.standing, String(index)) as JsonObject | undefined) : undefined;
    if (basis) page[`made from ${index}`] = madeFrom(basis, scope);
    if (stands)
      Object.assign(page, { [`kept ${index}`]: stands.result, [`made by ${index}`]: valueAt(stands, ["made", "1"]) });
    else if (kept === undefined) page[`item ${index}`] = item;
    else page[`kept ${index}`] = kept;
  }
  return page;
}

/** Null for an item whose expressions fail. It is run, so that it fails by itself and not with its whole page. */
function renderOrNull(template: Json, scope: JsonObject): Json {
  try {
    return render(template, scope);
  } catch (error) {
    if (hasCode(error, "EXPRESSION_FAILED")) return null;
    throw error;
  }
}
