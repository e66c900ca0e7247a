/**
 * From engine 1's state to engine 2's. Each key is named at its own place, and nothing is searched for, because users'
 * values may have keys of the same names.
 */

import type { Answer } from "../../contract/commands.ts";
import { isObject, type Json, mapValues } from "../../contract/json.ts";
import { DEFAULT_LIMITS } from "../../contract/limits.ts";
import type { Branch } from "../core/branch-state.ts";
import type { Effect } from "../core/effects.ts";
import type { Call } from "../core/journal.ts";
import { type OpenTask, ROOT, type Sender, type Span, type State, type Target } from "../core/state.ts";
import { type Overlay1, overlayFrom1, type RestoreRequest1, restoreRequestFrom1 } from "./format-1-context.ts";
import { type Work1, workFrom1 } from "./format-1-work.ts";

type Branch1 = Omit<Branch, "overlay"> & {
  overlay: Overlay1;
  /** A `then: return` under way, in which only the target ran again. */
  detour?: { target: Target; sender: { node: string } };
};

type Unchanged = "identity" | "process" | "startedBy" | "startedAt" | "settings" | "input" | "ancestry";

/** Engine 1 had no groups: all of these lay side by side. */
export interface State1
  extends Pick<State, Unchanged | "version" | "services" | "journal" | "upgrades">,
    Pick<State["status"], "queued" | "paused" | "interrupted" | "wasReset" | "warnings" | "ending" | "closedAt">,
    Pick<State["calls"], "irreversible" | "modelContext"> {
  branches: Record<string, Branch1>;
  works: Record<string, Work1>;
  counters: State["counters"] & { wait: number };
  isHeld?: true;
  tasks: State["tasks"]["open"];
  taskLog: State["tasks"]["log"];
  acts: State["tasks"]["lastDecisions"];
  commands: State["commands"]["queue"];
  answers: [string, Answer, "vouched"?][];
  inbox: State["messages"]["inbox"];
  senders: (Sender & { isVouched?: boolean })[];
  visits: State["flow"]["visits"];
  forgiven: State["flow"]["visitLimitOffsets"];
  keyed: State["forEach"]["keyedResults"];
  progress: State["forEach"]["progress"];
  distrusted: boolean;
  sendBacks: State["sendBack"]["counts"];
  earlier: Record<string, { visit: number; output: Json; inputHash?: string }>;
  corrections: Json[];
  knowledge: Omit<State["knowledge"], "epoch">;
  usage: State["budget"]["usage"];
  budget: Omit<State["budget"], "usage">;
  notices: State["hooks"]["notices"];
  grownBytes: number;
  reported?: string;
}

export type Effect1 =
  | Exclude<Effect, { type: "restore" | "calls" }>
  | (Omit<Extract<Effect, { type: "calls" }>, "request"> & { request: { spans: Span[] } })
  | (Omit<Extract<Effect, { type: "restore" }>, "request"> & { request: RestoreRequest1 });

export function effectFrom1(effect: Effect1): Effect {
  if (effect.type === "calls") return { ...effect, request: { scope: effect.request } };
  return effect.type === "restore" ? { ...effect, request: restoreRequestFrom1(effect.request) } : effect;
}

