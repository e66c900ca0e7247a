/** The commands of "Backup and restore" in docs/operations.md, as they stand there. Temporal's SQLite file is copied. */
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { startStack } from "../../client/hosting/stack.ts";
import { allEvents } from "../../client/testing/scenarios/live.ts";
import { configure } from "../../infra/config/configuration.ts";
import { unprivilegedAccount } from "../../infra/local/account.ts";
import { findPostgresFolder } from "../../infra/local/postgres-programs.ts";
import { decide, eventually, expectNoGap, pathOf, people } from "../setup/engine.ts";
import { launch } from "../setup/programs.ts";
import { freshBucket, freshDatabaseUrl, tempDir } from "../setup/services.ts";

const section = /^## Backup and restore$(.*?)^## /ms.exec(readFileSync("docs/operations.md", "utf8"))[1];
const [backUp, restore] = [...section.matchAll(/```sh\n(.*?)```/gs)].map(([, commands]) => commands);

const approval = (next) => ({ type: "human", assignees: ["ann"], decisions: { approve: next } });
const order = {
  name: "order",
  nodes: {
    load: { type: "tool", tool: "load", next: "first" },
    first: approval("charge"),
    charge: { type: "tool", tool: "charge", next: "second" },
    second: approval("done"),
    // Too large for Temporal's history, so this is read from the bucket.
    done: { type: "end", result: "{{ size(nodes.load.text) }}" },
  },
};
const SIZE = 200_000;

const emptyPlace = async () => ({ data: tempDir(), url: await freshDatabaseUrl(), s3: freshBucket() });

/** Runs a whole engine, with a Temporal of its own, for as long as `work` takes. Gives the tool calls that it made. */
async function running({ data, url, s3 }, work) {
  const calls = [];
  const tool = (name, result) => ({
    name,
    run(_args, { idempotencyKey }) {
      calls.push({ name, idempotencyKey });
      return result;
    },
  });
  const tools = [tool("load", { text: "x".repeat(SIZE) }), tool("charge", "paid")];
  const configuration = configure({ people, tools, processes: [order], database: { url }, s3 }, data, undefined, {});
  const stack = await startStack(configuration, { data, port: 0, ui: false, logLevel: "error", notify: () => {} });
  await work(stack, stack.stepwell.instance("order-1")).finally(stack.stop);
  return calls;
}

async function shell(commands, folder, { url, s3 }) {
  const env = {
    PATH: `${await findPostgresFolder(unprivilegedAccount())}:${process.env.PATH}`,
    DATABASE_URL: url,
    RCLONE_CONFIG: "/dev/null",
    RCLONE_CONFIG_S3_TYPE: "s3",
    RCLONE_CONFIG_S3_PROVIDER: "SeaweedFS",
    RCLONE_CONFIG_S3_ENDPOINT: s3.endpoint,
    RCLONE_CONFIG_S3_ACCESS_KEY_ID: s3.accessKey,
    RCLONE_CONFIG_S3_SECRET_ACCESS_KEY: s3.secretKey,
    S3_BUCKET: s3.bucket,
    AWS_CA_BUNDLE: "",
  };
  const { code, stderr } = await launch("sh", ["-ec", `cd "$0"\n${commands}`, folder], env).ended;
  expect(code, stderr).toBe(0);
}

async function backupOf(place) {
  const folder = tempDir();
  cpSync(place.data, join(folder, "data"), { recursive: true });
  await shell(backUp, folder, place);
  return folder;
}

async function restored({ temporal, stores }) {
  const place = await emptyPlace();
  cpSync(join(temporal, "data"), place.data, { recursive: true });
  await shell(restore, stores, place);
  return place;
}

const offered = async ({ records }) => (await records.tasks({ instance: "order-1" })).items.map(({ node }) => node);

async function goOnAfterIncident(instance) {
  const incidentIn = ({ tasks }) => tasks.find(({ kind }) => kind === "incident");
  const incident = incidentIn(await instance.waitFor(incidentIn));
  expect(incident.details).toMatchObject({ code: "INSTANCE_RESET" });
  expect(await instance.decide({ task: incident.id, decision: "retry", actor: "ops" })).toEqual({ ok: true });
}

let [atFirst, atSecond, charged] = [];
beforeAll(async () => {
  const place = await emptyPlace();
  await running(place, async ({ stepwell }) => (await stepwell.start("order", {}, { id: "order-1" })).nextTask());
  atFirst = await backupOf(place);
  charged = await running(place, async (_stack, instance) => {
    await decide(instance, "first", "approve");
    await instance.nextTask("second");
  });
  atSecond = await backupOf(place);
}, 240_000);

test.concurrent("copies of one age: an instance goes on, and repeats later work under the same key", async () => {
  const calls = await running(await restored({ temporal: atFirst, stores: atFirst }), async (stack, instance) => {
    expect(await offered(stack)).toEqual(["first"]);
    await decide(instance, "first", "approve");
    await decide(instance, "second", "approve");
    expect((await instance.result()).result).toBe(SIZE);
    const events = await allEvents(stack.records, instance.id);
    expectNoGap(events);
    expect(pathOf(events)).toEqual(Object.keys(order.nodes));
  });
  expect(calls).toMatchObject([{ name: "charge" }]);
  expect(calls).toEqual(charged);
});

test.concurrent("Temporal's is older: the instance goes back, and an incident says so", async () => {
  const calls = await running(await restored({ temporal: atFirst, stores: atSecond }), async (stack, instance) => {
    expect(await offered(stack)).toEqual(["second"]);
    await decide(instance, "first", "approve");
    await goOnAfterIncident(instance);
    await decide(instance, "second", "approve");
    expect((await instance.result()).result).toBe(SIZE);
    expect(await offered(stack)).toEqual([]);
  });
  expect(calls).toEqual(charged);
});

test.concurrent("ours is older: nothing is repeated, and the records between are lost", async () => {
  const calls = await running(await restored({ temporal: atSecond, stores: atFirst }), async (stack, instance) => {
    const [stale] = (await stack.records.tasks({ instance: instance.id })).items;
    expect(stale.node).toBe("first");
    expect(await instance.decide({ task: stale.id, decision: "approve", actor: "ann" })).toMatchObject({ ok: false });
    await goOnAfterIncident(instance);
    await eventually(() => offered(stack)).toEqual(["second"]);
    await decide(instance, "second", "approve");
    expect((await instance.result()).result).toBe(SIZE);
    expect(pathOf(await allEvents(stack.records, instance.id))).toEqual(["load", "first", "done"]);
  });
  expect(calls).toEqual([]);
});
