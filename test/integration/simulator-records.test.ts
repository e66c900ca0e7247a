/** Most tests run on the simulator, so they mean something only if its records answer as the real ones do. */
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { simulate } from "../../client/testing/index.ts";
import { migrate } from "../../infra/database/migrate.ts";
import { agent, human, process as processOf, tool } from "../core/office.ts";
import { blocks, definitionOf, tableOf } from "../property/processes.ts";
import { storeKinds } from "../setup/services.ts";
import { BothStores } from "./both-stores.ts";

const ORDER = `
name: order
nodes:
  read:
    type: agent
    prompt: Read the order.
    knowledge: { keys: [supplier] }
    learn:
      - { key: reading, value: "{{ output }}", scope: activity }
      - { key: order, value: "{{ output }}" }
    next: checks
  checks: { type: split, branches: { legal: terms, legal2: rate, supply: parts }, join: checked }
  terms:
    type: agent
    reads: []
    prompt: Draft the terms.
    learn: [{ key: terms, value: "{{ output }}", when: "visits.terms % 2 == 1" }]
    next: [{ when: "visits.terms == 1", to: terms }, { to: checked }]
  rate: { type: tool, tool: broken, onError: hold, next: hold }
  hold: { type: tool, tool: write, forEach: "{{ [1, 2] }}", next: checked }
  parts: { type: call, process: part, forEach: "{{ [1, 2] }}", next: checked }
  checked: { type: join, next: pay }
  pay: { type: tool, tool: write, forEach: "{{ input }}", next: review }
  review: { type: human, assignees: [ann], decisions: { ok: done } }
  done: { type: end }
`;
const PART = `
name: part
nodes:
  reserve: { type: tool, tool: write, learn: [{ key: stock, value: "{{ output }}" }], next: quote }
  quote: { type: call, process: quote, next: done }
  done: { type: end }
`;
const QUOTE = "{ name: quote, nodes: { book: { type: tool, tool: write, next: done }, done: { type: end } } }";

/** Every answer is new, so that one visit's cannot pass for another's. Compensations wait, so that they can be seen. */
function cast() {
  let count = 0;
  const next = () => `answer ${++count}, which is long enough for a batch to carry it only once`;
  const fail = () => Promise.reject(new Error("out of order"));
  return {
    people: { ann: {}, ops: { roles: ["admin"] } },
    model: next,
    tools: [
      { name: "read", risk: "read", run: next },
      { name: "broken", risk: "read", run: fail },
      { name: "pay", run: next },
      { name: "write", run: next, compensate: () => null },
    ],
    hold: ({ type }) => type === "compensate",
  };
}

async function finishCompensations(run) {
  while (run.pending.some(run.holds)) await run.release();
}

const real = storeKinds.find(({ name }) => name === "real");

describe.skipIf(!real.available)("the simulator's records answer as the SQL ones do", { timeout: 300_000 }, () => {
  async function bothStores(batchSize) {
    const stores = await real.open();
    await migrate(stores.database);
    const both = new BothStores(stores, batchSize);
    onTestFinished(() => stores.database.close().finally(() => both.stop()));
    return both;
  }

  test.each([1, 1000])("through send-backs in a tree, in batches of up to %i records", async (batchSize) => {
    const both = await bothStores(batchSize);
    // More payments than one page of calls holds.
    const input = Array.from({ length: 22 }, (_, at) => at);
    const knowledge = [{ key: "supplier", value: "Acme", confidence: 0.9 }];
    const run = await simulate(ORDER, { ...cast(), processes: [PART, QUOTE], input, knowledge });
    for (const [to, then] of [
      ["terms", "return"],
      ["parts", "redo"],
      ["terms", "redo"],
      ["read", "return"],
      ["read", "redo"],
    ]) {
      await both.compare();
      expect(await run.send("routeBack", { to, then, actor: "ops", comment: "Again." })).toMatchObject({ ok: true });
      await run.release();
      if (then === "redo") await both.compare();
      await finishCompensations(run);
    }
    await run.decide("review", "ok", "ann");
    await both.compare();
    expect(run.status().status).toMatch(/^completed/);
    expect(run.events.map(({ type }) => type)).toEqual(expect.arrayContaining(["node.failed", "knowledge.injected"]));
    expect([...both.answered].sort()).toEqual(
      "calls completed earlierVisits ended entered eventLink lessons nextVisit sinceLatestLive snapshotLink standing visit".split(
        " ",
      ),
    );
  });

  test("for writes that are left standing", async () => {
    const both = await bothStores(3);
    const payment = { name: "payment", nodes: { pay: tool("pay", "{{ input }}", "done"), done: { type: "end" } } };
    const nodes = {
      draft: agent("pay"),
      pay: tool("pay", "{{ nodes.draft }}", "parts"),
      parts: { type: "call", process: "payment", forEach: [1, 2], input: "{{ item }}", next: "review" },
      review: human("ann", "done"),
    };
    const run = await simulate(processOf(nodes), { ...cast(), processes: [payment] });
    await run.send("routeBack", { to: "draft", force: true, actor: "ops" });
    await both.compare();
    await run.decide("pay", "approve", "ops");
    await both.compare();
    expect([...both.answered]).toEqual(expect.arrayContaining(["leftCall", "standing"]));
  });

  test("for the writes of a step that failed", async () => {
    const both = await bothStores(3);
    const write = tool("write", "{{ input }}", [{ when: "input == 2", to: "refused" }, "done"]);
    const part = { name: "part", nodes: { write, refused: { type: "end", error: "NO" }, done: { type: "end" } } };
    const each = { forEach: [1, 2], concurrency: 1, onItemError: "fail", onError: "review" };
    const nodes = {
      parts: { type: "call", process: "part", input: "{{ item }}", next: "done", ...each },
      review: human("ann", "parts"),
    };
    const run = await simulate(processOf(nodes), { ...cast(), hold: [], processes: [part] });
    await both.compare();
    await run.decide("review", "ok", "ann");
    await both.compare();
    expect(run.trace.toolCalls.map(({ args }) => args)).toEqual([1, 2, 2]);
    expect([...both.answered]).toEqual(expect.arrayContaining(["leftCall", "standing"]));
  });

  const generated = fc.record({ body: blocks, dice: fc.array(fc.nat(999), { minLength: 8, maxLength: 8 }) });

  test.each(fc.sample(fc.noBias(generated), { numRuns: 2, seed: Number(process.env.STEPWELL_SEED ?? 1) }))(
    "in generated process %#",
    async ({ body, dice }) => {
      const both = await bothStores(1 + (dice[0] % 40));
      const definition = definitionOf(tableOf(body), 200);
      for (const [key, node] of Object.entries(definition.nodes))
        if (node.type === "agent") node.learn = [{ key, value: "{{ output }}" }];
      const run = await simulate(definition, cast());
      for (const die of dice) {
        const { tasks, backTargets } = run.status();
        const task = tasks.find(
          ({ kind, node }) => kind === "human" && definition.nodes[node].decisions?.ok !== "done",
        );
        const to = backTargets[die % backTargets.length].visit;
        if (task && die % 3 > 0)
          await run.send("decide", { task: task.id, decision: "ok", actor: "ann", comment: "Yes." });
        else
          await run.send("routeBack", { to, then: die % 5 < 2 ? "return" : "redo", actor: "ops", comment: "Again." });
        await finishCompensations(run);
        await both.compare();
      }
    },
  );
});
