/** What a parent can order its child to do, and the signals that carry it. */
import type { CancelMode } from "./work-state.ts";

export type ParentOrder =
  | { type: "cancelChild"; cancelMode: Exclude<CancelMode, "awaitNothing"> }
  | { type: "pauseChild" }
  | { type: "resumeChild" };

/** The keys are names on the wire. They cannot change, because a parent and its child may be on different engines. */
export const PARENT_SIGNALS = {
  withdraw: { type: "cancelChild", cancelMode: "awaitAll" },
  dismiss: { type: "cancelChild", cancelMode: "awaitRunning" },
  hold: { type: "pauseChild" },
  release: { type: "resumeChild" },
} as const satisfies Record<string, ParentOrder>;

export type ParentSignal = keyof typeof PARENT_SIGNALS;

/** `cancel` is no signal of ours, but Temporal's own cancellation. */
export const CANCEL_SIGNALS: Record<CancelMode, ParentSignal | "cancel"> = {
  awaitAll: "withdraw",
  awaitRunning: "dismiss",
  awaitNothing: "cancel",
};
