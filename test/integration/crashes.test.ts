import { writeFileSync } from "node:fs";
import { rename } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { allEvents } from "../../client/authoring/scenarios/live.ts";
import { Records, Stepwell } from "../../client/sdk/index.ts";
import { freePort, freePortWith } from "../../infra/local/ports.ts";
import { ROLES } from "../../workflows/contract/temporal.ts";
import { decide, eventually, expectNoGap, ofType, pathOf } from "../setup/engine.ts";
import { killDev, LEDGER_CONFIG, ledgerOf, ready, realEnvironment, stepwell } from "../setup/programs.ts";
import { freshPgliteDir, hasRealStores, tempDir } from "../setup/services.ts";

describe.concurrent("as separate processes", { timeout: 180_000 }, () => {
  test("after kill -9 of everything at each wait, no finished tool runs again", async ({ onTestFinished }) => {
    const [data, ledger] = [tempDir(), tempDir()];
    await rename(await freshPgliteDir(), join(data, "database"));
    const [port, temporalPort] = [await freePort(), await freePortWith([1000])];
    const args = ["--config", LEDGER_CONFIG, "--data", data, "--port", `${port}`, "--temporal-port", `${temporalPort}`];
    async function startDev() {
      const dev = await ready(stepwell(["dev", ...args], { LEDGER: ledger }));
      const client = await Stepwell.connect({ address: `127.0.0.1:${temporalPort}`, namespace: "default" });
      onTestFinished(() => client.close());
      return { dev, client, instance: client.instance("bill") };
    }

    let { dev, client, instance } = await startDev();
    await client.start("billing", {}, { id: instance.id });
    for (const node of ["first", "second"]) {
      const task = await instance.nextTask(node);
      await killDev(dev, data);
      ({ dev, instance } = await startDev());
      expect(await instance.decide({ task: task.id, decision: "approve", actor: "m1" })).toEqual({ ok: true });
    }

    expect((await instance.result()).result).toEqual(["email", "charge"]);
    expect(ledgerOf(ledger, instance)).toEqual(["email", "charge"]);
    const events = await allEvents(new Records(`http://127.0.0.1:${port}`), instance.id);
    expectNoGap(events);
    expect(pathOf(events)).toEqual(["email", "first", "charge", "second", "done"]);
    expect((await dev.signal("SIGTERM")).code).toBe(0);
  });

  describe.skipIf(!hasRealStores).sequential("with each role in its own", () => {
    const ledger = tempDir();
    const programs = {};
    let [env, client, records] = [];
    const run = (...args) => stepwell([...args, "--config", LEDGER_CONFIG], env);
    const openGate = (name) => writeFileSync(join(ledger, name), "");

    test("all start together on an empty database, and run the example", async () => {
      env = { ...(await realEnvironment()), LEDGER: ledger };
      for (const role of ROLES) programs[role] = run("worker", "--role", role, "--monitor-port", "0");
      programs.http = run("serve", "--port", "0");
      const [deployed] = await Promise.all([run("deploy").ended, ...Object.values(programs).map(ready)]);
      expect(deployed).toMatchObject({ code: 0, stdout: expect.stringContaining("deployed purchase@1") });
      for (const role of ROLES) {
        const [, monitor] = await programs[role].says(/monitor (\S+)/);
        await eventually(async () => (await fetch(`${monitor}/readyz`)).json()).toMatchObject({ ready: true });
      }
      records = new Records((await programs.http.says(/http:\/\/[\d.:]+/))[0]);
      client = await Stepwell.connect({ address: env.TEMPORAL_ADDRESS, namespace: env.TEMPORAL_NAMESPACE });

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
      programs.tool = await ready(run("worker", "--role", "tool"));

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
      openGate("after-signal");
      expect(await toolStopped).toEqual([0]);
      expect((await instance.result()).result).toBe("held");
      expect(ledgerOf(ledger, instance)).toEqual(["held"]);
      expect(await stop([workflow, storage])).toEqual([0, 0]);
      await client.close();
    });
  });
});
