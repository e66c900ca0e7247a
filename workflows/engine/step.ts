/** The pure core's entry: an instance and one input in; the instance and what it wants done out. */

import type { Failure } from "../contract/errors.ts";
import { NO_USAGE } from "../contract/instance.ts";
import type { Json } from "../contract/json.ts";
import { ENGINE } from "../contract/temporal.ts";
import { dropFuel } from "../definition/expressions/runtime/fuel.ts";
import { startOf } from "../definition/lookup.ts";
import type { Definition } from "../definition/schema.ts";
import { advanceUndo } from "./calls/compensate.ts";
import { releaseSenders } from "./commands/answers.ts";
import { advanceCommand, receiveCommand } from "./commands/queue.ts";
import { branchOf } from "./core/branches.ts";
import { advanceReset, holdAfterReset } from "./core/incidents.ts";
import type { Behaviours } from "./core/node-behaviour.ts";
import type { ParentOrder } from "./core/parent-signals.ts";
import { followParent, tellAgain } from "./core/pause.ts";
import { moveTo, newBranch } from "./core/regions.ts";
import { type Ancestry, type Identity, ROOT, type Settings, type Settled, type State } from "./core/state.ts";
import { emit, isoTime, type Produced, type StepContext } from "./core/step-context.ts";
import { beginEnding } from "./core/stop.ts";
import { taskRecord } from "./core/tasks.ts";
import { ALL_WRITES, abandonedWithin } from "./core/undo.ts";
import { isWaitingOnPeople, mayBegin, taskTotal } from "./core/waiting.ts";
import { attempt, deliver, newWork } from "./core/work.ts";
import type { AnyWork } from "./core/work-state.ts";
import { advanceVisit } from "./flow/lifecycle.ts";
import { enter } from "./flow/visit.ts";
import { noteProgress } from "./handlers/hearing.ts";
import { advanceTimers } from "./handlers/timers.ts";
import { advanceSendBack } from "./send-back/advance.ts";
import { resumeReturn } from "./send-back/plan.ts";
import { sweep } from "./send-back/walk.ts";
import { acquireSlot } from "./services/admission.ts";
import { announceAssignments } from "./services/assignments.ts";
import { advanceClosing } from "./services/closing.ts";
import { advanceSummary, isSummaryDue } from "./services/compression.ts";
import { advanceNotice } from "./services/hooks.ts";
import { attemptListing, isListingDue, listAgain } from "./services/listing.ts";
import { advanceSpill, isSpillDue } from "./services/spill.ts";
import { advanceChild, advanceReports, childrenOf, descendantTasks, isReportDue, noteReport } from "./tree/children.ts";
import { advanceLiveness, advanceReport, hasNews, isInTree } from "./tree/parent.ts";

export type Input =
  /** With a `refusal`, the instance goes on record and fails at once. `compensates` is the uid of an ended instance. */
  | { type: "start"; refusal?: Failure | undefined; compensates?: string | undefined; via?: string | undefined }
  | { type: "result"; effect: string; settled: Settled }
  /** `ticket` names the sender in `answers`. `unreadable` says why there is no body. */
  | { type: "command"; name: string; body: unknown; ticket: string; unreadable?: string | undefined }
  /** `diverged`: the store held records that this instance does not remember making. */
  | { type: "stored"; seq: number; diverged?: boolean }
  /** From a child, or about one whose workflow has closed. */
  | { type: "report"; id: string; hasClosed?: boolean }
  | ParentOrder
  | { type: "cancel" };

/** What the core may not get for itself. `entropy` is a few random characters. */
export interface Moment {
  now: number;
  entropy: string;
}

export interface Step extends Produced {
  /** The one to pass from now on, which is another after an upgrade. */
  definition: Definition;
  state: State;
}

export interface Opening {
  identity: Identity;
  process: State["process"];
  startedBy: string | null;
  settings: Settings;
  input: Json;
  ancestry?: Ancestry | undefined;
  key?: string | undefined;
}

