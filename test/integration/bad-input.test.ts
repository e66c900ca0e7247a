import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { request } from "node:http";
import { RawValue } from "@temporalio/common";
import { describe, expect, test } from "vitest";
import { Calls, decide, eventually, MODEL_KEY, ofType, useEngine } from "../setup/engine.ts";
import { textOf } from "../setup/history.ts";

const calls = new Calls();

const engine = useEngine({
  processes: [
    {
      name: "payment",
      input: { type: "object", properties: { amount: { type: "number" } } },
      nodes: {
        review: { type: "human", assignees: ["role:finance"], decisions: { approve: "pay", reject: "refused" } },
        pay: { type: "tool", tool: "pay", next: "done" },
        done: { type: "end", result: "paid" },
        refused: { type: "end", result: "refused" },
      },
    },
    { name: "ask", nodes: { ask: { type: "agent", prompt: "Hello.", next: "done" }, done: { type: "end" } } },
    { name: "match", nodes: { done: { type: "end", result: "{{ input.map(p, 'Ärger 你好'.matches(p)) }}" } } },
    { name: "leak", nodes: { leak: { type: "tool", tool: "leak", next: "done" }, done: { type: "end" } } },
  ],
  tools: [
    { name: "pay", run: (_args, { instanceId }) => calls.add(instanceId, "pay") },
    { name: "leak", run: () => Promise.reject(new Error(`refused ${secrets().join(" and ")}`)) },
  ],
  script: ({ headers }) => Promise.reject({ status: 401, message: `Wrong key: ${headers.authorization}` }),
});

function secrets() {
  const { s3, databaseUrl } = engine.configuration;
  return [MODEL_KEY, s3?.secretKey, databaseUrl && new URL(databaseUrl).password].filter(Boolean);
}

/** Sent as it is, past the client's converter. */
function payload(encoding, data) {
  return RawValue.fromPayload({ metadata: { encoding: Buffer.from(encoding) }, data: Buffer.from(data) });
}

const UNREADABLE = [
  ["broken JSON", payload("json/plain", "{not json")],
  ["a foreign encoding", payload("binary/encrypted", "abc")],
  ["binary", new Uint8Array([1, 2, 3])],
];

async function waiting() {
  const instance = await engine.start("payment");
  return { instance, task: (await instance.nextTask()).id, workflow: engine.workflow(instance) };
}

describe.concurrent("a start", () => {
  test.each([
    ["an unknown process", { process: "paymnet" }, "UNKNOWN_PROCESS", /payment/],
    ["an unknown version", { process: "payment@9" }, "UNKNOWN_PROCESS", /latest is 1/],
    ["invalid input", { process: "payment", input: { amount: "ten" } }, "INVALID_INPUT", /amount/],
    ["too much input", { process: "payment", input: { text: "x".repeat(1_100_000) } }, "TOO_LARGE", /./],
    ["a misspelt key", { process: "payment", inptu: {} }, "INVALID_INPUT", /inptu/],
    ["a bare string", "payment", "INVALID_INPUT", /argument/],
    ["no argument", undefined, "INVALID_INPUT", /argument/],
    ...UNREADABLE.map(([name, value]) => [name, value, "INVALID_INPUT", /decoded/]),
  ])("with %s fails at once, on record", async (_name, argument, code, message) => {
    const instance = engine.stepwell.instance((await engine.startRaw(randomUUID(), argument)).workflowId);
    await expect(instance.result()).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
    expect(await instance.status()).toMatchObject({ status: "failed", error: { code } });
    expect(await engine.row(instance)).toMatchObject({ status: "failed", outcome: { error: { code } } });
  });

  test("cannot hand in a state as a second argument", async () => {
    const forged = { fromRun: randomUUID(), state: { ending: { status: "completed", result: "paid" } } };
    const instance = engine.stepwell.instance("forged");
    await engine.startRaw(instance.id, { process: "payment" }, forged);
    await expect(instance.result()).rejects.toMatchObject({ code: "INVALID_INPUT" });
    expect(await instance.status()).toMatchObject({ status: "failed", error: { code: "INVALID_INPUT" } });
  });

  test("with the same id starts nothing new, and with other arguments is refused", async () => {
    const start = (amount) => engine.start("payment", { amount }, { id: "once" });
    await Promise.all([start(1), start(1)]);
    await expect(start(2)).rejects.toMatchObject({ code: "ALREADY_EXISTS" });
  });
});

