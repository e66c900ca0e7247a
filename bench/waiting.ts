/** Many instances that wait for a person, on one worker process with every role. */
import { withTeardown } from "../client/hosting/teardown.ts";
import { ANY, compared, median, percentile, type Row, timed } from "./measure.ts";
import { startWorkerRig } from "./worker-rig.ts";

const AT_ONCE = 40;
const DECISIONS = 500;

export async function waiting(count: number = 10_000): Promise<Row[]> {
  return withTeardown(async (teardown) => {
    const rig = await startWorkerRig(teardown);
    let [started, peakMB] = [0, 0];
    const weigh = async (): Promise<void> => {
      peakMB = Math.max(peakMB, (await rig.weigh()).workerMB);
    };
    while (started < count) {
      const ids = Array.from({ length: Math.min(AT_ONCE, count - started) }, () => `waiting-${started++}`);
      await Promise.all(ids.map((id) => rig.stepwell.start("approval", {}, { id })));
      await rig.untilTasks(started - 2 * AT_ONCE);
      if (started % (10 * AT_ONCE) === 0) await weigh();
    }
    await rig.untilTasks(count);

    // Spread over all of them, so that most have left the worker's cache and must be replayed.
    const times: number[] = [];
    for (let at = 0; at < count; at += Math.ceil(count / DECISIONS)) {
      const instance = rig.stepwell.instance(`waiting-${at}`);
      const decide = async (): Promise<void> => {
        await instance.decide({ node: "ask", decision: "approve", actor: "ann" });
        if ((await instance.result()).result !== "ann") throw new Error(`${instance.id} did not take the decision.`);
      };
      times.push(await timed(decide));
    }
    await weigh();
    const slow = percentile(times, 0.99);
    const what = `from a decision to the instance's end, p99 of ${times.length}`;
    return [
      compared(`peak memory of the worker, ${count} instances waiting`, "MB", peakMB, ["the limit", 1000], [0, 1]),
      compared(what, "ms", slow, ["the limit", 500], [0, 1]),
      compared(what, "ms", slow, ["the median", median(times)], ANY),
    ];
  });
}
