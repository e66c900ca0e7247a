/** Which items of a `forEach` need not be done again: those with a `key`, and writes under `then: return`. */
import { citesOf } from "../../context/scope.ts";
import { fingerprint } from "../../contract/hash.ts";
import type { Json } from "../../contract/json.ts";
import { asTemplate, expressionsIn, pathTemplate } from "../../definition/expressions/template.ts";
import { isJoin } from "../../definition/graph.ts";
import { listTemplate } from "../../definition/sites.ts";
import { overlaysOf } from "../core/branches.ts";
import { compute, evaluate } from "../core/compute.ts";
import { scopeOf, varsOf } from "../core/layers.ts";
import type { ItemBasis } from "../core/lists.ts";
import { behaviourOf } from "../core/node-behaviour.ts";
import type { StepContext } from "../core/step-context.ts";
import { recall } from "../core/work.ts";
import type { Visit } from "../core/work-state.ts";
import { earlierOf } from "../send-back/earlier.ts";
import type { FanOut } from "./each.ts";
import { isKeptByItem, surroundingsOf, takeOverWrites, undoEarlier } from "./keep.ts";

/** An item with a `key` is unchanged if that, its value and all that the node makes of it are. */
export function itemIdentity(ctx: StepContext, visit: Visit, node: FanOut, key: string): Json {
  const behaviour = behaviourOf(ctx, node);
  const identity = [asTemplate(key), behaviour.itemIdentityOf?.(node) ?? null];
  if (!behaviour.basisOf?.(ctx, node).seesAll) return identity;
  // Such an item is shown every variable and output too. Only the list's own source may change without it.
  const sources = citesOf(expressionsIn(listTemplate(node.forEach)));
  const nodes = Object.keys(ctx.definition.nodes).filter((id) => id !== visit.node && !isJoin(ctx.definition, id));
  const vars = Object.keys(varsOf(ctx.definition, overlaysOf(ctx.state, visit.branch))).sort();
  const shown = [...vars.map((name) => ["vars", name]), ...nodes.map((id) => ["nodes", id])].filter(
    ([root, name]) => !sources.some((source) => source[0] === root && source[1] === name),
  );
  const templates = { shown: shown.map(pathTemplate) };
  return [...identity, evaluate(ctx, visit, "shown to items", { kind: "fingerprint", templates }).hash ?? null];
}

/** Undefined unless the items are writes. */
export function itemBasis(ctx: StepContext, visit: Visit, node: FanOut): ItemBasis | undefined {
  const basis = behaviourOf(ctx, node).basisOf?.(ctx, node);
  if (!basis || !isKeptByItem(node, basis)) return undefined;
  return { templates: basis.templates, salt: fingerprint(surroundingsOf(ctx, visit, basis)) };
}

/** By index, the items whose earlier writes stand. Before it returns, those of all other items are compensated. */
export function standingItems(ctx: StepContext, visit: Visit, node: FanOut, list: Json): Json {
  const earlier = earlierOf(ctx.state, visit);
  if (!earlier?.mayStand) return recall<{ standing: Json }>(visit, "pairs")?.standing ?? null;
  const {
    standing = null,
    visits,
    count,
  } = compute(ctx, visit, "pairs", () => {
    const basis = itemBasis(ctx, visit, node) as ItemBasis;
    const scope = scopeOf(ctx, visit, citesOf(expressionsIn(basis.templates)));
    return {
      operation: { kind: "pair", basis, collects: node.onItemError === "collect" },
      data: { list, scope, items: earlier.items ?? [], output: earlier.output },
    };
  });
  undoEarlier(ctx, visit, earlier, visits);
  if (count) takeOverWrites(ctx, visit, earlier, "node.kept", Number(count));
  delete earlier.mayStand;
  return standing;
}
