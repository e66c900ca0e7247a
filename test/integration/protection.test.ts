/** Encryption, erasure, webhooks and telemetry, all switched on together. */
import { Webhook } from "standardwebhooks";
import { afterAll, describe, expect, test } from "vitest";
import { Eraser } from "../../activities/erasure/eraser.ts";
import { runOf } from "../../activities/erasure/runs.ts";
import { FileSystem } from "../../activities/files/file-system.ts";
import { readinessOf } from "../../activities/telemetry/health.ts";
import { Stepwell } from "../../client/sdk/stepwell.ts";
import { createLogger } from "../../infra/log.ts";
import { Courier } from "../../workers/chores/courier.ts";
import { renewSubscriptions } from "../../workers/chores/subscriptions.ts";
import { decide, eventually, useEngine } from "../setup/engine.ts";
import { reset, textOf } from "../setup/history.ts";
import { callApi, startReceiver } from "../setup/http.ts";

const [NEW_KEY, OLD_KEY, WRONG_KEY] = ["new", "old", "wrong"].map((name) => name.padEnd(32, "-"));
const HOOK_SECRET = `whsec_${Buffer.from("a secret of thirty-two bytes....").toString("base64")}`;
const PRIVATE = "patient-4711";

const elsewhere = await startReceiver();
const collector = await startReceiver();
const hooks = await startReceiver(({ headers, body }, response) => {
  const tries = hooks.requests.filter((one) => one.headers["webhook-id"] === headers["webhook-id"]).length;
  if (tries === 1 && body.includes("hook-refused")) response.writeHead(500);
  if (tries === 1 && body.includes("hook-moved")) response.writeHead(307, { location: elsewhere.url });
});
afterAll(() => Promise.all([elsewhere, collector, hooks].map(({ stop }) => stop())));

const review = { type: "human", assignees: ["ann"], show: ["input"], decisions: { approve: "done" } };
const engine = useEngine(
  {
    encryptionKey: [NEW_KEY, OLD_KEY],
    webhooks: [
      { url: `${hooks.url}/all`, secret: HOOK_SECRET },
      { url: `${hooks.url}/acme`, secret: HOOK_SECRET, tenant: "acme", events: ["instance.terminated"] },
    ],
    traces: { url: `${collector.url}/v1/traces`, protocol: "http/json" },
    limits: { eventsPerRun: 30 },
    script: () => `About ${PRIVATE}`,
    tools: [
      { name: "look", risk: "read", run: (args) => args },
      {
        name: "refuse",
        run: ({ who }) => Promise.reject(Object.assign(new Error(`no ${who}`), { nonRetryable: true })),
      },
    ],
    processes: [
      {
        name: "case",
        nodes: {
          think: { type: "agent", prompt: "Think of {{ input }}.", next: "look" },
          look: { type: "tool", tool: "look", args: { who: "{{ input }}" }, next: "review" },
          review,
          done: { type: "end", result: "{{ input }}" },
        },
      },
      {
        name: "lesson",
        nodes: { review: { ...review, learn: [{ key: "{{ input }}", value: "noted" }] }, done: { type: "end" } },
      },
      { name: "ask", nodes: { review, done: { type: "end" } } },
      { name: "caller", nodes: { ask: { type: "call", process: "ask", next: "done" }, done: { type: "end" } } },
      {
        name: "doomed",
        nodes: {
          refuse: { type: "tool", tool: "refuse", args: { who: "{{ input }}" }, onError: "fail", next: "done" },
          done: { type: "end" },
        },
      },
    ],
  },
  { monitorPort: 0 },
);

async function finished(process, input, options?) {
  const instance = await engine.start(process, input, options);
  await decide(instance, "review", "approve");
  await instance.result();
  return instance;
}

async function withKeys(encryptionKeys, use) {
  const stepwell = await Stepwell.connect({ ...engine.configuration.temporal, encryptionKeys });
  return use(stepwell).finally(() => stepwell.close());
}

