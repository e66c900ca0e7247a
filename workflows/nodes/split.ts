import { branchesOf } from "../definition/nodes/split.ts";
import type { NodeOf } from "../definition/schema.ts";
import { evaluate, type NodeBehaviour } from "../engine/node-api.ts";

export const split: NodeBehaviour<NodeOf<"split">> = {
  identityOf: ({ join, ...keys }) => keys,
  perform(ctx, visit, node) {
    const all = branchesOf(node);
    const conditions = Object.fromEntries(all.flatMap(({ name, when }) => (when === undefined ? [] : [[name, when]])));
    const holds = evaluate(ctx, visit, "branches", { kind: "each", conditions });
    const skipped = all.filter(({ name }) => holds[name] === false);
    const next = { branches: all.filter((branch) => !skipped.includes(branch)).map(({ name }) => name) };
    if (skipped.length === 0) return { next };
    return { next, reason: skipped.map(({ name, when }) => `skipped ${name}: not ${when}`).join("; ") };
  },
};
