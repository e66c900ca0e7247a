/** Moves a running instance to a newer version of its process, between two steps of the core. */

import type { Command } from "../../contract/commands.ts";
import { StepwellError } from "../../contract/errors.ts";
import { own } from "../../contract/json.ts";
import { isJoin } from "../../definition/graph.ts";
import { nodeOf } from "../../definition/lookup.ts";
import type { Definition } from "../../definition/schema.ts";
import { commitBase, labelOf } from "../core/branches.ts";
import type { ReplyTo } from "../core/effects.ts";
import { behaviourOf } from "../core/node-behaviour.ts";
import { passedByJump, requireMayPass, viewpointOf } from "../core/passing.ts";
import { authorize, type Plan, requireAdmin } from "../core/rights.ts";
import type { State, Upgrade } from "../core/state.ts";
import { emit, type StepContext } from "../core/step-context.ts";
import { restartVisit } from "../core/stop.ts";
import { taskRecord } from "../core/tasks.ts";
import { openVisits } from "../core/waiting.ts";
import { ask, dependentsOf, isChangingWorld } from "../core/work.ts";
import type { Visit } from "../core/work-state.ts";
import { checkAhead } from "./ahead.ts";
import { carryOver } from "./carry-over.ts";
import { type Fit, fitOf, isSameWork } from "./fit.ts";
import { renamed } from "./rename.ts";

const MOST_UPGRADES = 100;

export function planUpgrade(ctx: StepContext, { actor, version, map = {}, dryRun, comment }: Command<"upgrade">): Plan {
  const { state, definition } = ctx;
  const { name, version: current } = state.process;
  const caller = authorize(ctx, "sender", { actor, values: { comment } });
  requireAdmin(caller, "upgrade an instance");
  const process = version === undefined ? name : `${name}@${version}`;
  const next = ask(ctx, state.services.commands, "version", () => ({
    type: "version",
    request: { process, input: state.input },
    summary: `load ${process} and check the input`,
  }));
  if (next.process.version <= (current ?? 0))
    throw new StepwellError(
      "INVALID_TARGET",
      `The instance has version ${current}, and ${next.process.version} is not newer.`,
    );
  if (state.upgrades.length >= MOST_UPGRADES)
    throw new StepwellError("TOO_LARGE", `An instance can be upgraded ${MOST_UPGRADES} times.`);
  const fit = fitOf(ctx, next.definition, map);
  checkPosition(state, fit, next.definition);
  const standing = Object.values(state.branches).flatMap((branch) => viewpointOf(ctx, branch) ?? []);
  checkAhead(
    definition,
    next.definition,
    fit,
    standing.map(({ node }) => renamed(fit, node)),
  );
  for (const from of standing) {
    // A mapping that is more than a new name is a jump.
    const to = renamed(fit, from.node);
    const isJump =
      to !== from.node &&
      (to in definition.nodes || nodeOf(next.definition, to).type !== nodeOf(definition, from.node).type);
    if (isJump)
      requireMayPass(
        ctx,
        caller,
        from,
        to in definition.nodes ? passedByJump(ctx, from, to) : [from.node],
        "map the instance past",
      );
  }
  const restarted = openVisits(state).filter((visit) => mustRestart(ctx, visit, fit, next.definition));
  for (const visit of restarted) checkRestart(state, visit);
  return { caller, act: () => dryRun || move(ctx, next, fit, restarted, actor) };
}

function checkPosition(state: State, fit: Fit, next: Definition): void {
  const isUnsettled = Object.values(state.works).some(
    (work) => work.kind === "sendBack" || work.kind === "undo" || work.abandoned,
  );
  if (isUnsettled)
    throw new StepwellError("BUSY", "Work is being sent back or withdrawn. Send this again when that has finished.");
  const standing = [
    ...openVisits(state).map(({ node }) => node),
    ...Object.values(state.branches).flatMap(({ at, region }) =>
      [at.kind === "entering" ? at.node : [], region?.split ?? []].flat(),
    ),
  ];
  const lost = standing.find((node) => fit.lost.includes(node));
  if (lost === undefined) return;
  const why = own(next.nodes, renamed(fit, lost))
    ? "whose parallel region differs in the new version"
    : "which the new version does not have. Say in map where it goes";
  throw new StepwellError("INVALID_TARGET", `The instance stands at "${lost}", ${why}.`);
}

function mustRestart(ctx: StepContext, visit: Visit, fit: Fit, next: Definition): boolean {
  const { definition } = ctx;
  const [old, node] = [nodeOf(definition, visit.node), nodeOf(next, renamed(fit, visit.node))];
  // Work that has been done, or has failed and taken its route, is not done again.
  if (isJoin(definition, visit.node) || (visit.outcome && visit.hasCalled) || visit.outcome?.error) return false;
  const isBarredOtherwise =
    definition.selfApproval !== next.selfApproval && behaviourOf(ctx, old).approvalOf?.(ctx, old) && !visit.hasCalled;
  return !visit.entryChecked || Boolean(isBarredOtherwise) || !isSameWork(ctx, old, node);
}

/** Starting again must not do a second time what the visit has done to the world. */
function checkRestart(state: State, visit: Visit): void {
  const isCalling = isChangingWorld(visit) || dependentsOf(state, visit).length > 0;
  if (visit.hasCalled || isCalling || visit.each || visit.loop?.lastCall)
    throw new StepwellError(
      "BUSY",
      `"${visit.node}" differs in the new version, and has begun calls that would be made again. Send this again once it has been left.`,
    );
}

function move(ctx: StepContext, next: ReplyTo<"version">, fit: Fit, restarted: Visit[], actor: string): void {
  const { state } = ctx;
  for (const visit of restarted) restartVisit(ctx, visit, `the instance was upgraded, and "${visit.node}" has changed`);
  const upgrade: Upgrade = { ...fit, seq: state.journal.written, visit: state.counters.visit };
  const data = {
    from: state.process.version,
    to: next.process.version,
    map: fit.renamed,
    restarted: restarted.map(({ node }) => node),
    ...(Object.keys(fit.vars ?? {}).length > 0 && { vars: fit.vars }),
  };
  ctx.definition = next.definition;
  state.process = next.process;
  state.input = next.input ?? state.input;
  state.upgrades.push(upgrade);
  // Calls that the old version made may still have to be compensated.
  state.settings.tools = { ...state.settings.tools, ...next.tools };
  if (next.processes) state.settings.processes = { ...state.settings.processes, ...next.processes };
  carryOver(ctx, upgrade);
  emit(ctx, "instance.upgraded", { actor }, data).tasks = state.tasks.open.map(taskRecord);
  for (const branch of Object.values(state.branches))
    commitBase(branch, emit(ctx, "context.restored", {}, { branch: labelOf(branch.id), level: 1 }));
}