describe.concurrent("encryption", () => {
  test("leaves no input, output, summary or failure message in history", async () => {
    const done = await finished("case", PRIVATE);
    const doomed = await engine.start("doomed", PRIVATE);
    expect((await done.result()).result).toBe(PRIVATE);
    await expect(doomed.result()).rejects.toMatchObject({
      code: "TOOL_FAILED",
      message: expect.stringContaining(PRIVATE),
    });
    const history = textOf([await engine.runs(done), await engine.runs(doomed)]);
    expect(history).toContain("TOOL_FAILED");
    for (const word of [PRIVATE, '"ann"', "check the input"])
      expect([word, history.includes(word)]).toEqual([word, false]);
  });

  test("takes an older key, and refuses a wrong one without wedging the instance", async () => {
    const { id } = await withKeys([OLD_KEY], (old) => old.start("ask", PRIVATE));
    const instance = engine.stepwell.instance(id);
    const { id: task } = await instance.nextTask();
    await withKeys([WRONG_KEY], async (wrong) => {
      await wrong.temporal.workflow.getHandle(id).signal("decide", { task, decision: "approve", actor: "ann" });
      await expect(wrong.instance(id).status()).rejects.toThrow("not among those of encryptionKey");
    });
    await withKeys([], (none) => expect(none.instance(id).status()).rejects.toThrow("STEPWELL_ENCRYPTION_KEY"));
    await decide(instance, "review", "approve");
    await instance.result();
    expect((await engine.events(instance)).map(({ data }) => data.code)).toContain("INVALID_COMMAND");
  });

  test("has a codec endpoint that reads history's payloads, and notices a changed one", async () => {
    const [[started]] = await engine.runs(await engine.start("ask", PRIVATE));
    const { metadata, data } = started.workflowExecutionStartedEventAttributes.input.payloads[0];
    const base64 = (bytes) => Buffer.from(bytes).toString("base64");
    const wire = {
      metadata: Object.fromEntries(Object.entries(metadata).map(([k, v]) => [k, base64(v)])),
      data: base64(data),
    };
    const codec = async (way, payloads) =>
      (await callApi(engine.records.url, null, "POST", `/codec/${way}`, { payloads })).json;
    const { payloads } = await codec("decode", [wire]);
    expect([atob(payloads[0].metadata.encoding), JSON.parse(atob(payloads[0].data)).input]).toEqual([
      "json/plain",
      PRIVATE,
    ]);
    const again = (await codec("encode", payloads)).payloads;
    expect(again[0].data).not.toBe(wire.data);
    expect(await codec("decode", again)).toEqual({ payloads });
    const changed = base64(Buffer.from(data).map((byte, at) => (at === 20 ? byte ^ 1 : byte)));
    expect(await codec("decode", [{ ...wire, data: changed }])).toMatchObject({ code: "DAMAGED" });
  });
});

describe.concurrent("erasing", () => {
  /** The tables that hold this text in any column. */
  async function tablesWith(text) {
    const found = [];
    for (const { tablename } of await engine.sql("select tablename from pg_tables where schemaname = 'public'"))
      if ((await engine.sql(`select from ${tablename} as whole where strpos(whole::text, $1) > 0`, text)).length > 0)
        found.push(tablename);
    return found.sort();
  }
  const objectsOf = ({ uid }) => engine.stores.objects.list(`default/${uid}/`);

  test("removes every row, object and run, also those before a reset, and nothing of another instance", async () => {
    const upload = (text) => engine.records.upload(Buffer.from(text), { name: "scan.txt" });
    const [own, shared] = [await upload("only here"), await upload("in both")];
    const id = "erase 'me' \\ now";
    const [instance, other] = await Promise.all([
      finished("case", { own, shared, name: "forget-me" }, { id }),
      finished("case", { shared }),
    ]);
    const runs = await engine.runs(instance);
    expect(runs.length).toBeGreaterThan(1);
    await reset(engine.stepwell.temporal, id, runs.at(-1), "sync");
    await engine
      .workflow(instance)
      .terminate()
      .catch(() => {});
    await eventually(async () => (await engine.row(instance)).closed_at).toBeInstanceOf(Date);
    const row = await engine.row(instance);
    const runIds = [
      ...runs.map(([first]) => first.workflowExecutionStartedEventAttributes.originalExecutionRunId),
      (await engine.workflow(instance).describe()).runId,
    ];
    expect(await tablesWith(row.uid)).toEqual(expect.arrayContaining(["events", "files", "model_calls", "spending"]));
    expect(await objectsOf(row)).not.toEqual([]);

    expect(await engine.records.erase(id)).toMatchObject({ instances: 1, runs: runIds.length });
    expect([await tablesWith(row.uid), await tablesWith("forget-me"), await objectsOf(row)]).toEqual([
      ["tombstones"],
      [],
      [],
    ]);
    expect(await tablesWith(own.sha256)).toEqual([]);
    expect((await engine.stores.objects.list("default/")).join()).not.toContain(own.sha256);
    expect(Buffer.from(await engine.records.file(other.id, shared.$file)).toString()).toBe("in both");
    for (const runId of runIds) expect(await runOf(engine.stepwell.temporal, id, runId)).toBeUndefined();
    await expect(engine.records.status(id)).rejects.toMatchObject({ code: "NOT_FOUND" });
    expect((await other.result()).status).toBe("completed");
  });

  test("removes what was learned only from it", async () => {
    const [alone, first] = await Promise.all(["alone", "twice", "twice"].map((key) => finished("lesson", key)));
    const keys = async () => (await engine.records.json("/knowledge")).items.map(({ key }) => key).sort();
    expect(await keys()).toEqual(["alone", "twice"]);
    const { uid } = await engine.row(first);
    await Promise.all([alone, first].map(({ id }) => engine.records.erase(id)));
    expect([await keys(), await tablesWith(uid)]).toEqual([["twice"], ["tombstones"]]);
  });

  test("refuses an instance that has not ended", async () => {
    const instance = await engine.start("ask");
    await expect(engine.records.erase(instance.id)).rejects.toMatchObject({ code: "INSTANCE_OPEN" });
    await decide(instance, "review", "approve");
  });

  test("refuses later writes, and a worker finishes an erasure that broke off", async () => {
    const row = await engine.row(await finished("ask", {}, { id: "half-erased" }));
    const objects = { ...engine.stores.objects, list: () => Promise.reject(new Error("the store is down")) };
    await expect(new Eraser({ ...engine.stores, objects }, engine.stepwell.temporal).erase(row)).rejects.toThrow(
      "is down",
    );
    const late = { path: "/late", bytes: Buffer.from("late"), mediaType: "text/plain" };
    await expect(new FileSystem(engine.stores, row).write(late)).rejects.toThrow("has been erased");
    for (let sweeps = 0; sweeps < 2; sweeps++) {
      await engine.sql("update tombstones set due_at = now() where erased = $1", row.uid);
      await new Eraser(engine.stores, engine.stepwell.temporal).finish(new AbortController().signal);
    }
    await eventually(() => tablesWith("half-erased")).toEqual([]);
    expect(await objectsOf(row)).toEqual([]);
    const again =
      "insert into instances (uid, tenant, id, process, status, started_at) values ($1, '', '', '', '', now())";
    await expect(engine.sql(again, row.uid)).rejects.toThrow("has been erased");
  });
});

