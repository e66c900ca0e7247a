/** The answers to the three queries. Nothing here changes the state. */
import type { Working } from "../context/overlay.ts";
import type { Answer } from "../contract/commands.ts";
import { StepwellError } from "../contract/errors.ts";
import type { Layers, Status, StatusName } from "../contract/instance.ts";
import { listed } from "../contract/text.ts";
import { branchOf, childId, labelOf, nameOf, overlaysOf, subtree } from "./branches.ts";
import { endStatus } from "./closing.ts";
import { historyOf, systemOf, varsOf, workingLayer } from "./layers.ts";
import type { Instance } from "./run.ts";
import { backTargets } from "./send-back/targets.ts";
import { type Branch, ROOT, type State, type Visit } from "./state.ts";
import { publicTask } from "./tasks.ts";

export function openVisits(state: State): Visit[] {
  return Object.values(state.works).filter((work) => work.kind === "visit");
}

/** Whether nothing but a person's answer can move the instance. */
export function isWaitingOnPeople(state: State): boolean {
  if (state.tasks.length === 0) return false;
  // An agent may have one call that waits to be confirmed while another still runs.
  const isCalling = (key: string): boolean =>
    Object.keys(state.works[key]?.waiting ?? {}).some((tag) => tag.startsWith("call "));
  const asking = new Set(state.tasks.map((task) => task.work).filter((key) => !isCalling(key)));
  const works = Object.values(state.works);
  const isHeldUp = state.wasReset || works.some((work) => work.abandoned);
  return (
    works.every(
      (work) =>
        asking.has(work.key) ||
        work.sharesTask ||
        (work.kind === "sendBack" && work.awaits.some((key) => asking.has(key))),
    ) &&
    (isHeldUp || Object.values(state.branches).every(({ at }) => at.kind !== "entering"))
  );
}

/** The status as it stands with every event up to `stored` on record. */
export function statusName(state: State, stored: number = state.journal.stored): StatusName {
  if (state.ending && state.closedAt !== undefined && stored >= state.closedAt) return endStatus(state, state.ending);
  if (state.paused && !state.ending) return "paused";
  if (state.queued && !state.ending) return "queued";
  return state.interrupted && state.tasks.every(({ offeredAt }) => offeredAt <= stored) ? "interrupted" : "running";
}

export function statusOf(instance: Instance): Status {
  const { state } = instance;
  const status: Status = {
    status: statusName(state),
    process: state.process.name,
    version: state.process.version,
    active: openVisits(state).map(({ node, id, branch }) => ({ node, visit: id, branch: labelOf(branch) })),
    tasks: state.tasks.filter(({ offeredAt }) => offeredAt <= state.journal.stored).map(publicTask),
    backTargets: state.ending ? [] : backTargets(instance, undefined).map(({ node, visit }) => ({ node, visit })),
    usage: state.usage,
    warnings: state.warnings,
  };
  if (state.ending?.status === "failed") status.error = state.ending.error;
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
    SYSTEM: systemOf(definition, here?.node),
    PROCESS: { input: state.input, vars: varsOf(definition, overlays) },
    KNOWLEDGE: [],
    HISTORY: historyOf(instance, overlays),
    WORKING: workingLayer(overlays, working),
    EPHEMERAL: visit?.ephemeral ?? {},
  };
}

export function answerOf(state: State, commandId: unknown): Answer | null {
  return state.answers.findLast(([id]) => id === commandId)?.[1] ?? null;
}
