import { randomUUID } from "node:crypto";
import { fileURLToPath } from "node:url";
import { NativeConnection, Worker } from "@temporalio/worker";
import OpenAI from "openai";
import type { Teardown } from "../client/cli/stack.ts";
import type { BareActivities } from "./bare-workflow.ts";
import { median, type Row, timed } from "./measure.ts";
import { output, type Rig } from "./rig.ts";

const STEPS = 150;
const RUNS = 5;

/**
 * Stepwell's activities have queues of their own, so that their workers can scale. On the workflow's own queue Temporal
 * hands an activity straight back to the same worker, which is the fastest that a bare loop can be. Both are measured.
 */
const BASELINES = [
  { queue: "bare-activities", name: "bare, activities on their own queue" },
  { queue: "bare", name: "bare, one queue (eager dispatch)" },
];

async function startBareWorker({ address, modelURL }: Rig, teardown: Teardown): Promise<void> {
  const openai = new OpenAI({ baseURL: modelURL, apiKey: "none" });
  const activities: BareActivities = {
    tool: async () => output(),
    async agent(previous) {
      const messages = [{ role: "user", content: `Go on from here: ${previous}` } as const];
      let text = "";
      for await (const chunk of await openai.chat.completions.create({ model: "scripted", messages, stream: true })) {
        text += chunk.choices[0]?.delta.content ?? "";
      }
      return text;
    },
  };
  const connection = await NativeConnection.connect({ address });
  const workflowsPath = fileURLToPath(new URL("./bare-workflow.ts", import.meta.url));
  const workers = [
    await Worker.create({ connection, taskQueue: "bare", workflowsPath, activities }),
    await Worker.create({ connection, taskQueue: "bare-activities", activities }),
  ];
  const running = Promise.all(workers.map((worker) => worker.run()));
  teardown.add(async () => {
    for (const worker of workers) worker.shutdown();
    await running.finally(() => connection.close());
  });
}

/** From the start call to the result, so Stepwell's figure includes loading the definition and the final flush. */
export async function stepTime(rig: Rig, teardown: Teardown): Promise<Row[]> {
  await startBareWorker(rig, teardown);
  const rows: Row[] = [];
  for (const kind of ["tool", "agent"] as const) {
    const ours: number[] = [];
    const bare = BASELINES.map((baseline) => ({ ...baseline, times: [] as number[] }));
    // They take turns, so that whatever else the machine does falls on all. The first round only warms up.
    for (let run = 0; run <= RUNS; run++) {
      for (const { queue, times } of bare) {
        const options = { taskQueue: "bare", workflowId: randomUUID(), args: [kind, STEPS, queue] };
        times.push((await timed(() => rig.stepwell.temporal.workflow.execute("bare", options))) / STEPS);
      }
      ours.push(
        (await timed(async () => (await rig.stepwell.start(`${kind}Loop`, { steps: STEPS })).result())) / STEPS,
      );
    }
    for (const { name, times } of bare) {
      const [measured, baseline] = [median(ours.slice(1)), median(times.slice(1))];
      const what = `time per ${kind} step${kind === "agent" ? " (scripted model)" : ""}`;
      rows.push({
        what,
        measured: `${measured.toFixed(1)} ms`,
        baseline: `${baseline.toFixed(1)} ms, ${name}`,
        ratio: measured / baseline,
        goal: [0, 1.5],
      });
    }
  }
  return rows;
}