describe.concurrent("a webhook", () => {
  const sentFor = ({ id }, path = "/all") =>
    hooks.requests.filter((one) => one.path === path && JSON.parse(one.body).instance === id);
  const waitingFor = ({ id }) => engine.sql("select from deliveries join instances using (uid) where id = $1", id);

  test.each(["hook-taken", "hook-refused", "hook-moved"])("is signed, and sent until it is taken: %s", async (id) => {
    const instance = await finished("ask", "合同", { id });
    await eventually(() => waitingFor(instance)).toEqual([]);
    const sent = sentFor(instance);
    expect(sent).toHaveLength(id === "hook-taken" ? 2 : 4);
    const byId = new Map(
      sent.map(({ headers, body }) => [headers["webhook-id"], new Webhook(HOOK_SECRET).verify(body, headers)]),
    );
    expect([...byId.values()].sort((a, b) => a.seq - b.seq)).toMatchObject([
      {
        type: "task.opened",
        tenant: "default",
        process: "ask",
        node: "review",
        data: { details: { show: { input: "合同" } } },
      },
      { type: "instance.completed" },
    ]);
    expect(elsewhere.requests).toEqual([]);
  });

  test("keeps to its tenant and its events, and tells of a termination", async () => {
    const instances = await Promise.all([engine.start("ask", {}, { tenant: "acme" }), engine.start("ask")]);
    for (const instance of instances) await instance.nextTask().then(() => engine.workflow(instance).terminate());
    for (const instance of instances) await eventually(() => sentFor(instance)).toHaveLength(2);
    await eventually(() => waitingFor(instances[0])).toEqual([]);
    expect(instances.map((one) => sentFor(one, "/acme").map(({ body }) => JSON.parse(body).type))).toEqual([
      ["instance.terminated"],
      [],
    ]);
  });

  test("tells of a called instance's task, and only of the root's end", async () => {
    const root = await engine.start("caller");
    const tasks = async () => (await engine.records.tasks({ instance: root.id })).items;
    await eventually(tasks).toHaveLength(1);
    const child = engine.stepwell.instance((await tasks())[0].instance);
    await decide(child, "review", "approve");
    await root.result();
    for (const instance of [root, child]) await eventually(() => waitingFor(instance)).toEqual([]);
    const typesFor = (instance) => sentFor(instance).map(({ body }) => JSON.parse(body).type);
    expect([typesFor(root), typesFor(child)]).toEqual([["instance.completed"], ["task.opened"]]);
  });

  test.sequential("waits in the database for a worker, and is given up after its last attempt", async () => {
    const { database } = engine.stores;
    const failing = await startReceiver((_, response) => response.writeHead(503));
    const webhook = { url: failing.url, secret: HOOK_SECRET, tenant: "late", events: ["task.opened"] };
    const logger = createLogger((text) => text, "silent");
    await renewSubscriptions(database, [webhook], logger);
    const instance = await engine.start("ask", {}, { tenant: "late" });
    await instance.nextTask();
    await eventually(() => waitingFor(instance)).toHaveLength(1);
    const courier = new Courier(database, webhook, logger);
    for (let rounds = 0; rounds < 15; rounds++) {
      await courier.round(new AbortController().signal);
      await engine.sql("update deliveries set due_at = now() where tenant = 'late'");
    }
    await failing.stop();
    expect([failing.requests.length, await waitingFor(instance)]).toEqual([12, []]);
  });
});

