/** The baseline: a plain Temporal loop with one activity for each step, and nothing stored anywhere else. */
import { proxyActivities } from "@temporalio/workflow";

export interface BareActivities {
  tool(previous: string): Promise<string>;
  agent(previous: string): Promise<string>;
}

export async function bare(kind: keyof BareActivities, steps: number, taskQueue: string): Promise<void> {
  const activities = proxyActivities<BareActivities>({ taskQueue, startToCloseTimeout: "1m" });
  let previous = "";
  for (let step = 0; step < steps; step++) previous = await activities[kind](previous);
}