describe.concurrent("a command", () => {
  test.each(UNREADABLE)("that is %s is refused, and the instance goes on", async (_name, value) => {
    const { instance, workflow } = await waiting();
    await workflow.signal("decide", value);
    expect(await workflow.executeUpdate("decide", { args: [value] })).toMatchObject({ code: "INVALID_COMMAND" });
    expect(await workflow.query("command", value)).toBeNull();
    await decide(instance, "review", "approve");
    await instance.result();
    const refusals = ofType(await engine.events(instance), "command.refused");
    expect(refusals.map(({ data }) => data.code)).toEqual(["INVALID_COMMAND", "INVALID_COMMAND"]);
  });

  test("with an unknown name is refused on record", async () => {
    const { instance, workflow } = await waiting();
    for (const name of ["decied", "constructor", "nul\0"]) {
      await workflow.signal(name, { actor: "ann", commandId: encodeURIComponent(name) });
      await eventually(() => instance.answer(encodeURIComponent(name))).toMatchObject({ code: "INVALID_COMMAND" });
    }
    expect((await instance.answer("decied")).message).toContain("decide");
    await decide(instance, "review", "approve");
    await instance.result();
    expect(ofType(await engine.events(instance), "command.refused")).toHaveLength(3);
  });

  test.each([
    ["malformed", { decision: 5 }, "INVALID_COMMAND"],
    ["without an actor", { actor: undefined }, "INVALID_COMMAND"],
    ["not one of the decisions", { decision: "maybe" }, "INVALID_COMMAND"],
    ["too large", { comment: "x".repeat(300_000) }, "TOO_LARGE"],
    ["forbidden", { actor: "eve" }, "FORBIDDEN"],
  ])("that is %s gets the same refusal as a signal and as an update", async (_name, change, code) => {
    const { instance, task, workflow } = await waiting();
    const command = { task, decision: "approve", actor: "ann", ...change };
    await workflow.signal("decide", { ...command, commandId: "signalled" });
    const answer = await instance.decide(command);
    expect(answer).toMatchObject({ ok: false, code });
    expect(await instance.answer("signalled")).toEqual(answer);
    expect((await instance.status()).tasks).toMatchObject([{ id: task }]);
  });

  test("for a task that has been withdrawn is stale", async () => {
    const { instance, task, workflow } = await waiting();
    expect(await instance.routeTo({ to: "review", actor: "ops" })).toEqual({ ok: true });
    const command = { task, decision: "approve", actor: "ann" };
    await workflow.signal("decide", { ...command, commandId: "late" });
    expect(await instance.decide(command)).toMatchObject({ code: "TASK_CLOSED" });
    expect(await instance.answer("late")).toMatchObject({ code: "TASK_CLOSED" });
  });

  test("that is sent again gets its first answer, also after the end", async () => {
    const { instance, task } = await waiting();
    const refused = { task, decision: "approve", actor: "eve", commandId: "no" };
    const accepted = { ...refused, actor: "ann", commandId: "yes" };
    expect(await instance.decide(refused)).toMatchObject({ code: "FORBIDDEN" });
    expect(await instance.decide({ ...refused, actor: "ann" })).toMatchObject({ code: "INVALID_COMMAND" });
    expect(await Promise.all([instance.decide(accepted), instance.decide(accepted)])).toEqual([
      { ok: true },
      { ok: true },
    ]);
    await instance.result();
    expect(await instance.decide(accepted)).toEqual({ ok: true });
    expect(await instance.decide(refused)).toMatchObject({ code: "FORBIDDEN" });
    expect(await instance.decide({ ...accepted, commandId: "new" })).toMatchObject({ code: "TASK_CLOSED" });
    expect(await instance.pause({ actor: "ops" })).toMatchObject({ code: "INSTANCE_CLOSED" });
    expect(calls.of(instance)).toEqual(["pay"]);
  });

  test.each(["approve", "reject"])("to approve, at once with one to %s, has one winner", async (rival) => {
    const { instance, task } = await waiting();
    const commands = [
      { task, decision: rival, actor: "bob" },
      { task, decision: "approve", actor: "ann" },
    ];
    const answers = await Promise.all(commands.map((command) => instance.decide(command)));
    expect(answers.map(({ code = "ok" }) => code).sort()).toEqual(["TASK_CLOSED", "ok"]);
    const isPaid = commands[answers.findIndex(({ ok }) => ok)].decision === "approve";
    expect((await instance.result()).result).toBe(isPaid ? "paid" : "refused");
    expect(calls.of(instance)).toEqual(isPaid ? ["pay"] : []);
  });
});

