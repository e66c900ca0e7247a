import { fileURLToPath } from "node:url";
import { bundleWorkflowCode, DefaultLogger, NativeConnection, Worker } from "@temporalio/worker";
import { expect, test } from "vitest";
import { startService } from "../../client/hosting/service.ts";
import { Records } from "../../client/sdk/index.ts";
import { configure } from "../../infra/config/configuration.ts";
import { countOnOlderEngines } from "../../workers/chores/hand-over.ts";
import { ROLES, TASK_QUEUES } from "../../workflows/contract/temporal.ts";
import { people, processes, script, toolsFor } from "../fixtures/crossing-cases.mjs";
import { finishAll, leaveAll } from "../setup/crossing.ts";
import { eventually } from "../setup/engine.ts";
import { runsOf } from "../setup/history.ts";
import { realEnvironment, stepwell } from "../setup/programs.ts";
import { hasRealStores, tempDir } from "../setup/services.ts";

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));
/** The eight open cases, and the two children that one of them still has. */
const OPEN = 10;

/** Gives the way to stop it. */
async function startSealedWorker({ TEMPORAL_ADDRESS: address, TEMPORAL_NAMESPACE: namespace }) {
  const workflowBundle = await bundleWorkflowCode({
    workflowsPath: pathOf("../fixtures/engine-1-workflow.ts"),
    logger: new DefaultLogger("ERROR"),
  });
  const connection = await NativeConnection.connect({ address });
  const options = { connection, namespace, workflowBundle, stickyQueueScheduleToStartTimeout: "1s" };
  const worker = await Worker.create({ ...options, taskQueue: TASK_QUEUES.workflow });
  const running = worker.run().finally(() => connection.close());
  return () => {
    if (worker.getState() === "RUNNING") worker.shutdown();
    return running;
  };
}

test.skipIf(!hasRealStores)(
  "instances that the sealed engine left anywhere are handed over, and end with no write repeated",
  { timeout: 180_000 },
  async ({ onTestFinished }) => {
    const env = await realEnvironment();
    const writes = [];
    const tools = toolsFor((line, { instanceId }) => writes.push([instanceId, line]));
    const configuration = configure(
      { people, processes, tools, models: { default: { script } } },
      tempDir(),
      undefined,
      env,
    );
    async function serve(roles, more) {
      const service = await startService(configuration, { roles, logLevel: "error", notify: () => {}, ...more });
      onTestFinished(service.stop);
      return service;
    }
    async function migrate(...flags) {
      const { code, stdout } = await stepwell(["migrate", "--json", ...flags], env).ended;
      return { code, ...JSON.parse(stdout) };
    }

    const old = await serve(
      ROLES.filter((role) => role !== "workflow" && role !== "storage"),
      { deploy: true, http: { port: 0 } },
    );
    const client = old.stepwell;
    const storage = await serve(["storage"]);
    const stopSealed = await startSealedWorker(env);
    onTestFinished(stopSealed);
    const answered = await leaveAll(client);
    await Promise.all([stopSealed(), storage.stop()]);
    await eventually(() => countOnOlderEngines(client.temporal)).toBe(OPEN);
    expect(await Promise.all([migrate(), migrate("--check")])).toEqual([
      { code: 0, applied: [], onOlderEngines: OPEN },
      { code: 0, replayed: OPEN, failed: [] },
    ]);

    await serve(["workflow", "storage"]);
    await eventually(() => countOnOlderEngines(client.temporal)).toBe(0);
    const longestTimerDue = (events) =>
      Math.max(
        ...events.flatMap(({ eventTime, timerStartedEventAttributes: timer }) =>
          timer ? Number(eventTime.seconds) + Number(timer.startToFireTimeout.seconds) : [],
        ),
      );
    const [before, after] = (await runsOf(client.temporal, "timer")).slice(-2).map(longestTimerDue);
    expect(Math.abs(after - before)).toBeLessThan(10);

    await finishAll({ stepwell: client, records: new Records(old.url) }, answered, () => writes);
  },
);

test.skipIf(!hasRealStores)(
  "migrate --check names an instance that this release cannot replay",
  async ({ onTestFinished }) => {
    const env = await realEnvironment();
    const service = await startService(configure({}, tempDir(), undefined, env), { roles: [], notify: () => {} });
    onTestFinished(service.stop);
    const { temporal } = service.stepwell;
    const connection = await NativeConnection.connect({ address: env.TEMPORAL_ADDRESS });
    const worker = await Worker.create({
      connection,
      namespace: env.TEMPORAL_NAMESPACE,
      taskQueue: TASK_QUEUES.workflow,
      workflowsPath: pathOf("../fixtures/other-workflow.ts"),
    });
    await worker.runUntil(async () => {
      const odd = await temporal.workflow.start("process", { workflowId: "odd", taskQueue: TASK_QUEUES.workflow });
      await eventually(async () =>
        (await odd.fetchHistory()).events.some((one) => one.timerStartedEventAttributes),
      ).toBe(true);
    });
    await connection.close();
    await eventually(() => countOnOlderEngines(temporal)).toBe(1);
    const { code, stdout } = await stepwell(["migrate", "--check"], env).ended;
    expect([code, stdout]).toEqual([
      1,
      expect.stringMatching(/^odd: .*determinism.*\nReplayed 0 of 1 open instance/is),
    ]);
  },
);
