/** The peer that is Temporal alone. */
import { randomUUID } from "node:crypto";
import { fileURLToPath } from "node:url";
import { Worker } from "@temporalio/worker";
import type { Teardown } from "../client/hosting/teardown.ts";
import { connectWorker } from "../workers/connection.ts";
import type { BareActivities, Placing } from "./bare-workflow.ts";
import { output, type Rig } from "./rig.ts";

export type BareLoop = (kind: keyof BareActivities, steps: number, placing: Placing) => Promise<void>;

export async function startBare({ address, ask, stepwell }: Rig, teardown: Teardown): Promise<BareLoop> {
  const activities: BareActivities = {
    tool: async () => output(),
    agent: (previous) => ask(`Go on from here: ${previous}`),
  };
  const connection = await connectWorker(address);
  const workflowsPath = fileURLToPath(new URL("./bare-workflow.ts", import.meta.url));
  const workers = [
    await Worker.create({ connection, taskQueue: "one queue", workflowsPath, activities }),
    await Worker.create({ connection, taskQueue: "own queue", activities }),
  ];
  const running = Promise.all(workers.map((worker) => worker.run()));
  teardown.add(async () => {
    for (const worker of workers) worker.shutdown();
    await running.finally(() => connection.close());
  });
  return (...args) =>
    stepwell.temporal.workflow.execute("bare", { taskQueue: "one queue", workflowId: randomUUID(), args });
}
