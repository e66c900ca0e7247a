/** Many instances that wait for a person, on one worker process with every role. */
import { withTeardown } from "../client/hosting/teardown.ts";
import { ANY, compared, median, percentile, type Row, timed } from "./measure.ts";
import { startWorkerRig, type WorkerRig } from "./worker-rig.ts";

const AT_ONCE = 40;
const DECISIONS = 500;

/** Each size adds to the instances of the one before. */
export function waiting(...sizes: number[]): Promise<Row[]> {
  return withTeardown(async (teardown) => {
    const crowd = new Crowd(await startWorkerRig(teardown));
    const rows: Row[] = [];
    for (const size of sizes.length > 0 ? sizes : [10_000]) {
      await crowd.growTo(size);
      const times = await crowd.decideSome();
      const slow = percentile(times, 0.99);
      const what = `from a decision to the instance's end, p99 of ${times.length} among ${size}`;
      const own = [
        compared(
          `peak memory of the worker, ${size} instances waiting`,
          "MB",
          crowd.peakMB,
          ["the limit", 1000],
          [0, 1],
        ),
        compared(what, "ms", slow, ["the limit", 500], [0, 1]),
        compared(what, "ms", slow, ["the median", median(times)], ANY),
      ];
      // The next size may take an hour.
      if (size < (sizes.at(-1) ?? 0))
        for (const row of own) console.error(`${row.what}: ${row.measured}; ${row.baseline}`);
      rows.push(...own);
    }
    return rows;
  });
}

class Crowd {
  peakMB = 0;
  readonly #rig: WorkerRig;
  readonly #waiting = new Set<string>();
  #started = 0;

  constructor(rig: WorkerRig) {
    this.#rig = rig;
  }

  async growTo(size: number): Promise<void> {
    for (let round = 1; this.#waiting.size < size; round++) {
      const length = Math.min(AT_ONCE, size - this.#waiting.size);
      const ids = Array.from({ length }, () => `waiting-${this.#started++}`);
      await Promise.all(ids.map((id) => this.#rig.stepwell.start("approval", {}, { id })));
      for (const id of ids) this.#waiting.add(id);
      await this.#rig.untilTasks(this.#started - 2 * AT_ONCE);
      if (round % 10 === 0) await this.#weigh();
    }
    await this.#rig.untilTasks(this.#started);
  }

  /** Spread over all of them, so that most have left the worker's cache and must be replayed. */
  async decideSome(): Promise<number[]> {
    const stride = Math.ceil(this.#waiting.size / DECISIONS);
    const times: number[] = [];
    for (const id of [...this.#waiting].filter((_, at) => at % stride === 0)) {
      const instance = this.#rig.stepwell.instance(id);
      const decide = async (): Promise<void> => {
        await instance.decide({ node: "ask", decision: "approve", actor: "ann" });
        if ((await instance.result()).result !== "ann") throw new Error(`${id} did not take the decision.`);
      };
      times.push(await timed(decide));
      this.#waiting.delete(id);
    }
    await this.#weigh();
    return times;
  }

  async #weigh(): Promise<void> {
    this.peakMB = Math.max(this.peakMB, (await this.#rig.weigh()).workerMB);
  }
}