test.concurrent("more approvals at once than Temporal admits updates all get an answer, and one wins", async () => {
  const { instance, task } = await waiting();
  const approve = () => instance.decide({ task, decision: "approve", actor: "ann" });
  const answers = await Promise.all(Array.from({ length: 15 }, approve));
  expect(answers.map(({ code = "ok" }) => code).sort()).toEqual([...Array(14).fill("TASK_CLOSED"), "ok"]);
  await instance.result();
  expect(calls.of(instance)).toEqual(["pay"]);
});

describe.concurrent("HTTP", () => {
  async function call(method, path, { body, headers } = {}) {
    const [response] = await once(
      request(`${engine.records.url}/api${path}`, { method, headers }).end(body),
      "response",
    );
    return { status: response.statusCode, text: Buffer.concat(await response.toArray()).toString() };
  }
  const post = (path, body) => call("POST", path, { body: JSON.stringify(body) });
  const refusal = (status, code) => ({ status, text: expect.stringContaining(`"code":"${code}"`) });

  test("answers only to its own origin and to loopback names", async () => {
    const asking = (headers) => call("GET", "/processes", { headers });
    expect((await asking({ origin: engine.records.url })).status).toBe(200);
    for (const headers of [{ origin: "http://other.invalid" }, { origin: "null" }, { host: "localhost.invalid" }])
      expect(await asking(headers)).toEqual(refusal(403, "FORBIDDEN"));
  });

  test("refuses with a code and a fitting status", async () => {
    const { instance, task } = await waiting();
    const at = `/instances/${instance.id}`;
    expect(await post("/instances", { process: "nothing" })).toEqual(refusal(404, "UNKNOWN_PROCESS"));
    expect(await post("/instances", { process: "payment", input: 1 })).toEqual(refusal(400, "INVALID_INPUT"));
    expect(await call("POST", `${at}/decide`, { body: "{" })).toEqual(refusal(400, "INVALID_COMMAND"));
    expect(await post(`${at}/decide`, { task, decision: "approve", actor: "eve" })).toEqual(refusal(403, "FORBIDDEN"));
    expect(await post(`${at}/explode`, {})).toEqual(refusal(404, "NOT_FOUND"));
    expect(await call("GET", `${at}/context?branch=none`)).toEqual(refusal(404, "NOT_FOUND"));
    expect(await call("GET", "/instances?limit=0")).toEqual(refusal(400, "INVALID_INPUT"));
    for (const path of ["", "/context", "/events", "/files"])
      expect(await call("GET", `/instances/nobody${path}`)).toEqual(refusal(404, "NOT_FOUND"));
    expect(await post("/instances/nobody/pause", { actor: "ops" })).toEqual(refusal(404, "NOT_FOUND"));
  });

  test("streams events from Last-Event-ID to the instance's end", async () => {
    const { id } = JSON.parse((await post("/instances", { process: "payment" })).text);
    const stream = call("GET", `/instances/${id}/events`, { headers: { "last-event-id": "2" } });
    await decide(engine.stepwell.instance(id), "review", "approve");
    const seen = [...(await stream).text.matchAll(/^id: (\d+)$/gm)].map(([, seq]) => Number(seq));
    expect(seen).toEqual((await engine.events({ id })).slice(2).map(({ seq }) => seq));
  });
});

test.concurrent.each(["ask", "leak"])("a secret in an error of %s stays out of history and events", async (process) => {
  const instance = await engine.start(process);
  const { details } = await decide(instance, process, "fail", { actor: "ops" });
  expect(details.message).toContain("[secret]");
  await expect(instance.result()).rejects.toThrow("[secret]");
  const everything = textOf([await engine.runs(instance), await engine.events(instance)]);
  for (const secret of secrets()) expect(everything).not.toContain(secret);
});

test("a workflow runs patterns on RE2, whose Unicode tables all instances share", async () => {
  const patterns = ["(?i)^ärger", "\\p{Han}{2}$", "^(\\pL+\\s?)+!$"];
  for (const input of [patterns, patterns.map((pattern) => `(${pattern})`)])
    expect((await (await engine.start("match", input)).result()).result).toEqual([true, true, false]);
});
