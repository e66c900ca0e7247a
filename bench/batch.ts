/** A large `forEach` over a tool of which a few items fail. */
import { isDeepStrictEqual } from "node:util";
import { withTeardown } from "../client/hosting/teardown.ts";
import type { Row } from "./measure.ts";
import { FAILING_EVERY } from "./worker-config.ts";
import { startWorkerRig, type WorkerRig } from "./worker-rig.ts";

type Collected = { ok: boolean; result: { price: number } | null; error: { message: string } | null };

async function run(rig: WorkerRig, count: number): Promise<{ id: string; items: Collected[]; msPerItem: number }> {
  const began = performance.now();
  const instance = await rig.stepwell.start("prices", { count });
  const items = (await instance.result()).result as Collected[];
  const msPerItem = (performance.now() - began) / count;
  const isSound = items.length === count && items.every(({ ok, result }, order) => !ok || result?.price === order * 2);
  if (!isSound) throw new Error(`The batch of ${count} did not give each item's result in its place.`);
  return { id: instance.id, items, msPerItem };
}

export async function batch(count: number = 5000): Promise<Row[]> {
  return withTeardown(async (teardown) => {
    const rig = await startWorkerRig(teardown);
    const few = Math.ceil(count / 10);
    // The first run only warms up.
    await run(rig, few);
    const [small, large] = [await run(rig, few), await run(rig, count)];

    const failing = Array.from({ length: Math.ceil(count / FAILING_EVERY) }, (_, at) => at * FAILING_EVERY);
    const listed = (await rig.tree(large.id))[0]?.items ?? [];
    const reported = large.items.flatMap(({ ok }, order) => (ok ? [] : order));
    const explained = reported.filter((order) =>
      [large.items[order]?.error?.message, listed.find(({ index }) => index === order)?.reason].every((why) =>
        why?.includes(`order ${order} has no currency`),
      ),
    );
    return [
      {
        what: `time per item in a batch of ${count}`,
        measured: `${large.msPerItem.toFixed(1)} ms`,
        baseline: `${small.msPerItem.toFixed(1)} ms, in one of ${few}`,
        ratio: large.msPerItem / small.msPerItem,
        goal: [0, 1.5],
      },
      {
        what: "failed items reported with their cause, in the result and the tree",
        measured: `${explained.length}: items ${explained.join(", ")}`,
        baseline: `${failing.length} made to fail`,
        ratio: isDeepStrictEqual(reported, failing) ? explained.length / failing.length : 0,
        goal: [1, 1],
      },
    ];
  });
}
