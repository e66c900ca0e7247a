/** The computations of a `forEach`. Its items and results may be far too many for the state, so they come in pages. */

import { type Failure, hasCode, StepwellError } from "../../contract/errors.ts";
import { hashOf } from "../../contract/hash.ts";
import { isObject, type Json, type JsonObject, own } from "../../contract/json.ts";
import { asText, excerpt } from "../../contract/text.ts";
import { estimateTokens } from "../../contract/tokens.ts";
import { render } from "../../definition/expressions/template.ts";

export const LABEL_CHARS = 120;

export type ListOperation =
  /** `list`, in batches if so asked, and its `count`. The data is the scope. */
  | { kind: "list"; templates: Json; batch?: number | { tokens: number } | undefined; mostItems: number }
  /**
   * `item N` for each item of a page. With `identity`, also `hash N`, and `kept N` if `kept` has a result for it.
   * With `label`, also `label N`. The data is `list`, `kept` and `scope`.
   */
  | { kind: "page"; from: number; size: number; identity?: Json | undefined; label?: string | undefined }
  /** `all`: the data's `parts`, which are `Finished` by index, as one. */
  | { kind: "gather" }
  /** `output` and `kept`, from the same. */
  | { kind: "results"; collects: boolean };

export type Finished = { result: Json; hash: Json } | { error: Pick<Failure, "code" | "message"> };

export function operateOnList(operation: ListOperation, data: JsonObject): JsonObject {
  if (operation.kind === "list") return listOf(operation, data);
  if (operation.kind === "page") return pageOf(operation, data);
  // Integer keys come in ascending order, which is that of the items.
  const all: Record<string, Finished> = Object.assign({}, ...(data.parts as JsonObject[]));
  if (operation.kind === "gather") return { all };
  const finished = Object.values(all);
  const outputOf = (one: Finished): Json => {
    if ("error" in one) return { ok: false, result: null, error: one.error };
    return operation.collects ? { ok: true, result: one.result, error: null } : one.result;
  };
  const kept = finished.flatMap((one) => ("hash" in one && one.hash !== null ? [[one.hash, one.result]] : []));
  return { output: finished.map(outputOf), kept: Object.fromEntries(kept) };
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
  { from, size, identity, label }: Extract<ListOperation, { kind: "page" }>,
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
    if (kept === undefined) page[`item ${index}`] = item;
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
