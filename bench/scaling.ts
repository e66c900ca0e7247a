/** Model calls a second, as model workers are added. Each is a process with four slots. */
import { setTimeout as delay } from "node:timers/promises";
import { withTeardown } from "../client/hosting/teardown.ts";
import { startScriptedModel } from "../client/testing/scripted/scripted-model.ts";
import { ROLES } from "../workflows/contract/temporal.ts";
import { ANY, compared, type Row, race } from "./measure.ts";
import { startWorkerRig } from "./worker-rig.ts";

const CALLS_PER_WORKER = 20;

export async function scaling(): Promise<Row[]> {
  return withTeardown(async (teardown) => {
    const model = await startScriptedModel(() => delay(1000, "Done."));
    teardown.add(model.stop);
    const rig = await startWorkerRig(
      teardown,
      model.baseURL,
      ROLES.filter((role) => role !== "model"),
    );
    const rates = new Map<number, number>();
    let running = 0;
    for (const workers of [1, 2, 4]) {
      for (; running < workers; running++) await rig.startWorker(["model"], { BENCH_MODEL_SLOTS: "4" });
      const count = workers * CALLS_PER_WORKER;
      const { ms } = await race({ ms: async () => (await rig.stepwell.start("questions", { count })).result() });
      rates.set(workers, (count * 1000) / ms);
    }
    const row = (workers: number, goal: Row["goal"]): Row =>
      compared(
        `calls of a scripted 1 s model, ${workers} workers`,
        "/s",
        rates.get(workers) ?? 0,
        ["one worker", rates.get(1) ?? 0],
        goal,
      );
    return [row(2, ANY), row(4, [3.5, Number.POSITIVE_INFINITY])];
  });
}
