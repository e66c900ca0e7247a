/** Nobody gets past a task that they could not have settled: not by a jump, a skip, `complete` or an upgrade's `map`. */
import { onwardFrom } from "../../definition/graph.ts";
import { nodeOf } from "../../definition/lookup.ts";
import type { Branch } from "./branch-state.ts";
import { overlaysOf } from "./branches.ts";
import type { Person } from "./effects.ts";
import { type Viewpoint, viewpointAt } from "./layers.ts";
import { behaviourOf } from "./node-behaviour.ts";
import { barredStarterAt, requireNotExcluded } from "./rights.ts";
import { peopleAhead } from "./seats.ts";
import type { StepContext } from "./step-context.ts";

/** Where a branch stands. Undefined while it only waits for others. */
export function viewpointOf({ state }: StepContext, { id, at }: Branch): Viewpoint | undefined {
  if (at.kind === "entering") return { branch: id, node: at.node, working: at.working };
  const work = at.kind === "busy" ? state.works[at.work] : undefined;
  if (work?.kind === "sendBack") return viewpointAt(id, work.target.node);
  return work?.kind === "visit" ? work : undefined;
}

/** Refuses somebody who is barred from any of these nodes. Their expressions are read as things stand at `from`. */
export function requireMayPass(
  ctx: StepContext,
  person: Person,
  from: Viewpoint,
  ids: Iterable<string>,
  verb: string,
): void {
  const work = ctx.state.services.commands;
  for (const id of ids) {
    const node = nodeOf(ctx.definition, id);
    const approval = behaviourOf(ctx, node).approvalOf?.(ctx, node);
    if (!approval) continue;
    const at = { branch: from.branch, node: id, working: from.working };
    const exclude = peopleAhead(ctx, work, at, "exclude", approval.exclude);
    const named = person.id === ctx.state.startedBy ? peopleAhead(ctx, work, at, "assignees", approval.assignees) : [];
    requireNotExcluded({ exclude, barredStarter: barredStarterAt(ctx, id, named) }, person, `${verb} "${id}"`);
  }
}

/** The nodes that a jump goes past: where it starts, and each that could have lain on the way. */
export function passedByJump({ state, definition }: StepContext, from: Viewpoint, to: string): string[] {
  const ahead = onwardFrom(definition, [from.node], (id) => id === to);
  const leadsThere = (id: string): boolean => id !== to && onwardFrom(definition, [id]).has(to);
  if (ahead.has(to)) return [...ahead].filter(leadsThere);
  // What guards it has said no, or has said yes to doing it once.
  const guards = Object.keys(definition.nodes).filter(leadsThere);
  const isBehind = overlaysOf(state, from.branch).some(({ livePath }) => Object.hasOwn(livePath, to));
  return isBehind ? guards : [from.node, ...guards];
}

/** `complete` gives the result without any of the steps that are still ahead. */
export function requireMayComplete(ctx: StepContext, person: Person): void {
  for (const branch of Object.values(ctx.state.branches)) {
    const from = viewpointOf(ctx, branch);
    if (from)
      requireMayPass(ctx, person, from, onwardFrom(ctx.definition, [from.node]), "complete the instance without");
  }
}
