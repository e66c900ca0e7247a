/** On the real services: a write is made once, whatever an operator or a calling system does. */
import { describe, expect, test } from "vitest";
import { Calls, decide, eventually, people, useEngine } from "../setup/engine.ts";
import { reset } from "../setup/history.ts";
import { callApi } from "../setup/http.ts";
import { stepwell } from "../setup/programs.ts";

const calls = new Calls();
const keyOf = (actor) => `key-of-${actor}`.padEnd(40, "0");
const done = { type: "end", result: "{{ nodes.book }}" };
const book = (next, tool = "book") => ({ type: "tool", tool, args: { id: "{{ instance.id }}" }, next });
const review = { type: "human", assignees: ["ann"], decisions: { approve: "done", reject: "refused" } };

function run({ id }) {
  calls.add(id, "book");
  return `booking ${calls.of({ id }).length}`;
}

const engine = useEngine({
  processes: [
    { name: "quick", nodes: { book: book("done"), done } },
    { name: "lossy", nodes: { book: book("done", "lossy"), done } },
    { name: "order", nodes: { book: book("review"), review, done, refused: { type: "end", error: "REFUSED" } } },
    {
      name: "signed",
      nodes: { paid: { type: "wait", message: "paid", from: ["bank"], next: "book" }, book: book("done"), done },
    },
  ],
  tools: [
    { name: "book", run, compensate: ({ id }, result) => calls.add(id, `undo ${result}`) },
    { name: "lossy", run: (args) => run(args) && Promise.reject(new Error("socket hang up")) },
  ],
  auth: { apiKeys: [...Object.keys(people), "bank", "newcomer"].map((actor) => ({ key: keyOf(actor), actor })) },
});

const as = (actor, path, body) => callApi(engine.records.url, keyOf(actor), body ? "POST" : "GET", path, body);

async function rejected() {
  const instance = await engine.start("order");
  await decide(instance, "review", "reject");
  await expect(instance.result()).rejects.toMatchObject({ code: "REFUSED" });
  expect((await instance.status()).warnings).toMatchObject([{ code: "WRITES_STANDING", node: "book" }]);
  return instance;
}

describe.concurrent("a write", { timeout: 120_000 }, () => {
  test("that nobody has the result of is not made again after a reset to just before it", async () => {
    const instance = await engine.start("lossy");
    const first = await instance.nextTask("book");
    await reset(engine.stepwell.temporal, instance.id, (await engine.runs(instance))[0], "tool");
    const { tasks } = await instance.waitFor(({ tasks }) => tasks.some(({ id, node }) => node && id !== first.id));
    expect(tasks.map(({ details }) => details.code)).toContain("OUTCOME_UNKNOWN");
    expect(calls.of(instance)).toEqual(["book"]);
  });

  test("is not made again by a repeated start, once Temporal has forgotten the workflow", async () => {
    const { temporal } = engine.stepwell;
    const instance = await engine.start("quick", { n: 1 }, { id: "forgotten" });
    const first = await instance.result();
    async function forget() {
      const workflowExecution = { workflowId: instance.id };
      await temporal.workflowService.deleteWorkflowExecution({
        namespace: temporal.options.namespace,
        workflowExecution,
      });
      const isKnown = () =>
        engine
          .workflow(instance)
          .describe()
          .then(Boolean, () => false);
      await eventually(isKnown).toBe(false);
    }
    await forget();
    expect(await (await engine.start("quick", { n: 1 }, { id: instance.id })).result()).toEqual(first);
    await forget();
    const other = engine.start("quick", { n: 2 }, { id: instance.id }).then((one) => one.result());
    await expect(other).rejects.toMatchObject({ code: "ALREADY_EXISTS" });
    expect(calls.of(instance)).toEqual(["book"]);
  });

  test("of an ended instance is compensated once, and only for an admin", async () => {
    const instance = await rejected();
    const compensated = async (actor) => (await engine.stepwell.compensate(instance.id, { actor })).result();
    await expect(compensated("ann")).rejects.toMatchObject({ code: "FORBIDDEN" });
    expect((await as("ann", `/instances/${instance.id}/compensate`, {})).status).toBe(403);
    expect(calls.of(instance)).toEqual(["book"]);
    const { json } = await as("ops", `/instances/${instance.id}/compensate`, {});
    expect(await engine.stepwell.instance(json.instance).result()).toMatchObject({ status: "completed" });
    await compensated("ops");
    expect(calls.of(instance)).toEqual(["book", "undo booking 1"]);
  });

  test("is compensated from the command line", async () => {
    const instance = await rejected();
    const { address, namespace } = engine.configuration.temporal;
    const env = { TEMPORAL_ADDRESS: address, TEMPORAL_NAMESPACE: namespace };
    const { code, stdout, stderr } = await stepwell(["compensate", instance.id, "--actor", "ops"], env).ended;
    expect([code, stdout.trim()], stderr).toEqual([0, `${instance.id}-compensation is completed`]);
    expect(calls.of(instance)).toEqual(["book", "undo booking 1"]);
  });

  test("of an open instance is compensated by a cancellation that asks for it", async () => {
    const instance = await engine.start("order");
    await instance.nextTask("review");
    expect((await as("ops", `/instances/${instance.id}/cancel`, { compensate: true })).status).toBe(200);
    await eventually(() => instance.status()).toMatchObject({ status: "cancelled", warnings: [] });
    expect(calls.of(instance)).toEqual(["book", "undo booking 1"]);
  });

  test("behind a wait is caused only by whom from names, who need not see the instance", async () => {
    const instance = await engine.start("signed", {}, { actor: "eve" });
    const path = `/instances/${instance.id}`;
    await eventually(async () => (await as("eve", path)).status).toBe(200);
    const statuses = [];
    for (const actor of ["eve", "bob", "bank"]) statuses.push((await as(actor, `${path}/message`, { data: 1 })).status);
    expect([...statuses, (await as("bank", path)).status]).toEqual([403, 404, 200, 404]);
    await instance.result();
    expect(calls.of(instance)).toEqual(["book"]);
  });
});

test("a task can be handed to somebody outside the directory once they have signed in", async () => {
  const instance = await engine.start("order");
  const { id: task } = await instance.nextTask("review");
  const handOver = () => instance.send("reassign", { task, to: "newcomer", mode: "transfer", actor: "ann" });
  expect(await handOver()).toMatchObject({ ok: false, message: expect.stringContaining("newcomer") });
  await as("newcomer", "/tasks");
  expect(await handOver()).toEqual({ ok: true });
});