export function initialState(opening: Opening, now: number): State {
  const { identity, process, startedBy, settings, input, ancestry, key } = opening;
  return {
    version: ENGINE,
    identity,
    process,
    startedBy,
    startedAt: isoTime(now),
    settings,
    input,
    ...(ancestry && { ancestry }),
    ...(key !== undefined && { listing: { key } }),
    branches: { [ROOT]: newBranch(ROOT) },
    works: {},
    services: {
      admission: newWork("admission"),
      commands: newWork("commands"),
      hooks: newWork("hooks"),
      spill: newWork("spill"),
      summary: newWork("summary"),
      children: newWork("children"),
      liveness: newWork("liveness"),
      report: newWork("report"),
      reset: newWork("reset"),
      closing: newWork("closing"),
    },
    counters: { visit: 0, effect: 0, task: 0, sendBack: 0, message: 0, child: 0 },
    journal: { written: 0, stored: 0, awaited: 0 },
    status: { queued: settings.queues ?? false, paused: false, interrupted: false, wasReset: false, warnings: [] },
    tasks: { open: [], log: {}, lastDecisions: {} },
    commands: { queue: [], answers: [] },
    messages: { inbox: [], senders: [] },
    flow: { visits: {}, visitLimitOffsets: {} },
    forEach: { keyedResults: {}, progress: {} },
    calls: {
      hasWrites: false,
      hasStranded: false,
      irreversible: {},
      left: {},
      takenOver: [],
      failedChildren: {},
      confirmNextWrite: false,
      modelContext: null,
    },
    sendBack: { counts: {}, earlier: {} },
    knowledge: { injected: [], hasLessons: false, epoch: 0 },
    budget: { usage: NO_USAGE, raises: 0, caps: {}, today: null },
    hooks: { notices: [] },
    spill: { grownBytes: 0 },
    tree: {},
    upgrades: [],
  };
}

/**
 * Applies one input, and moves everything as far as it can go without the world.
 *
 * `behaviours` says what each node type does: the engine itself knows none of them.
 * The same arguments always give the same result. The state is taken over and updated in place, so that a step
 * costs what it changes and not what the instance holds: copy it first to keep the old one.
 * No input can make it throw. If it does, an invariant is broken.
 */
export function step(behaviours: Behaviours, definition: Definition, state: State, input: Input & Moment): Step {
  dropFuel();
  const produced: Produced = { effects: [], cancelled: [], records: [], answers: [] };
  const ctx: StepContext = { behaviours, definition, state, now: input.now, entropy: input.entropy, ...produced };
  while (state.sendBack.toResume) resumeReturn(ctx);
  apply(ctx, input);
  // Work that waits for a compensation has begun one, which has to be moved in turn.
  for (let begun = state.counters.sendBack; advance(ctx) || begun !== state.counters.sendBack; )
    begun = state.counters.sendBack;
  const waiting = isWaitingOnPeople(state);
  if (waiting && !state.status.interrupted)
    emit(
      ctx,
      "instance.interrupted",
      {},
      { tasks: [...state.tasks.open, ...descendantTasks(state)].map(({ id }) => id) },
    );
  state.status.interrupted = waiting;
  while (hasNews(state) && attempt(state.services.report, () => advanceReport(ctx)));
  releaseSenders(ctx);
  return { definition: ctx.definition, state, ...produced };
}

/** Whether the instance has ended, its records are stored, and its hooks and its parent have been told. */
export function isFinished(state: State): boolean {
  const { status, journal, hooks } = state;
  return (
    status.closedAt !== undefined && journal.stored >= journal.written && hooks.notices.length === 0 && !hasNews(state)
  );
}

/** Such an instance enters no node. All that it does is to compensate another's writes before it ends. */
function beginCompensating(ctx: StepContext, of: string): void {
  beginEnding(ctx, { status: "completed", result: null }, "awaitAll");
  ctx.state.status.undoAtEnd = { ...ALL_WRITES, of };
  ctx.state.calls.hasWrites = true;
}

