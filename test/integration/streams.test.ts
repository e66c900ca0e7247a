import { afterAll, describe, expect, test, vi } from "vitest";
import { runOf } from "../../activities/erasure/runs.ts";
import { Records } from "../../client/sdk/records.ts";
import { openPostgres } from "../../infra/database/postgres.ts";
import { decide, eventually, expectNoGap, useEngine } from "../setup/engine.ts";
import { textOf } from "../setup/history.ts";
import { callApi, startReceiver, startServer } from "../setup/http.ts";
import { hasRealStores } from "../setup/services.ts";

const [FIRST, SECOND] = ["Dear 客户, ", `${"😀".repeat(1500)}\0 and goodbye`];

/** It writes `FIRST`, and the rest once the test lets it. */
const gates = new Map();
const gateOf = (name) => {
  if (!gates.has(name)) {
    const gate = {};
    gate.opened = new Promise((resolve) => Object.assign(gate, { open: resolve }));
    gates.set(name, gate);
  }
  return gates.get(name);
};
const model = await startReceiver(async ({ body }, response) => {
  const write = (choice) => response.write(`data: ${JSON.stringify({ choices: [choice] })}\n\n`);
  write({ delta: { content: FIRST } });
  await gateOf(/letter-\w+/.exec(body)[0]).opened;
  write({ delta: { content: SECOND }, finish_reason: "stop" });
});
afterAll(model.stop);

const config = {
  models: { default: { baseURL: model.url } },
  processes: [
    {
      name: "letter",
      nodes: {
        write: { type: "agent", prompt: "Write {{ instance.id }}.", next: "review" },
        review: { type: "human", assignees: ["ann"], decisions: { approve: "done", revise: { back: "write" } } },
        done: { type: "end" },
      },
    },
  ],
};

function watch(records, { id }) {
  const seen = { text: "", pieces: [], events: [] };
  const onText = (piece) => {
    seen.pieces.push({ ...piece, due: seen.text.length });
    seen.text += piece.text;
  };
  seen.ended = (async () => {
    for await (const event of records.events(id, { follow: true, onText })) seen.events.push(event);
  })();
  return seen;
}

async function expectLiveText(engine, records, id) {
  const instance = await engine.start("letter", {}, { id });
  const early = watch(records, instance);
  await eventually(() => early.text).toBe(FIRST);
  const late = watch(records, instance);
  await eventually(() => late.text).toBe(FIRST);
  expect(textOf([await engine.runs(instance), early.events])).not.toContain(FIRST);
  gateOf(id).open();
  await decide(instance, "review", "approve");
  for (const seen of [early, late]) {
    await seen.ended;
    expect(seen.text).toBe(FIRST + SECOND);
    for (const piece of seen.pieces) expect(piece).toMatchObject({ node: "write", visit: 1, offset: piece.due });
    expect(seen.pieces.every(({ text }) => text.isWellFormed())).toBe(true);
    expect(seen.events).toEqual(await engine.events(instance));
  }
}

describe.skipIf(!hasRealStores).concurrent("on PostgreSQL", () => {
  const engine = useEngine(config);

  test("live text reaches a server that shares only the database, also after its connection is cut", async () => {
    const database = openPostgres(engine.configuration.databaseUrl);
    const server = await startServer({ ...engine, stores: { ...engine.stores, database } }, {});
    const listening = "from pg_stat_activity where datname = current_database() and query like 'listen %'";
    try {
      await eventually(() => engine.sql(`select ${listening}`)).toHaveLength(3);
      await engine.sql(`select pg_terminate_backend(pid) ${listening}`);
      await expectLiveText(engine, new Records(server.url), "letter-far");
    } finally {
      await server.stop();
      await database.close();
    }
  });

  test("a stream that is cut after every event, while the instance runs, has no gap and no repeat", async () => {
    gateOf("letter-cut").open();
    const instance = await engine.start("letter", {}, { id: "letter-cut" });
    const deciding = decide(instance, "review", "revise").then(() => decide(instance, "review", "approve"));
    const seen = [];
    while (seen.at(-1)?.type !== "instance.completed") {
      for await (const event of engine.records.events(instance.id, { follow: true, after: seen.length })) {
        seen.push(event);
        break;
      }
    }
    await deciding;
    expectNoGap(seen);
    expect(seen).toEqual(await engine.events(instance));
    const from = (last) =>
      callApi(engine.records.url, null, "GET", "/instances/letter-cut/events", undefined, { "last-event-id": last });
    for (let last = 0; last < seen.length; last++) {
      const ids = [...(await from(String(last))).text.matchAll(/^id: (\d+)$/gm)].map(([, seq]) => Number(seq));
      expect(ids).toEqual(seen.slice(last).map(({ seq }) => seq));
    }
    expect([(await from(String(seen.length))).status, (await from("soon")).status]).toEqual([204, 400]);
  });

  test("the SDK resumes a stream that is cut in the middle of an event", async () => {
    gateOf("letter-torn").open();
    const instance = await engine.start("letter", {}, { id: "letter-torn" });
    await decide(instance, "review", "approve");
    await instance.result();
    const tearing = await startReceiver(async ({ path, headers }, response) => {
      const resumed = { "last-event-id": headers["last-event-id"] };
      const frames = (await callApi(engine.records.url, null, "GET", path.slice(4), undefined, resumed)).text.split(
        "\n\n",
      );
      response.write([...frames.slice(0, 5), frames[5]?.slice(0, 20)].join("\n\n"));
    });
    const seen = watch(new Records(tearing.url), instance);
    await seen.ended.finally(tearing.stop);
    expect(seen.events).toEqual(await engine.events(instance));
    expect(tearing.requests.length).toBeGreaterThan(1);
  });

  test.sequential("a model call that nobody watches sends nothing", async () => {
    const query = vi.spyOn(engine.stores.database, "query");
    gateOf("letter-alone").open();
    await decide(await engine.start("letter", {}, { id: "letter-alone" }), "review", "approve");
    expect(query).toHaveBeenCalled();
    expect(query.mock.calls.filter(([sql]) => sql.includes("pg_notify"))).toEqual([]);
  });
});

describe("on the embedded stores", () => {
  const engine = useEngine({ ...config, retention: "4s" }, { real: false });

  test("live text arrives, and retention then erases what has ended and nothing else", async () => {
    gateOf("letter-open").open();
    const open = await engine.start("letter", {}, { id: "letter-open" });
    await engine.records.upload(Buffer.from("never used"), { name: "unused.txt" });
    await expectLiveText(engine, engine.records, "letter-near");
    const { uid } = await engine.row({ id: "letter-near" });
    await eventually(() => engine.sql("select id from instances")).toEqual([{ id: open.id }]);
    await eventually(() => engine.sql("select from uploads")).toEqual([]);
    await eventually(() => runOf(engine.stepwell.temporal, "letter-near")).toBeUndefined();
    expect(await runOf(engine.stepwell.temporal, open.id)).toMatchObject({ isRunning: true });
    expect(
      (await engine.stores.objects.list("default/")).filter((key) => key.includes(uid) || key.includes("uploads")),
    ).toEqual([]);
    expect((await engine.records.tasks({ actor: "ann" })).items).toHaveLength(1);
  });
});
