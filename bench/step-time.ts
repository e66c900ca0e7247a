import { randomUUID } from "node:crypto";
import { fileURLToPath } from "node:url";
import { NativeConnection, Worker } from "@temporalio/worker";
import OpenAI from "openai";
import type { Teardown } from "../client/cli/stack.ts";
import type { BareActivities } from "./bare-workflow.ts";
import { median, type Row, timed } from "./measure.ts";
import { output, type Rig } from "./rig.ts";

const STEPS = 200;
const RUNS = 5;

/** The baseline gets its best ordinary set-up: one worker for workflow and activities, which allows eager dispatch. */
async function startBareWorker({ address, modelURL }: Rig, teardown: Teardown): Promise<void> {
  const openai = new OpenAI({ baseURL: modelURL, apiKey: "none" });
  const activities: BareActivities = {
    tool: async () => output(),
    async agent(previous) {
      const messages = [{ role: "user", content: `Go on from here: ${previous}` } as const];
      return (await openai.chat.completions.create({ model: "scripted", messages })).choices[0]?.message.content ?? "";
    },
  };
  const connection = await NativeConnection.connect({ address });
  const workflowsPath = fileURLToPath(new URL("./bare-workflow.ts", import.meta.url));
  const worker = await Worker.create({ connection, taskQueue: "bare", workflowsPath, activities });
  const running = worker.run();
  teardown.add(async () => {
    worker.shutdown();
    await running.finally(() => connection.close());
  });
}

/** From the start call to the result, so Stepwell's figure includes loading the definition and the final flush. */
export async function stepTime(rig: Rig, teardown: Teardown): Promise<Row[]> {
  await startBareWorker(rig, teardown);
  const rows: Row[] = [];
  for (const kind of ["tool", "agent"] as const) {
    const [ours, bare]: [number[], number[]] = [[], []];
    // They take turns, so that whatever else the machine does falls on both. The first pair only warms up.
    for (let run = 0; run <= RUNS; run++) {
      const options = { taskQueue: "bare", workflowId: randomUUID(), args: [kind, STEPS] };
      bare.push((await timed(() => rig.stepwell.temporal.workflow.execute("bare", options))) / STEPS);
      ours.push(
        (await timed(async () => (await rig.stepwell.start(`${kind}Loop`, { steps: STEPS })).result())) / STEPS,
      );
    }
    const [measured, baseline] = [median(ours.slice(1)), median(bare.slice(1))];
    rows.push({
      what: `time per ${kind} step${kind === "agent" ? " (scripted model)" : ""}`,
      measured: `${measured.toFixed(1)} ms`,
      baseline: `${baseline.toFixed(1)} ms, bare Temporal`,
      ratio: measured / baseline,
      goal: [0, 1.5],
    });
  }
  return rows;
}
