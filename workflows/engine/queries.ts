/** The answers to the three queries. Nothing here changes the state. */

import type { Working } from "../context/overlay.ts";
import type { Answer } from "../contract/commands.ts";
import { StepwellError } from "../contract/errors.ts";
import type { Layers, Progress, Status, StatusName, Task } from "../contract/instance.ts";
import type { Listing } from "../contract/listing.ts";
import { usedCommandId } from "../contract/signing.ts";
import { listed } from "../contract/text.ts";
import type { Branch } from "./core/branch-state.ts";
import { branchOf, childId, labelOf, nameOf, overlaysOf, subtree } from "./core/branches.ts";
import { historyOf, knowledgeOf, systemOf, varsOf, workingLayer } from "./core/layers.ts";
import { ROOT, type State } from "./core/state.ts";
import type { Instance } from "./core/step-context.ts";
import { publicTask } from "./core/tasks.ts";
import { openVisits, taskTotal } from "./core/waiting.ts";
import { progressOf } from "./flow/each.ts";
import { backTargets } from "./send-back/targets.ts";
import { endStatus } from "./services/closing.ts";
import { descendantTasks } from "./tree/children.ts";

/** Of each `forEach` under way, by node. */
export function progressByNode(state: State): Record<string, Progress> {
  return Object.fromEntries(
    openVisits(state).flatMap((visit) => {
      const progress = progressOf(state, visit);
      return progress ? [[visit.node, progress]] : [];
    }),
  );
}

/** The tasks that are on record, and so can be offered: its own, and the listed ones of its descendants. */
export function offeredTasks(state: State): Task[] {
  return [
    ...state.tasks.open.filter(({ offeredAt }) => offeredAt <= state.journal.stored).map(publicTask),
    ...descendantTasks(state),
  ];
}

/** The status as it stands with every event up to `stored` on record. */
export function statusName(state: State, stored: number = state.journal.stored): StatusName {
  if (state.status.ending && state.status.closedAt !== undefined && stored >= state.status.closedAt)
    return endStatus(state, state.status.ending);
  if (state.status.paused && !state.status.ending) return "paused";
  if (state.status.queued && !state.status.ending) return "queued";
  return state.status.interrupted && state.tasks.open.every(({ offeredAt }) => offeredAt <= stored)
    ? "interrupted"
    : "running";
}

function listingOf({ listing }: State): Listing {
  const { key, title, index } = listing ?? {};
  return { ...(key !== undefined && { key }), ...(title !== undefined && { title }), ...(index && { index }) };
}

export function statusOf(instance: Instance): Status {
  const { state } = instance;
  const status: Status = {
    status: statusName(state),
    process: state.process.name,
    version: state.process.version,
    ...listingOf(state),
    active: openVisits(state).map(({ node, id, branch }) => ({ node, visit: id, branch: labelOf(branch) })),
    tasks: offeredTasks(state),
    backTargets: state.status.ending
      ? []
      : backTargets(instance, undefined).map(({ node, visit }) => ({ node, visit })),
    usage: state.budget.usage,
    warnings: state.status.warnings,
  };
  if (taskTotal(state) > state.tasks.open.length + descendantTasks(state).length) status.taskTotal = taskTotal(state);
  const progress = progressByNode(state);
  if (Object.keys(progress).length > 0) status.progress = progress;
  if (state.status.ending?.status === "failed") status.error = state.status.ending.error;
  return status;
}

/** Without a label: the outermost branch, or the one inside it that is still at work if there is only one. */
function branchByLabel(state: State, label: string | undefined): Branch {
  const open = subtree(state, ROOT);
  if (label === undefined) {
    let branch = branchOf(state, ROOT);
    for (;;) {
      const { id, at, region } = branch;
      const children = at.kind === "parallel" ? (region?.branches ?? []) : [];
      const [only, another] = children
        .map((name) => branchOf(state, childId(id, name)))
        .filter((child) => child.at.kind !== "arrived");
      if (!only || another) return branch;
      branch = only;
    }
  }
  const found = open.find(({ id }) => id === label) ?? open.find(({ id }) => nameOf(labelOf(id)) === label);
  if (found) return found;
  throw new StepwellError(
    "NOT_FOUND",
    `No branch "${label}" is open. Open: ${listed(open.map(({ id }) => labelOf(id)))}.`,
  );
}

export function layersOf(instance: Instance, label?: string): Layers {
  const { state, definition } = instance;
  const branch = branchByLabel(state, label);
  const { at } = branch;
  const overlays = overlaysOf(state, branch.id);
  const visit = openVisits(state).find(({ key }) => at.kind === "busy" && at.work === key);
  const here = visit ?? (at.kind === "entering" ? at : undefined);
  const previous = at.kind === "arrived" ? at.previous : (branch.region?.previous ?? null);
  const working: Working = here?.working ?? { previous, data: {} };
  return {
    SYSTEM: systemOf(instance, here?.node),
    PROCESS: { input: state.input, vars: varsOf(definition, overlays) },
    KNOWLEDGE: knowledgeOf(instance, overlays, here?.node ?? ""),
    HISTORY: historyOf(instance, overlays),
    WORKING: workingLayer(overlays, working),
    EPHEMERAL: visit?.ephemeral ?? {},
  };
}

/** With a `digest`, it is the answer that this very command gets, which is a refusal if another has used its id. */
export function answerOf(state: State, commandId: unknown, digest?: unknown): Answer | null {
  const [id = "", answer = null, , first = digest] =
    state.commands.answers.findLast(([one]) => one === commandId) ?? [];
  return digest === undefined || digest === first ? answer : usedCommandId(id);
}
