import { setTimeout as delay } from "node:timers/promises";
import type { InstanceHandle } from "../client/sdk/instance.ts";
import { ANY, compared, median, type Row, RUNS, race, timed } from "./measure.ts";
import { REVIEW } from "./processes.ts";
import type { Rig } from "./rig.ts";

const MODEL_MS = 300;
const LIMIT_MS = 200;
const POLL_MS = 20;

/** `nextTask` backs off to half a second, which would be timed too. */
async function taskAt(instance: InstanceHandle, node: string): Promise<string> {
  for (; ; await delay(POLL_MS)) {
    const task = (await instance.status()).tasks.find((one) => one.node === node);
    if (task) return task.id;
  }
}

async function decide(instance: InstanceHandle, node: string, decision: string, comment?: string): Promise<void> {
  const task = await taskAt(instance, node);
  const answer = await instance.decide({ task, decision, comment, actor: "ann" });
  if (!answer.ok) throw new Error(answer.message);
}

export async function reuse(rig: Rig): Promise<Row[]> {
  const langGraph = await rig.langGraph();
  const calls = { ours: 0, plain: 0, cached: 0 };
  const counting = (name: keyof typeof calls, run: () => Promise<unknown>) => async (): Promise<void> => {
    rig.model.calls = 0;
    await run();
    calls[name] = rig.model.calls;
  };
  const contenders = {
    ours: counting("ours", async () => {
      const instance = await rig.stepwell.start("reviewed", {});
      for (let round = 0; round < REVIEW.rounds; round++) await decide(instance, "review", "revise", `revise ${round}`);
      await decide(instance, "review", "approve");
      await instance.result();
    }),
    plain: counting("plain", () => langGraph.review(REVIEW, false)),
    cached: counting("cached", () => langGraph.review(REVIEW, true)),
  };
  const warmUp = async (): Promise<void> => {
    for (const run of Object.values(contenders)) await run();
    rig.model.ms = MODEL_MS;
  };
  const times = await race(contenders, { warmUp });
  const what = `${REVIEW.steps} steps of a scripted ${MODEL_MS} ms model, sent back ${REVIEW.rounds} times`;
  return [
    compared(what, "calls", calls.ours, ["LangGraph", calls.plain], [0, 0.5]),
    compared(what, "calls", calls.ours, ["LangGraph with its node cache", calls.cached], ANY),
    compared(what, "s", times.ours / 1000, ["LangGraph", times.plain / 1000], [0, 0.65]),
    compared(what, "s", times.ours / 1000, ["LangGraph with its node cache", times.cached / 1000], ANY),
  ];
}

/** From the command until the first node's task is open again. */
async function timeBack({ stepwell }: Rig, steps: number, instances: number): Promise<number> {
  const walk = async (): Promise<InstanceHandle> => {
    const instance = await stepwell.start("longWay", { steps });
    await decide(instance, "first", "approve");
    await instance.nextTask("last");
    return instance;
  };
  const times: number[] = [];
  for (const instance of await Promise.all(Array.from({ length: instances }, walk))) {
    const back = async (): Promise<void> => {
      const answer = await instance.routeBack({ to: "first", actor: "ann" });
      if (!answer.ok) throw new Error(answer.message);
      await taskAt(instance, "first");
    };
    times.push(await timed(back));
  }
  return median(times);
}

export async function longWayBack(rig: Rig, steps: number = 10_000, instances: number = RUNS): Promise<Row[]> {
  const [near, far] = [await timeBack(rig, 10, 2 * RUNS + 1), await timeBack(rig, steps, instances)];
  const what = `send-back to the first node after ${steps} steps`;
  return [
    compared(what, "ms", far, ["the limit", LIMIT_MS], [0, 1]),
    compared(what, "ms", far, ["after 10", near], ANY),
  ];
}
