/** The keys of `forEach`, for the node types that can work once for each item of a list. */
import type { z } from "zod";
import type { Keys, NodeChecker } from "./node-format.ts";

type FanOut = z.infer<z.ZodObject<Keys["fanOut"]>>;

/** `labelsItself` is for a node whose `label` also has a use without `forEach`. */
export function checkForEach(node: FanOut, { report }: NodeChecker, { labelsItself = false } = {}): void {
  for (const key of ["concurrency", "batch", "key", "onItemError", "label"] as const) {
    if (key === "label" && labelsItself) continue;
    if (node[key] !== undefined && node.forEach === undefined) report([key], "goes with forEach");
  }
  if (node.blocked && node.onItemError !== "collect") report(["blocked"], "goes with onItemError: collect");
}
