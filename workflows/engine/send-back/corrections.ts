import type { Rewrite } from "../../context/merge.ts";
import type { Change, Overlay } from "../../context/overlay.ts";
import { isEqual, isObject, type JsonObject, own } from "../../contract/json.ts";
import { placementOf } from "../../definition/graph.ts";
import { compute } from "../core/compute.ts";
import { varsOf } from "../core/layers.ts";
import type { Correction, State } from "../core/state.ts";
import type { StepContext } from "../core/step-context.ts";
import type { Work } from "../core/work-state.ts";

/**
 * A tag for values that are computed from the variables and committed later, which a correction in between outdates.
 */
export function sinceCorrection({ sendBack }: State, tag: string): string {
  const latest = sendBack.corrections.at(-1);
  return latest ? `${tag} after correction ${latest.seq}` : tag;
}

/**
 * What the last of `overlays` must change to take in a corrected answer. The overlay that holds the target gets its
 * new output and variables. One inside it only has its own copies of those variables brought up to date.
 */
export function correctionChange(
  ctx: StepContext,
  work: Work,
  correction: Correction,
  branch: string,
  overlays: Overlay[],
): Change {
  const { node, visit } = correction.target;
  const overlay = overlays.at(-1);
  const holder = overlays.findLast(({ livePath }) => own(livePath, node));
  if (!overlay || holder?.livePath[node]?.visit !== visit) return {};

  const current = varsOf(ctx.definition, overlays);
  const rewrites = Object.entries(correction.vars)
    .filter(([name]) => holder === overlay || Object.hasOwn(overlay.vars, name))
    .map(([name, writes]): [string, Rewrite] => {
      const rule = own(ctx.definition.vars, name)?.merge ?? null;
      return [name, { ...writes, rule, current: own(current, name) ?? null }];
    });
  const tag = `correction ${correction.seq} of ${branch}`;
  const vars = compute(ctx, work, tag, () => ({ operation: { kind: "rebase" }, data: Object.fromEntries(rewrites) }));
  if (holder !== overlay) return rewrites.length > 0 ? { vars } : {};
  const { inputHash, ...visitRef } = holder.livePath[node];
  return { vars, nodes: correctedOutputs(ctx, correction, overlay), livePath: { [node]: visitRef } };
}

/** The target's output, and those of the joins that repeat it as their branch's last. */
function correctedOutputs({ definition }: StepContext, correction: Correction, overlay: Overlay): JsonObject {
  let { oldOutput: old, output: fresh } = correction;
  const nodes: JsonObject = { [correction.target.node]: fresh };
  for (let region = placementOf(definition).regions.get(correction.target.node); region; region = region.outer) {
    const joined = own(overlay.nodes, region.join);
    if (!isObject(joined) || !isEqual(own(joined, region.branch), old)) break;
    [old, fresh] = [joined, { ...joined, [region.branch]: fresh }];
    nodes[region.join] = fresh;
  }
  return nodes;
}