function apply(ctx: StepContext, input: Input): void {
  const { state, definition } = ctx;
  switch (input.type) {
    case "start": {
      const { name, version } = state.process;
      emit(
        ctx,
        "instance.started",
        { actor: state.startedBy ?? undefined },
        { process: name, version, input: state.input, via: input.via, key: state.listing?.key },
      );
      if (input.refusal) beginEnding(ctx, { status: "failed", error: input.refusal }, "awaitNothing");
      else if (input.compensates) beginCompensating(ctx, input.compensates);
      else moveTo(ctx, branchOf(state, ROOT), startOf(definition), { previous: null, data: {} });
      return;
    }
    case "result":
      deliver(state, input.effect, input.settled);
      return;
    case "command":
      receiveCommand(ctx, input);
      return;
    case "stored":
      state.journal.stored = Math.max(state.journal.stored, input.seq);
      if (input.diverged && state.status.closedAt === undefined) {
        emit(ctx, "instance.reset", {}, {}).tasks = state.tasks.open.map(taskRecord);
        holdAfterReset(state);
        listAgain(state);
        for (const child of childrenOf(state)) if (child.results.start) tellAgain(state, child);
      }
      return;
    case "report":
      noteReport(state, input.id, input.hasClosed ? "alive" : "records");
      return;
    case "cancelChild": {
      // `awaitRunning` also reaches a child that is already ending, to drop the incidents that hold its end up.
      const hasIncidents = input.cancelMode === "awaitRunning" && taskTotal(state) > 0;
      if (state.ancestry && (!state.status.ending || hasIncidents))
        beginEnding(ctx, { status: "cancelled" }, input.cancelMode);
      return;
    }
    case "pauseChild":
    case "resumeChild":
      followParent(ctx, input.type === "pauseChild");
      return;
    case "cancel":
      beginEnding(ctx, { status: "cancelled" }, "awaitNothing");
  }
}

/** One pass over everything that can move. True if anything did. */
function advance(ctx: StepContext): boolean {
  const { state } = ctx;
  const { services } = state;
  const { written } = state.journal;
  let moved = false;
  noteProgress(ctx);
  for (const work of Object.values(state.works)) {
    if (state.works[work.key] !== work) continue;
    moved = attempt(work, () => advanceWork(ctx, work)) || moved;
  }
  if (!state.status.ending) {
    if (state.status.queued) moved = attempt(services.admission, () => acquireSlot(ctx)) || moved;
    if (state.status.wasReset) moved = attempt(services.reset, () => advanceReset(ctx)) || moved;
    if (isSpillDue(state)) moved = attempt(services.spill, () => advanceSpill(ctx)) || moved;
    moved = enterWaiting(ctx) || moved;
  }
  // Work that waits may still have begun other work, or opened a task.
  if (moved || state.journal.written > written) return true;
  if (isListingDue(ctx) && attemptListing(ctx)) return true;
  if (announceAssignments(ctx)) return true;
  if (isInTree(state) && attempt(services.liveness, () => advanceLiveness(ctx))) return true;
  if (!state.status.ending && isSummaryDue(ctx) && attempt(services.summary, () => advanceSummary(ctx))) return true;
  if (isReportDue(state) && attempt(services.children, () => advanceReports(ctx))) return true;

  // A timer or a command is judged only against a state that has come to rest.
  if (advanceTimers(ctx)) return true;
  const [command] = state.commands.queue;
  if (command && attempt(services.commands, () => advanceCommand(ctx, command))) return true;
  const [notice] = state.hooks.notices;
  if (notice && attempt(services.hooks, () => advanceNotice(ctx, notice))) return true;
  const { ending } = state.status;
  if (!ending || state.status.closedAt !== undefined) return false;
  return attempt(services.closing, () => advanceClosing(ctx, ending));
}

function advanceWork(ctx: StepContext, work: AnyWork): void {
  if (work.kind === "child") advanceChild(ctx, work);
  else if (work.kind === "sendBack") advanceSendBack(ctx, work);
  else if (work.kind === "undo") advanceUndo(ctx, work);
  else advanceVisit(ctx, work);
}

function enterWaiting(ctx: StepContext): boolean {
  const { state } = ctx;
  let entered = false;
  for (const branch of Object.values(state.branches)) {
    if (branch.at.kind !== "entering" || !mayBegin(state) || abandonedWithin(state, branch.id).length > 0) continue;
    if (sweep(ctx)) break;
    enter(ctx, branch, branch.at);
    entered = true;
  }
  return entered;
}
