import { expect, onTestFinished, test, vi } from "vitest";
import { startDev, startWorkers } from "../../client/hosting/index.ts";
import { defineProcess, Records, Stepwell } from "../../client/index.ts";
import {
  freshBucket,
  freshDatabaseUrl,
  freshNamespace,
  hasRealStores,
  tempDir,
  temporalAddress,
} from "../setup/services.ts";

const slow = defineProcess({
  name: "slow",
  nodes: { work: { type: "tool", tool: "work", next: "done" }, done: { type: "end", result: "{{ nodes.work }}" } },
});

test.runIf(hasRealStores)("stop lets a running tool finish, and workers started later go on from there", async () => {
  let finish: (value: string) => void;
  const run = vi.fn(() => new Promise((resolve) => (finish = resolve)));
  const config = {
    processes: [slow],
    tools: [{ name: "work", risk: "external", run }],
    temporal: { address: temporalAddress(), namespace: await freshNamespace() },
    database: { url: await freshDatabaseUrl() },
    s3: freshBucket(),
  };
  const listeners = process.listenerCount("SIGTERM");
  const first = await startWorkers(config, { deploy: true, http: { port: 0 } });
  expect(first.deployed).toMatchObject([{ name: "slow", version: 1 }]);
  expect(process.listenerCount("SIGTERM")).toBe(listeners);
  const { id } = await new Records(first.url).start(slow);
  await vi.waitUntil(() => run.mock.calls.length > 0, { timeout: 30_000 });

  const stopping = [first.stop(), first.stop(), first.stopped];
  expect(await Promise.race([...stopping, new Promise((resolve) => setTimeout(resolve, 300, "waits"))])).toBe("waits");
  finish("finished");
  await Promise.all(stopping);
  await expect(fetch(first.url)).rejects.toThrow();

  const second = await startWorkers(config);
  const stepwell = await Stepwell.connect(config.temporal);
  try {
    expect((await stepwell.instanceOf(slow, id).result()).result).toBe("finished");
    expect(run).toHaveBeenCalledOnce();
  } finally {
    await Promise.all([second.stop(), stepwell.close()]);
  }
});

test("a wrong role or definition is refused before anything starts", async () => {
  await expect(startWorkers({}, { roles: ["tools"] })).rejects.toThrow('"tools" is not a role. Did you mean "tool"?');
  await expect(startWorkers({ processes: [slow] }, { deploy: true })).rejects.toMatchObject({
    code: "INVALID_DEFINITION",
  });
});

test("startDev serves no Web UI, so the console is given no link to one", async () => {
  for (const name of Object.keys(process.env))
    if (/^(TEMPORAL_|S3_|OTEL_|DATABASE_URL)/.test(name)) vi.stubEnv(name, undefined);
  onTestFinished(() => void vi.unstubAllEnvs());
  const dev = await startDev({ processes: [] }, { data: tempDir(), logLevel: "error", notify: () => {} });
  onTestFinished(dev.stop);
  expect(await dev.records.json("/me")).toMatchObject({ temporal: { ui: null, namespace: "default" } });
}, 180_000);
