/**
 * Under `then: return`, engine 1 laid the target's new answer over the context, and left the snapshots since the
 * target as they were. A restore from one of those must lay the answer over it again, or the correction would be lost.
 */
import { difference, mergeWrites } from "../../../workflows/context/merge.ts";
import type { Overlay } from "../../../workflows/context/overlay.ts";
import { offload, resolve, type ValueStore } from "../../../workflows/context/values.ts";
import { isEqual, isObject, type Json, own } from "../../../workflows/contract/json.ts";
import { DEFAULT_LIMITS } from "../../../workflows/contract/limits.ts";
import type { MergeRule } from "../../../workflows/definition/schema.ts";
import type { Recovered, Restored, RestoreRequest } from "../../../workflows/engine/core/effects.ts";

/** `old` and `fresh` are the target's two writes of a variable, both made on top of `before`. */
type Rewrite = { before: Json; old: Json; fresh: Json };
type Correction = {
  seq: number;
  target: { visit: number };
  oldOutput: Json;
  output: Json;
  vars: Record<string, Rewrite>;
};

export async function applyCorrections(
  stages: Restored["stages"],
  { corrections, rules, heldOutside }: NonNullable<RestoreRequest["format1"]>,
  store: ValueStore,
): Promise<void> {
  const around = new Set(heldOutside);
  const correct = async ({ snapshot, level, overlay }: Recovered): Promise<void> => {
    for (const correction of corrections as Correction[]) {
      const node = Object.keys(overlay.livePath).find((id) => overlay.livePath[id]?.visit === correction.target.visit);
      if (level === 3 || correction.seq <= snapshot || (node === undefined && !around.has(correction.target.visit)))
        continue;
      if (node !== undefined) correctOutputs(overlay, node, correction);
      for (const [name, rewrite] of Object.entries(correction.vars)) {
        // An overlay inside the one that holds the target only has its own copies brought up to date.
        if (node === undefined && !Object.hasOwn(overlay.vars, name)) continue;
        const current = Object.hasOwn(overlay.vars, name) ? (overlay.vars[name] ?? null) : rewrite.before;
        const whole = (await resolve({ ...rewrite, current }, store)) as Rewrite & { current: Json };
        const value = rebased(name, (own(rules, name) ?? null) as MergeRule | null, whole);
        overlay.vars[name] = await offload(value, store, DEFAULT_LIMITS.inlineValueBytes);
      }
    }
  };
  for (const { own: recovered, siblings } of stages) {
    await correct(recovered);
    for (const { visit } of Object.values(recovered.overlay.livePath)) around.add(visit);
    for (const sibling of Object.values(siblings)) await correct(sibling);
  }
}

/** The target's output, and those of the joins that repeat it as their branch's last. */
function correctOutputs(overlay: Overlay, node: string, { oldOutput, output }: Correction): void {
  const { nodes, livePath } = overlay;
  const { inputHash, ...visitRef } = livePath[node] ?? { visit: 0, branch: "" };
  let [old, fresh] = [oldOutput, output];
  nodes[node] = fresh;
  livePath[node] = visitRef;
  const branches = visitRef.branch.split("/");
  for (const visit of (visitRef.via ?? []).toReversed()) {
    const join = Object.keys(livePath).find((id) => livePath[id]?.visit === visit) ?? "";
    const [joined, branch = ""] = [own(nodes, join), branches.pop()];
    if (!isObject(joined) || !isEqual(own(joined, branch), old)) return;
    [old, fresh] = [joined, { ...joined, [branch]: fresh }];
    nodes[join] = fresh;
  }
}

/** Swaps the target's contribution, and keeps whatever later steps made of the variable. */
function rebased(
  name: string,
  rule: MergeRule | null,
  { before, old, fresh, current }: Rewrite & { current: Json },
): Json {
  if (isEqual(fresh, old)) return current;
  if (isEqual(current, old)) return fresh;
  if (rule === null || rule === "first") return current;
  if (rule !== "append") return mergeWrites(name, { rule, before: old, branches: { current, fresh } }) ?? current;
  const [base = [], was = [], is = [], list = []] = [before, old, fresh, current].map((one) =>
    Array.isArray(one) ? one : [],
  );
  const withdrawn = difference(was, base);
  const found = list.findIndex((item, at) => at >= base.length && isEqual(item, withdrawn[0]));
  const at = found < 0 ? list.length : found;
  return [...list.slice(0, at), ...difference(is, base), ...difference(list.slice(at), withdrawn)];
}
