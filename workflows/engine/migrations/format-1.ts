/**
 * From engine 1's state to engine 2's. Each key is named at its own place, and nothing is searched for, because users'
 * values may have keys of the same names.
 */
import type { Answer } from "../../contract/commands.ts";
import { mapValues } from "../../contract/json.ts";
import type { Branch, Detour } from "../core/branch-state.ts";
import type { Effect } from "../core/effects.ts";
import type { Sender, State } from "../core/state.ts";
import { type Overlay1, overlayFrom1, type RestoreRequest1, restoreRequestFrom1 } from "./format-1-context.ts";
import { type Work1, workFrom1 } from "./format-1-work.ts";

type Branch1 = Omit<Branch, "overlay" | "detour"> & {
  overlay: Overlay1;
  detour?: Omit<Detour, "context"> & { context: Overlay1 };
};

type Unchanged = "identity" | "process" | "startedBy" | "startedAt" | "settings" | "input" | "ancestry";

/** Engine 1 had no groups: all of these lay side by side. */
export interface State1
  extends Pick<State, Unchanged | "version" | "services" | "journal" | "upgrades">,
    Omit<State["status"], "pausedByParent">,
    Omit<State["calls"], "confirmNextWrite"> {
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
  earlier: State["sendBack"]["reusableOutputs"];
  corrections: State["sendBack"]["corrections"];
  knowledge: Omit<State["knowledge"], "epoch">;
  usage: State["budget"]["usage"];
  budget: Omit<State["budget"], "usage">;
  notices: State["hooks"]["notices"];
  grownBytes: number;
  reported?: string;
}

export type Effect1 =
  | Exclude<Effect, { type: "restore" }>
  | (Omit<Extract<Effect, { type: "restore" }>, "request"> & { request: RestoreRequest1 });

export function effectFrom1(effect: Effect1): Effect {
  return effect.type === "restore" ? { ...effect, request: restoreRequestFrom1(effect.request) } : effect;
}

export function stateFrom1(old: State1): State {
  const { identity, process, startedBy, startedAt, settings, input, ancestry, services, journal, upgrades } = old;
  const { queued, paused, interrupted, wasReset, warnings, ending, closedAt, reported } = old;
  const { wait, ...counters } = old.counters;
  return {
    version: 2,
    ...{ identity, process, startedBy, startedAt, settings, input, services, counters, journal, upgrades },
    ...(ancestry && { ancestry }),
    branches: mapValues(old.branches, branchFrom1),
    works: mapValues(old.works, workFrom1),
    status: {
      ...{ queued, paused, interrupted, wasReset, warnings },
      ...(old.isHeld && { pausedByParent: true }),
      ...(ending && { ending }),
      ...(closedAt !== undefined && { closedAt }),
    },
    tasks: { open: old.tasks, log: old.taskLog, lastDecisions: old.acts },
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
    calls: { irreversible: old.irreversible, confirmNextWrite: old.distrusted, modelContext: old.modelContext },
    sendBack: { counts: old.sendBacks, reusableOutputs: old.earlier, corrections: old.corrections },
    knowledge: { ...old.knowledge, epoch: wait },
    budget: { ...old.budget, usage: old.usage },
    hooks: { notices: old.notices },
    spill: { grownBytes: old.grownBytes },
    tree: reported === undefined ? {} : { reported },
  };
}

function branchFrom1({ overlay, detour, ...branch }: Branch1): Branch {
  return {
    ...branch,
    overlay: overlayFrom1(overlay),
    ...(detour && { detour: { ...detour, context: overlayFrom1(detour.context) } }),
  };
}
