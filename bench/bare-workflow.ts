/** The baseline: a plain Temporal loop with one activity for each step, and nothing stored anywhere else. */
import { proxyActivities, proxyLocalActivities } from "@temporalio/workflow";

export interface BareActivities {
  tool(previous: string): Promise<string>;
  agent(previous: string): Promise<string>;
}

/**
 * Stepwell's activities have queues of their own, so that their workers can scale. On the workflow's queue Temporal
 * hands an activity straight back to the same worker, which is the fastest that an ordinary activity can be.
 */
export type Placing = "own queue" | "one queue" | "local";

export async function bare(kind: keyof BareActivities, steps: number, placing: Placing): Promise<void> {
  const activities =
    placing === "local"
      ? proxyLocalActivities<BareActivities>({ startToCloseTimeout: "1m" })
      : proxyActivities<BareActivities>({ taskQueue: placing, startToCloseTimeout: "1m" });
  let previous = "";
  for (let step = 0; step < steps; step++) previous = await activities[kind](previous);
}
