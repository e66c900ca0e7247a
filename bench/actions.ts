/** What Temporal Cloud would bill, by the server's own `action` metric, which Temporal recommends for such an estimate. */
import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Worker } from "@temporalio/worker";
import { type Stack, startStack } from "../client/hosting/stack.ts";
import { type Teardown, withTeardown } from "../client/hosting/teardown.ts";
import type { Config, DefinitionSource } from "../client/index.ts";
import { startScriptedModel } from "../client/testing/scripted/scripted-model.ts";
import { configure } from "../infra/config/configuration.ts";
import { freePort } from "../infra/local/ports.ts";
import { startTemporal } from "../infra/local/temporal.ts";
import { connectWorker } from "../workers/connection.ts";
import { SEARCH_ATTRIBUTES } from "../workflows/contract/temporal.ts";
import type { HandwrittenActivities } from "./handwritten-workflow.ts";
import { ANY, compared, type Row, RUNS, timed } from "./measure.ts";
import { startStores } from "./stores.ts";

type Nodes = Extract<DefinitionSource, { nodes: unknown }>["nodes"];
/** A number is a model call that takes so many milliseconds, or with 0 a tool that answers at once. */
type Steps = (number | "approval")[];
/** By kind of action. */
type Bill = Map<string, number>;

const LONG_CALL: Steps = [20_000];
const TEN_STEPS: Record<string, Steps> = {
  "9 tools": [0, 0, 0, 0, 0, 0, 0, "approval", 0, 0],
  "4 model calls of 3 s and 5 tools": [3000, 0, 3000, 0, 3000, 0, 3000, "approval", 0, 0],
  "9 model calls of 3 s": [3000, 3000, 3000, 3000, 3000, 3000, 3000, "approval", 3000, 3000],
};
const PLANS = [LONG_CALL, ...Object.values(TEN_STEPS)];
/** The server publishes its counters once a second. */
const PUBLISH_MS = 2500;
const UPSERTS = "UpsertWorkflowSearchAttributes";
const nameOf = (steps: Steps): string => `plan${PLANS.indexOf(steps)}`;

function processOf(steps: Steps): DefinitionSource {
  const nodes: Nodes = {};
  for (const [at, step] of steps.entries()) {
    const next = `step${at + 1}`;
    if (step === "approval") nodes[`step${at}`] = { type: "human", assignees: ["ann"], decisions: { approve: next } };
    else if (step === 0) nodes[`step${at}`] = { type: "tool", tool: "work", next };
    else nodes[`step${at}`] = { type: "agent", prompt: `Take ${step} ms.`, reads: [], next };
  }
  return { name: nameOf(steps), nodes: { ...nodes, [`step${steps.length}`]: { type: "end" } } };
}

async function countedSoFar(metricsPort: number): Promise<Bill> {
  await delay(PUBLISH_MS);
  const text = await (await fetch(`http://127.0.0.1:${metricsPort}/metrics`)).text();
  const bill: Bill = new Map();
  for (const [, labels = "", count] of text.matchAll(/^action\{(.*)\} (\S+)$/gm)) {
    const kind = /action_type="(?:grpc_|command_|message_)?([^"]*)"/.exec(labels)?.[1] ?? labels;
    if (labels.includes('namespace="default"')) bill.set(kind, (bill.get(kind) ?? 0) + Number(count));
  }
  return bill;
}

async function startHandwritten(
  { address, stepwell }: Stack,
  teardown: Teardown,
): Promise<(steps: Steps) => Promise<void>> {
  const approver = new EventEmitter();
  const activities: HandwrittenActivities = {
    call: (ms) => delay(ms),
    tellApprover: async () => void approver.emit("told"),
  };
  const [connection, taskQueue] = [await connectWorker(address), "handwritten"];
  const workflowsPath = fileURLToPath(new URL("./handwritten-workflow.ts", import.meta.url));
  const worker = await Worker.create({ connection, taskQueue, workflowsPath, activities });
  const running = worker.run();
  teardown.add(async () => {
    worker.shutdown();
    await running.finally(() => connection.close());
  });
  return async (steps) => {
    const told = once(approver, "told");
    const options = { taskQueue, workflowId: randomUUID(), args: [steps] };
    const workflow = await stepwell.temporal.workflow.start("handwritten", options);
    await told.then(() => workflow.signal("approve"));
    await workflow.result();
  };
}

