import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { delimiter, join } from "node:path";
import { Client, Connection } from "@temporalio/client";
import { expect, onTestFinished, test, vi } from "vitest";
import { openPostgres } from "../../infra/database/postgres.ts";
import { startMinio } from "../../infra/local/minio.ts";
import { freePort, freePortWith, isPortFree } from "../../infra/local/ports.ts";
import { startPostgres } from "../../infra/local/postgres.ts";
import { startTemporal } from "../../infra/local/temporal.ts";
import { openS3 } from "../../infra/objects/s3.ts";
import { identityOf } from "../../infra/system/processes.ts";
import { freshNamespace, hasRealStores, tempDir, temporalAddress } from "../setup/services.ts";
import { startParent } from "./parent.ts";

async function withClient(address, namespace, use) {
  const connection = await Connection.connect({ address });
  return use(new Client({ connection, namespace }).workflow).finally(() => connection.close());
}

function startWorkflow(workflows, workflowId, searchAttributes) {
  return workflows.start("none", { workflowId, taskQueue: "none", searchAttributes });
}

function queryOnce(url, sql) {
  const database = openPostgres(url);
  return database.query(sql).finally(() => database.close());
}

const services = [
  {
    module: "temporal",
    start: startTemporal,
    available: true,
    laterOptions: { searchAttributes: { Added: "KeywordList" } },
    write: ({ address }) => withClient(address, "default", (workflows) => startWorkflow(workflows, "kept", {})),
    read: ({ address, uiUrl }) =>
      withClient(address, "default", async (workflows) => {
        await startWorkflow(workflows, crypto.randomUUID(), { Added: ["a", "b"] });
        expect(await (await fetch(uiUrl)).text()).toContain("<html");
        return (await workflows.getHandle("kept").describe()).workflowId;
      }),
  },
  {
    module: "postgres",
    start: startPostgres,
    available: hasRealStores,
    write: ({ url }) => queryOnce(url, "create table t as select 'kept' as word"),
    read: async ({ url }) => (await queryOnce(url, "select word from t"))[0].word,
  },
  {
    module: "minio",
    start: startMinio,
    available: hasRealStores,
    write: async ({ settings }) => (await openS3(settings)).put("word", Buffer.from("kept")),
    read: async ({ settings }) => String(await (await openS3(settings)).get("word")),
  },
];

for (const { module, start, available, laterOptions, write, read } of services) {
  test.skipIf(!available)(`${module} outlasts Ctrl-C, ends with its parent and restarts after kill -9`, async () => {
    const options = { dir: tempDir(), port: await freePortWith([1000]) };
    const parent = startParent(
      `local/${module}.ts`,
      `process.on("SIGINT", () => console.log("true"));
       console.log(JSON.stringify(await infra.${start.name}(${JSON.stringify(options)})));`,
    );
    const first = await parent.read();
    // A terminal signals the whole group.
    process.kill(-parent.pid, "SIGINT");
    await parent.read();
    await write(first);
    expect(identityOf(first.pid)).not.toBeNull();

    await parent.kill();
    const second = await start({ ...options, ...laterOptions });
    onTestFinished(second.stop);
    expect(identityOf(first.pid)).toBeNull();
    expect(await read(second)).toBe("kept");

    process.kill(second.pid, "SIGKILL");
    const third = await start({ ...options, ...laterOptions });
    onTestFinished(third.stop);
    expect(await read(third)).toBe("kept");

    await third.stop();
    expect(identityOf(third.pid)).toBeNull();
    expect(await isPortFree(options.port)).toBe(true);
  });
}

test("a port in use is named", async () => {
  const port = await freePort();
  const server = createServer().listen(port, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  await expect(startTemporal({ dir: tempDir(), port })).rejects.toThrow(`port ${port} on 127.0.0.1 is in use`);
});

test("a service that dies at its start gives its last lines", async () => {
  const bin = tempDir();
  writeFileSync(join(bin, "temporal"), "#!/bin/sh\necho 'the disk is full' >&2\nexit 3\n", { mode: 0o755 });
  vi.stubEnv("PATH", bin + delimiter + process.env.PATH);
  onTestFinished(() => void vi.unstubAllEnvs());
  await expect(startTemporal({ dir: tempDir() })).rejects.toThrow(/exit code 3.*the disk is full/s);
});

test("a fresh namespace takes the search attributes at once, unless made without them", async () => {
  const attributes = { StepwellProcess: ["p"], StepwellStatus: ["running"], StepwellNode: ["a", "b"] };
  const use = async (workflows) => (await startWorkflow(workflows, "one", attributes)).describe();
  const described = await withClient(temporalAddress(), await freshNamespace(), use);
  expect(described.searchAttributes).toMatchObject(attributes);
  const bare = await freshNamespace({ searchAttributes: false });
  await expect(withClient(temporalAddress(), bare, use)).rejects.toMatchObject({
    cause: { message: expect.stringContaining("search attribute") },
  });
});
