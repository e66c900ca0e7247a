/** The baseline: a plain Temporal loop with one activity for each step, and nothing stored anywhere else. */
import { proxyActivities } from "@temporalio/workflow";

export interface BareActivities {
  tool(previous: string): Promise<string>;
  agent(previous: string): Promise<string>;
}

const activities = proxyActivities<BareActivities>({ startToCloseTimeout: "1m" });

export async function bare(kind: keyof BareActivities, steps: number): Promise<void> {
  let previous = "";
  for (let step = 0; step < steps; step++) previous = await activities[kind](previous);
}