describe.concurrent("telemetry", () => {
  const spansOf = (trace) =>
    collector.requests
      .flatMap(({ body }) =>
        JSON.parse(body).resourceSpans.flatMap(({ scopeSpans }) => scopeSpans.flatMap((one) => one.spans)),
      )
      .filter(({ traceId }) => traceId === trace)
      .map((span) => ({
        ...span,
        ...Object.fromEntries(span.attributes.map(({ key, value }) => [key, Object.values(value)[0]])),
      }));

  test("makes one trace of an instance, with GenAI spans and no content", async () => {
    const { uid } = await engine.row(await finished("case", PRIVATE));
    const named = (start) => spansOf(uid.replaceAll("-", "")).find(({ name }) => name.startsWith(start));
    await eventually(() => named("process case")).toMatchObject({ "stepwell.status": "completed" });
    const parentSpanId = named("process").spanId;
    expect(named("invoke_agent think")).toMatchObject({ parentSpanId });
    expect(named("execute_tool look")).toMatchObject({ parentSpanId, "gen_ai.tool.name": "look" });
    expect(named("chat ")).toMatchObject({
      parentSpanId: named("invoke_agent").spanId,
      "gen_ai.operation.name": "chat",
      "gen_ai.usage.input_tokens": expect.toSatisfy((tokens) => tokens > 0),
      "server.address": "127.0.0.1",
    });
    expect(textOf(collector.requests)).not.toContain(PRIVATE);
  });

  test("puts a request into its caller's trace", async () => {
    const [trace, parentSpanId] = ["ab".repeat(16), "cd".repeat(8)];
    const traceparent = `00-${trace}-${parentSpanId}-01`;
    await callApi(engine.records.url, null, "GET", "/instances/none", undefined, { traceparent });
    await eventually(() => spansOf(trace)).toMatchObject([
      { name: "GET /api/instances/{id}", parentSpanId, "http.response.status_code": 404 },
    ]);
  });

  test("serves metrics on the monitor's port only", async () => {
    const instance = await engine.start("case", {});
    await instance.nextTask();
    await engine.records.status(instance.id);
    const text = await (await fetch(`${engine.monitorUrl}/metrics`)).text();
    for (const series of [
      'stepwell_model_tokens_total{model="default",type="input"}',
      'stepwell_tool_call_duration_seconds_count{tool="look",outcome="ok"}',
      'stepwell_activity_duration_seconds_count{role="storage",activity="sync",outcome="ok"}',
      'stepwell_http_request_duration_seconds_count{method="GET",route="/api/instances/{id}",status="200"}',
      'stepwell_open_tasks{kind="human"}',
    ])
      expect(Number(text.split(`\n${series} `)[1]?.split("\n")[0]), series).toBeGreaterThan(0);
    expect((await fetch(`${engine.records.url}/metrics`)).status).toBe(404);
  });

  test("says whether a process is ready, and what is down if not", async () => {
    const checks = { temporal: "ok", database: "ok", objects: "ok" };
    expect(await (await fetch(`${engine.records.url}/readyz`)).json()).toEqual({ ready: true, checks });
    expect(await (await fetch(`${engine.monitorUrl}/readyz`)).json()).toEqual({
      ready: true,
      checks: { ...checks, workers: "ok" },
    });
    const objects = { get: () => Promise.reject(new Error("down")) };
    const readiness = readinessOf(engine.stepwell.temporal, { ...engine.stores, objects }, { workers: () => false });
    expect(await readiness()).toEqual({ ready: false, checks: { ...checks, objects: "down", workers: "down" } });
  });
});
