import { branchesOf } from "../definition/routes.ts";
import type { NodeOf } from "../definition/schema.ts";
import { evaluate } from "../engine/core/compute.ts";
import type { NodeBehaviour } from "../engine/core/node-behaviour.ts";

export const split: NodeBehaviour<NodeOf<"split">> = {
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
