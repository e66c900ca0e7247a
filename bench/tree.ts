/** The task-tree pattern at full size with a scripted model, and its only worker killed halfway. */
import { setTimeout as delay } from "node:timers/promises";
import { countTokens } from "../activities/logic/prompt/tokenizer.ts";
import { type Teardown, withTeardown } from "../client/hosting/teardown.ts";
import { type ScriptedRequest, startScriptedModel } from "../client/testing/scripted/scripted-model.ts";
import type { Json } from "../workflows/contract/json.ts";
import type { TreeRow } from "../workflows/contract/tree.ts";
import type { Row } from "./measure.ts";
import { startWorkerRig } from "./worker-rig.ts";

const LIMITS = { seconds: 300, megabytes: 2000, promptTokens: 8000 };
const GIVE_UP_SECONDS = 4 * LIMITS.seconds;
/** With the goal before it, about 200 tokens. */
const FINDINGS = "The survey found that the figures for this part agree with those of last year. ".repeat(12);

/** A goal is its path in the tree, such as `part.1.4`. */
class Script {
  readonly leafCalls = new Map<string, number>();
  largestPrompt = 0;
  calls = 0;
  readonly #breadth: number;

  constructor(breadth: number) {
    this.#breadth = breadth;
  }

  answer({ prompt, messages }: ScriptedRequest): Json {
    this.calls++;
    this.largestPrompt = Math.max(this.largestPrompt, countTokens(messages.map(({ content }) => content).join("\n")));
    const [, role, goal = ""] = /^(Find|Plan|Do|Merge|Review) .*: (part[.\d]*)$/m.exec(prompt) ?? [];
    const tasks = Array.from({ length: this.#breadth }, (_, at) => `${goal}.${at + 1}`);
    if (role === "Find") return { tasks: tasks.map((one) => ({ title: one, goal: one })) };
    if (role === "Plan") return { tasks: tasks.map((one) => ({ title: one, goal: one, split: true })) };
    if (role === "Merge") return `${goal}: ${FINDINGS}`;
    if (role === "Review") return { feedback: "", accept: true };
    if (role !== "Do") throw new Error(`The script has no answer to: ${prompt}`);
    this.leafCalls.set(goal, (this.leafCalls.get(goal) ?? 0) + 1);
    return { answer: `${goal}: ${FINDINGS}`, blocked: false };
  }
}

function finishedLeaves(rows: TreeRow[]): string[] {
  return rows.flatMap(({ items }) => items.flatMap(({ label, status }) => (status === "completed" && label) || []));
}

export async function tree(breadth: number = 6, depth: number = 4): Promise<Row[]> {
  return withTeardown(async (teardown) => measure(breadth, depth, teardown));
}

async function measure(breadth: number, depth: number, teardown: Teardown): Promise<Row[]> {
  const leaves = breadth ** depth;
  const script = new Script(breadth);
  const model = await startScriptedModel((request) => script.answer(request));
  teardown.add(model.stop);
  const rig = await startWorkerRig(teardown, model.baseURL);

  const began = performance.now();
  const instance = await rig.stepwell.start("survey", { goal: "part", depth });
  const ended = instance.result().then(() => (performance.now() - began) / 1000);
  const peak = { workerMB: 0, allMB: 0 };
  let finishedAtKill: string[] | undefined;
  let seconds: number | undefined;
  while (seconds === undefined) {
    if (performance.now() - began > GIVE_UP_SECONDS * 1000)
      throw new Error(`The tree has not ended: ${JSON.stringify(await instance.status())}`);
    const { workerMB, allMB } = await rig.weigh();
    Object.assign(peak, { workerMB: Math.max(peak.workerMB, workerMB), allMB: Math.max(peak.allMB, allMB) });
    const isHalfway = !finishedAtKill && script.leafCalls.size >= leaves / 2;
    if (isHalfway && finishedLeaves(await rig.tree(instance.id)).length > 0) {
      await rig.killWorker();
      finishedAtKill = finishedLeaves(await rig.tree(instance.id));
      await rig.startWorker();
    }
    seconds = await Promise.race([ended, delay(500, undefined)]);
  }

  const finished = new Set(finishedLeaves(await rig.tree(instance.id))).size;
  if (finished !== leaves) throw new Error(`Only ${finished} of ${leaves} leaves were completed.`);
  if (!finishedAtKill) throw new Error("The tree ended before its worker could be killed.");
  const repeated = [...script.leafCalls].flatMap(([leaf, calls]) => (calls > 1 ? leaf : []));
  const redone = finishedAtKill.filter((leaf) => repeated.includes(leaf)).length;
  const within = (what: string, value: number, limit: number, unit: string, more: string = ""): Row => ({
    what: `tree of ${leaves} leaves (scripted model): ${what}`,
    measured: `${Math.round(value)} ${unit}${more}`,
    baseline: `${limit} ${unit}, the limit`,
    ratio: value / limit,
    goal: [0, 1],
  });
  return [
    within("time, with a kill -9", seconds, LIMITS.seconds, "s", `, ${script.calls} calls`),
    within("peak memory of all processes", peak.allMB, LIMITS.megabytes, "MB", `, worker ${Math.round(peak.workerMB)}`),
    within("largest prompt", script.largestPrompt, LIMITS.promptTokens, "tokens"),
    {
      what: "finished leaves that ran again after the kill",
      measured: `${redone}, and ${repeated.length - redone} that were under way`,
      baseline: `${finishedAtKill.length} finished by then`,
      ratio: redone / finishedAtKill.length,
      goal: [0, 0],
    },
  ];
}
