import { rename } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Records, Stepwell } from "../../client/sdk/index.ts";
import { allEvents } from "../../client/testing/scenarios/live.ts";
import { freePort, freePortWith } from "../../infra/local/ports.ts";
import { expectNoGap, pathOf } from "../setup/engine.ts";
import { killDev, LEDGER_CONFIG, ledgerOf, ready, stepwell } from "../setup/programs.ts";
import { freshPgliteDir, tempDir } from "../setup/services.ts";

describe("as separate processes", { timeout: 180_000 }, () => {
  test("after kill -9 of everything at each wait, no finished tool runs again", async ({ onTestFinished }) => {
    const [data, ledger] = [tempDir(), tempDir()];
    await rename(await freshPgliteDir({ migrated: true }), join(data, "database"));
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
});
