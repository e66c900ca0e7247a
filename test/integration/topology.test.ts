/** The engine's services in the Compose file, each as a plain process with its command and its environment. */
import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { Records, Stepwell } from "../../client/sdk/index.ts";
import { allEvents } from "../../client/testing/scenarios/live.ts";
import { freePort } from "../../infra/local/ports.ts";
import { findTemporalCli } from "../../infra/local/temporal-cli.ts";
import { ROLES } from "../../workflows/contract/temporal.ts";
import { COMPOSE_FOLDER, composeServices, engineServices, newVariables } from "../setup/compose.ts";
import { decide, eventually, ofType } from "../setup/engine.ts";
import { launch, ledgerOf, ready, stepwell } from "../setup/programs.ts";
import { freshBucket, freshDatabaseUrl, hasRealStores, tempDir, temporalAddress } from "../setup/services.ts";

/** Moves the services from their containers' network to loopback, and to stores that no other test uses. */
async function onLoopback() {
  const [database, s3, port] = [new URL(await freshDatabaseUrl()), freshBucket(), await freePort()];
  const passwords = { STEPWELL_DATABASE_PASSWORD: database.password, S3_SECRET_KEY: s3.secretKey };
  const services = composeServices({ ...newVariables(), ...passwords });
  const own = { TEMPORAL_NAMESPACE: `test-${randomUUID()}`, S3_BUCKET: s3.bucket };
  const moved = {};
  for (const name of [...engineServices(services), "temporal-namespace"]) {
    const places = {
      "temporal:7233": temporalAddress(),
      "postgres:5432/stepwell": database.host + database.pathname,
      "http://minio:9000": s3.endpoint,
      "server:7280": `127.0.0.1:${port}`,
      "0.0.0.0": "127.0.0.1",
      7280: port,
      9464: await freePort(),
    };
    const { command, environment, healthcheck } = services[name];
    const text = JSON.stringify({ command, environment, healthcheck });
    const place = /\b(temporal:7233|postgres:5432\/stepwell|http:\/\/minio:9000|(server:)?7280|0\.0\.0\.0|9464)\b/g;
    moved[name] = JSON.parse(text.replace(place, (found) => places[found]));
    for (const [key, value] of Object.entries(moved[name].environment)) {
      if (key in own) moved[name].environment[key] = own[key];
      if (value && /_(ADDRESS|ENDPOINT|URL)$/.test(key)) expect(value).toMatch(/(127\.0\.0\.1|localhost):/);
    }
  }
  return moved;
}

describe.skipIf(!hasRealStores)("the Compose file's services", { timeout: 300_000 }, () => {
  const ledger = tempDir();
  const programs = {};
  let [services, client, records] = [];
  const up = (name, command = services[name].command) =>
    stepwell([...command.split(" "), "--config", "test/fixtures/topology.config.mjs"], {
      ...services[name].environment,
      LEDGER: ledger,
    });
  const openGate = (name) => writeFileSync(join(ledger, name), "");

  beforeAll(async () => {
    services = await onLoopback();
    const PATH = `${dirname(await findTemporalCli())}:${process.env.PATH}`;
    const env = { ...services["temporal-namespace"].environment, PATH };
    const { code, stderr } = await launch("sh", [`${COMPOSE_FOLDER}/temporal-namespace.sh`], env).ended;
    expect(code, stderr).toBe(0);
  }, 180_000);

  test("all start together on an empty database, are healthy, and run the example", async () => {
    const lasting = engineServices(composeServices(newVariables())).filter((name) => name !== "deploy");
    expect(lasting).toEqual([...ROLES, "server"]);
    for (const name of lasting) programs[name] = up(name);
    const [deployed] = await Promise.all([up("deploy").ended, ...Object.values(programs).map(ready)]);
    expect(deployed).toMatchObject({ code: 0, stdout: expect.stringContaining("deployed purchase@1") });
    for (const name of ROLES) await programs[name].says(new RegExp(`^ready: ${name},`, "m"));
    for (const name of lasting) {
      const [, , ...args] = services[name].healthcheck.test;
      await eventually(() => launch(process.execPath, args).ended).toMatchObject({ code: 0 });
    }
    const { checks } = JSON.parse((await up("server", "doctor --json").ended).stdout);
    expect(checks.filter(({ status }) => status !== "ok")).toMatchObject([{ name: "model default" }]);

    const env = services.server.environment;
    records = new Records(env.STEPWELL_URL, { token: env.STEPWELL_API_KEY });
    const { TEMPORAL_ADDRESS: address, TEMPORAL_NAMESPACE: namespace, STEPWELL_SIGNING_KEY: signingKey } = env;
    client = await Stepwell.connect({ address, namespace, signingKey });
    const instance = await client.start("purchase", { request: "12 laptops from Acme for 14,400" });
    await decide(instance, "review", "revise", { actor: "m1", comment: "The total is 9,000" });
    await decide(instance, "review", "approve", { actor: "m1" });
    expect(await instance.result()).toMatchObject({ status: "completed", result: { amount: 9000 } });
  });

  test("a tool worker killed mid-call repeats only what is idempotent, and each join runs once", async () => {
    const input = { gate: "after-kill" };
    const [unsafe, safe] = [await client.start("fork", input), await client.start("idempotentFork", input)];
    for (const instance of [unsafe, safe]) {
      await eventually(() => ledgerOf(ledger, instance).sort()).toEqual(["a", "held"]);
      await eventually(async () => (await instance.status()).active).toMatchObject([{ node: "b" }]);
    }
    await programs.tool.signal("SIGKILL");
    openGate(input.gate);
    programs.tool = await ready(up("tool"));

    const incident = await decide(unsafe, "b", "skip", { actor: "ops", data: "held" });
    expect(incident).toMatchObject({ kind: "incident", details: { code: "OUTCOME_UNKNOWN" } });
    for (const instance of [unsafe, safe]) {
      expect((await instance.result()).result).toEqual({ a: "a", b: "held" });
      const completed = ofType(await allEvents(records, instance.id), "node.completed");
      expect(completed.map(({ node }) => node)).toEqual(["fork", "a", "b", "joined", "after", "done"]);
    }
    expect(ledgerOf(ledger, unsafe).sort()).toEqual(["a", "after", "held"]);
    expect(ledgerOf(ledger, safe).sort()).toEqual(["a", "after", "held", "held"]);
  });

  test("on SIGTERM each exits 0, once a running tool has finished", async () => {
    const instance = await client.start("held", { gate: "after-signal" });
    await eventually(() => ledgerOf(ledger, instance)).toEqual(["held"]);
    const { tool, workflow, storage, ...idle } = programs;
    const stop = (some) => Promise.all(some.map(async (program) => (await program.signal("SIGTERM")).code));
    const toolStopped = stop([tool]);
    expect(await stop(Object.values(idle))).toEqual([0, 0, 0, 0]);
    const { stdout, stderr } = await idle.compression.ended;
    expect(stdout + stderr, "a healthy worker warns of nothing").not.toContain('"level":"warn"');
    openGate("after-signal");
    expect(await toolStopped).toEqual([0]);
    expect((await instance.result()).result).toBe("held");
    expect(ledgerOf(ledger, instance)).toEqual(["held"]);
    expect(await stop([workflow, storage])).toEqual([0, 0]);
    await client.close();
  });
});