export function stateFrom1(old: State1): State {
  const { identity, process, startedBy, startedAt, settings, input, ancestry, services, journal, upgrades } = old;
  const { queued, paused, interrupted, wasReset, warnings, ending, closedAt, reported } = old;
  const { wait, ...counters } = old.counters;
  return {
    version: 2,
    ...{ identity, process, startedBy, startedAt, input, services, counters, journal, upgrades },
    settings: { ...settings, limits: { ...settings.limits, knowledgeTokens: DEFAULT_LIMITS.knowledgeTokens } },
    ...(ancestry && { ancestry }),
    branches: mapValues(old.branches, branchFrom1),
    works: mapValues(old.works, workFrom1),
    status: {
      ...{ queued, paused, interrupted, wasReset, warnings },
      ...(old.isHeld && { pausedByParent: true }),
      ...(ending && { ending }),
      ...(closedAt !== undefined && { closedAt }),
    },
    tasks: { open: old.tasks.map((task) => taskFrom1(old, task)), log: old.taskLog, lastDecisions: old.acts },
    commands: {
      queue: old.commands,
      answers: old.answers.map(([id, answer, vouched]) => (vouched ? [id, answer, true] : [id, answer])),
    },
    messages: {
      inbox: old.inbox,
      senders: old.senders.map(({ isVouched, ...sender }) => ({
        ...sender,
        ...(isVouched && { signatureVerified: true }),
      })),
    },
    flow: { visits: old.visits, visitLimitOffsets: old.forgiven },
    forEach: { keyedResults: old.keyed, progress: old.progress },
    calls: callsFrom1(old),
    sendBack: sendBackFrom1(old),
    knowledge: { ...old.knowledge, epoch: wait },
    budget: { ...old.budget, usage: old.usage },
    hooks: { notices: old.notices },
    spill: { grownBytes: old.grownBytes },
    tree: reported === undefined ? {} : { reported },
  };
}

function branchFrom1({ overlay, detour, ...branch }: Branch1): Branch {
  return { ...branch, overlay: overlayFrom1(overlay) };
}

/** Engine 1 let a starter settle any task, and no definition of its time says `selfApproval`. */
function taskFrom1({ startedBy }: State1, task: OpenTask): OpenTask {
  const voters = Array.isArray(task.details.voters) ? task.details.voters : [];
  const isNamed = startedBy === null || task.seats.includes(startedBy) || voters.includes(startedBy);
  return isNamed || (task.kind !== "human" && task.kind !== "tool") ? task : { ...task, barredStarter: startedBy };
}

/** Of the writes that cannot be undone, engine 1 kept only each node's latest, and that without its arguments. */
function callsFrom1({ irreversible, distrusted, modelContext, settings, works }: State1): State["calls"] {
  const unrecorded = Object.entries(irreversible).flatMap(([node, { tool, visit, branch }]): Call[] =>
    // One that is still being made will be recorded when it has been.
    works[`v${visit}`] && !("call 1" in (works[`v${visit}`]?.results ?? {}))
      ? []
      : [{ key: `${visit}:0`, node, visit, branch, tool, args: null, result: null, files: [], irreversible: true }],
  );
  return {
    hasWrites: Object.values(settings.tools).some(({ undo }) => undo !== "unneeded"),
    hasStranded: false,
    irreversible,
    left: {},
    takenOver: [],
    failedChildren: {},
    ...(unrecorded.length > 0 && { unrecorded }),
    confirmNextWrite: distrusted,
    modelContext,
  };
}

function sendBackFrom1({ sendBacks, earlier, corrections, branches, works }: State1): State["sendBack"] {
  const toResume = Object.values(branches).flatMap(({ at, detour }) => {
    const work = at.kind === "busy" ? works[at.work] : undefined;
    if (work?.kind === "sendBack" && work.sender)
      return { target: work.target, sender: work.sender.node, feedback: work.feedback };
    const feedback = (work?.kind === "visit" ? work : at.kind === "entering" ? at : undefined)?.working.data._feedback;
    return detour
      ? { target: detour.target, sender: detour.sender.node, feedback: isObject(feedback) ? feedback : {} }
      : [];
  });
  return {
    counts: sendBacks,
    earlier: mapValues(earlier, (one) => [{ ...one, branch: ROOT }]),
    ...(toResume.length > 0 && { toResume }),
    ...(corrections.length > 0 && { format1: corrections }),
  };
}

/** A `then: return` that was under way begins again at the next step, and this timer brings one about. */
export function wakeUpFor({ sendBack }: State): Effect[] {
  const summary = "begin a return again";
  return sendBack.toResume ? [{ id: "migration.0", type: "timer", request: { at: 0 }, summary }] : [];
}
