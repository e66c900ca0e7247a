/** Times run from the start call to the result, so Stepwell's include loading the definition and the final flush. */
import type { Teardown } from "../client/hosting/teardown.ts";
import { startBare } from "./bare.ts";
import { ANY, compared, type Row, race } from "./measure.ts";
import type { Rig } from "./rig.ts";

const STEPS = 150;
/**
 * One round can differ from the next by a fifth. V8 goes on compiling for more than a thousand steps, which on two cores
 * takes time from the loop that is running.
 */
const ROUNDS = { warmUpRounds: 8, rounds: 15 };
const AGENT_STEP = "time per agent step (scripted model)";
const QUICK_STEPS = 1000;
const CROWD = { instances: 40, steps: 25 };

export async function stepTime(rig: Rig, teardown: Teardown): Promise<Row[]> {
  const bare = await startBare(rig, teardown);
  const contenders = (kind: "tool" | "agent"): Record<"own" | "one" | "ours", () => Promise<unknown>> => ({
    own: () => bare(kind, STEPS, "own queue"),
    one: () => bare(kind, STEPS, "one queue"),
    ours: () => rig.run(`${kind}Loop`, { steps: STEPS }),
  });
  const tool = await race(contenders("tool"), ROUNDS);
  let calls = 0;
  const agent = await race(
    {
      ...contenders("agent"),
      async layered() {
        rig.model.calls = 0;
        await rig.run("layeredLoop", { steps: STEPS });
        calls = rig.model.calls;
      },
    },
    ROUNDS,
  );
  const rows = (what: string, { ours, own, one }: typeof tool, hasGoal: boolean): Row[] => [
    compared(what, "ms", ours / STEPS, ["bare, activities on their own queue", own / STEPS], hasGoal ? [0, 1.3] : ANY),
    compared(what, "ms", ours / STEPS, ["bare, one queue (eager dispatch)", one / STEPS], hasGoal ? [0, 1.5] : ANY),
  ];
  return [
    ...rows("time per tool step", tool, true),
    ...rows(AGENT_STEP, agent, true),
    ...rows(
      `the same with all layers, and ${calls - STEPS} summaries in ${STEPS} steps`,
      { ...agent, ours: agent.layered },
      false,
    ),
  ];
}

export async function localStepTime(rig: Rig, teardown: Teardown): Promise<Row[]> {
  const [bare, langGraph] = [await startBare(rig, teardown), await rig.langGraph()];
  type Name = "bare" | "delta" | "whole" | "local" | "ordinary";
  const contenders = (steps: number): Record<Name, () => Promise<unknown>> => ({
    bare: () => bare("tool", steps, "local"),
    delta: () => langGraph.loop("delta", steps),
    whole: () => langGraph.loop("default", steps),
    local: () => rig.run("localLoop", { steps }),
    ordinary: () => rig.run("toolLoop", { steps }),
  });
  const times = await race(contenders(QUICK_STEPS), {
    warmUp: () => Promise.all(Object.values(contenders(300)).map((run) => run())),
  });
  const row = (kind: "local" | "ordinary", name: string, theirs: number, goal: Row["goal"]): Row =>
    compared(
      `time per ${kind} tool step, of ${QUICK_STEPS}`,
      "ms",
      times[kind] / QUICK_STEPS,
      [name, theirs / QUICK_STEPS],
      goal,
    );
  return [
    row("local", "LangGraph, delta", times.delta, [0, 1.5]),
    row("local", "LangGraph, default", times.whole, ANY),
    row("local", "bare local activity", times.bare, ANY),
    row("ordinary", "LangGraph, delta", times.delta, ANY),
  ];
}

export async function throughput(rig: Rig, teardown: Teardown): Promise<Row[]> {
  const [bare, langGraph] = [await startBare(rig, teardown), await rig.langGraph()];
  const { instances, steps } = CROWD;
  const crowd = (run: () => Promise<unknown>) => (): Promise<unknown> =>
    Promise.all(Array.from({ length: instances }, run));
  const times = await race({
    own: crowd(() => bare("tool", steps, "own queue")),
    one: crowd(() => bare("tool", steps, "one queue")),
    delta: crowd(() => langGraph.loop("delta", steps)),
    whole: crowd(() => langGraph.loop("default", steps)),
    ours: crowd(() => rig.run("toolLoop", { steps })),
  });
  const rate = (ms: number): number => (instances * steps * 1000) / ms;
  const row = (name: string, theirs: number, goal: Row["goal"]): Row =>
    compared(`tool steps a second, ${instances} instances at once`, "/s", rate(times.ours), [name, rate(theirs)], goal);
  const most = Number.POSITIVE_INFINITY;
  return [
    row("bare, activities on their own queue", times.own, [0.7, most]),
    row("bare, one queue (eager dispatch)", times.one, [0.7, most]),
    row("LangGraph, delta", times.delta, ANY),
    row("LangGraph, default", times.whole, ANY),
  ];
}
