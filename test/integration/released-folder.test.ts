import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Records, Stepwell } from "../../client/sdk/index.ts";
import { allEvents } from "../../client/testing/scenarios/live.ts";
import { freePort, freePortWith } from "../../infra/local/ports.ts";
import { countOnOlderEngines, handOver } from "../../workers/chores/hand-over.ts";
import { finishAll, leaveAll } from "../setup/crossing.ts";
import { eventually } from "../setup/engine.ts";
import { launch, ready, stepwell } from "../setup/programs.ts";
import { installRelease, RELEASES } from "../setup/release.ts";
import { tempDir } from "../setup/services.ts";

test.for(Object.keys(RELEASES))(
  "a .stepwell folder that %s wrote opens whole, and its instances go on",
  { timeout: 400_000 },
  async (version, { onTestFinished }) => {
    const [data, env] = [tempDir(), { LEDGER: join(tempDir(), "ledger") }];
    const [port, temporalPort] = [await freePort(), await freePortWith([1000])];
    const args = ["dev", "--config", "test/fixtures/crossing.config.mjs", "--data", data];
    args.push("--port", `${port}`, "--temporal-port", `${temporalPort}`);
    const records = new Records(`http://127.0.0.1:${port}`);
    async function connect() {
      const client = await Stepwell.connect({ address: `127.0.0.1:${temporalPort}`, namespace: "default" });
      onTestFinished(() => client.close());
      return client;
    }
    const paths = ["/instances/ended", "/instances/send-back/prompts?visit=1", "/processes"];
    const read = () => Promise.all([allEvents(records, "ended"), ...paths.map((path) => records.json(path))]);

    const released = await ready(
      launch(process.execPath, [...(await installRelease(RELEASES[version])), ...args], env),
    );
    const first = await connect();
    const answered = await leaveAll(first);
    const stored = await read();
    // As in a rolling deploy, the request reaches a released worker first. It must leave no trace there.
    await expect(handOver(first.temporal, new AbortController().signal)).rejects.toThrow(/No registered handler/);
    expect((await released.signal("SIGTERM")).code).toBe(0);

    const current = await ready(stepwell(args, env));
    const client = await connect();
    expect(await read()).toMatchObject(stored);
    await eventually(() => countOnOlderEngines(client.temporal)).toBe(0);
    const noted = () =>
      readFileSync(env.LEDGER, "utf8")
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line));
    await finishAll({ stepwell: client, records }, answered, noted);
    expect((await current.signal("SIGTERM")).code).toBe(0);
  },
);