/** It learns of the task as the inbox does, from the records: a query would be billed. */
async function runInstance({ stepwell, stores }: Stack, steps: Steps): Promise<void> {
  const instance = await stepwell.start(nameOf(steps));
  const waiting = "select 1 from instances where id = $1 and status = 'interrupted'";
  if (steps.includes("approval")) {
    while ((await stores.database.query(waiting, [instance.id])).length === 0) await delay(100);
    // A person takes longer than the engine gathers records for.
    await delay(5000);
    const answer = await instance.decide({
      node: `step${steps.indexOf("approval")}`,
      decision: "approve",
      actor: "ann",
    });
    if (!answer.ok) throw new Error(answer.message);
  }
  await instance.result();
}

function total(bill: Bill): number {
  return [...bill.values()].reduce((sum, count) => sum + count, 0);
}

/** The metric also counts the search attribute in which Temporal notes a run's engine, which Temporal Cloud exempts. */
function withoutExempt(bill: Bill): Bill {
  return new Map(bill).set(UPSERTS, (bill.get(UPSERTS) ?? 1) - 1);
}

function rowsOf(
  what: string,
  counted: Bill,
  baseline: [string, number],
  goals: Record<"without" | "with", Row["goal"]>,
): Row[] {
  const bill = withoutExempt(counted);
  return [
    compared(what, "actions", total(bill) - (bill.get(UPSERTS) ?? 0), baseline, goals.without),
    compared("  with search attributes registered", "actions", total(bill), baseline, goals.with),
    ...[...bill].map(([kind, count]) => compared(`    ${kind}`, "actions", count, ["in all", total(bill)], ANY)),
  ];
}

/** A worker asks about a cancel once a second, so each round cancels at another point of that second. */
async function cancelRow({ stepwell }: Stack, calls: EventEmitter): Promise<Row> {
  const times: number[] = [];
  for (let round = 0; round < RUNS; round++) {
    const called = once(calls, "call");
    const instance = await stepwell.start(nameOf(LONG_CALL));
    const [signal]: AbortSignal[] = await called;
    if (!signal) throw new Error("The scripted model got no signal.");
    await delay(2000 + (1000 * round) / RUNS);
    times.push(await timed(() => Promise.all([once(signal, "abort"), instance.cancel()])));
  }
  const what = `from a cancel until the model's connection closes, slowest of ${RUNS}`;
  return compared(what, "ms", Math.max(...times), ["the goal", 2000], [0, 1]);
}

export function actions(): Promise<Row[]> {
  return withTeardown(async (teardown) => {
    const [{ data, postgres, minio }, metricsPort] = [await startStores(teardown), await freePort()];
    const dir = join(data, "temporal");
    const temporal = await startTemporal({ dir, ui: false, metricsPort, searchAttributes: SEARCH_ATTRIBUTES });
    teardown.add(temporal.stop);
    const calls = new EventEmitter();
    const model = await startScriptedModel(({ prompt, signal }) => {
      calls.emit("call", signal);
      return delay(Number(/Take (\d+) ms/.exec(prompt)?.[1]), "done", { signal }).catch(() => "");
    });
    teardown.add(model.stop);
    const config: Config = {
      processes: PLANS.map(processOf),
      people: { ann: {} },
      tools: [{ name: "work", risk: "read", run: () => "done" }],
      models: { default: { baseURL: model.baseURL, apiKey: "none" } },
      temporal: { address: temporal.address },
      database: { url: postgres.url },
      s3: minio.settings,
    };
    const options = { data, port: 0, logLevel: "error", notify: console.error };
    const stack = await startStack(configure(config, data, undefined, {}), options);
    teardown.add(stack.stop);
    const byHand = await startHandwritten(stack, teardown);

    let before = await countedSoFar(metricsPort);
    async function billOf(work: Promise<void>): Promise<Bill> {
      await work;
      const after = await countedSoFar(metricsPort);
      const added = [...after].map(([kind, count]): [string, number] => [kind, count - (before.get(kind) ?? 0)]);
      if (after.size === 0) throw new Error("This Temporal server has no metric named action.");
      before = after;
      return new Map(added.filter(([, count]) => count > 0));
    }
    const long = await billOf(runInstance(stack, LONG_CALL));
    const rows = rowsOf("one model call of 20 s (scripted)", long, ["the goal", 10], { without: [0, 1], with: [0, 1] });
    for (const [name, steps] of Object.entries(TEN_STEPS)) {
      const [ours, theirs] = [await billOf(runInstance(stack, steps)), await billOf(byHand(steps))];
      rows.push(
        ...rowsOf(`an approval, ${name}`, ours, ["written by hand", total(theirs)], { without: [0, 1.5], with: ANY }),
      );
    }
    return [...rows, await cancelRow(stack, calls)];
  });
}
