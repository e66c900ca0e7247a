/** What a team would write by hand in place of a process: its calls in a row, and a signal for the approval. */
import { condition, defineSignal, proxyActivities, setHandler } from "@temporalio/workflow";

export interface HandwrittenActivities {
  call(ms: number): Promise<void>;
  tellApprover(): Promise<void>;
}

const { call, tellApprover } = proxyActivities<HandwrittenActivities>({ startToCloseTimeout: "5m" });

/** Each number is a call that takes so many milliseconds. It keeps no records, and a running call cannot be cancelled. */
export async function handwritten(steps: (number | "approval")[]): Promise<void> {
  let isApproved = false;
  setHandler(defineSignal("approve"), () => {
    isApproved = true;
  });
  for (const step of steps) {
    if (step === "approval") {
      await tellApprover();
      await condition(() => isApproved);
    } else await call(step);
  }
}
