import { describe, expect, test } from "vitest";
import { z } from "zod";
import { fitTranscript } from "../../activities/logic/agent/fit-transcript.ts";
import { textResult, turnOf } from "../../activities/logic/agent/transcript.ts";
import { countTokens } from "../../activities/logic/prompt/tokenizer.ts";
import { parseSuite, playSimulated, simulate } from "../../client/testing/index.ts";
import { suiteFrom } from "../../client/testing/scenarios/record.ts";
import { calling, dies, eventsOf, OK, people, refused, toolResults } from "./cast.ts";

const look = { name: "look", risk: "read", input: z.object({ id: z.string() }), run: ({ id }) => `found ${id}` };
const refund = { name: "refund", confirm: true, run: ({ amount }) => ({ refunded: amount }) };

function start(keys, answers, options = {}) {
  const nodes = {
    first: { type: "human", assignees: ["ann"], decisions: { go: "agent" } },
    agent: { type: "agent", prompt: "Help.", next: "done", ...keys },
    done: { type: "end", result: "{{ nodes.agent }}" },
  };
  const settings = { people, tools: [look, refund], answers: { agent: answers }, roundTrips: true, ...options };
  return simulate({ name: "p", nodes, ...options.top }, settings).then(async (run) => {
    await run.decide("first", "go", "ann");
    return run;
  });
}

const answerTask = (run, task, decision, more = {}) =>
  run.send("decide", { task: task.id, decision, actor: "ops", ...more });

test("the calls of one turn run side by side, and all their results go back in order", async () => {
  const run = await start({ tools: ["look"] }, [calling(["look", { id: "a" }], ["look", { id: "b" }]), "done"], {
    hold: ({ type }) => type === "tool",
  });
  expect(run.pending.map(({ request }) => request.args.id)).toEqual(["a", "b"]);
  await run.perform(run.pending[1]);
  await run.release();
  expect(toolResults(run.trace.modelCalls[1])).toEqual(["found a", "found b"]);
  expect(run.result).toBe("done");
});

test("the same tool waiting twice runs once with each of its own arguments, whatever the order of approval", async () => {
  const run = await start({ tools: ["refund"] }, [
    calling(["refund", { amount: 1 }], ["refund", { amount: 2 }]),
    "done",
  ]);
  const { tasks, status } = run.status();
  expect([status, tasks.map(({ details }) => details.args)]).toEqual(["interrupted", [{ amount: 1 }, { amount: 2 }]]);
  for (const task of tasks.toReversed()) expect(await answerTask(run, task, "approve")).toEqual(OK);
  expect(run.trace.toolCalls.map(({ args }) => args.amount)).toEqual([2, 1]);
  expect(toolResults(run.trace.modelCalls[1])).toEqual(['{"refunded":1}', '{"refunded":2}']);
});

describe("a model's mistake", () => {
  const broken = { name: "broken", run: () => Promise.reject(new Error("no stock")) };
  const secret = { name: "secret", run: () => "leaked" };
  const scoped = { name: "scoped", scopes: ["money"], run: () => "paid" };
  const keys = { tools: ["look", "broken", "scoped", { name: "refund", when: "args.amount < 5" }] };
  const options = { tools: [look, refund, broken, secret, scoped] };

  test.each([
    [["lok", {}], /no tool \\"lok\\". Did you mean \\"look/],
    [["secret", {}], /no tool \\"secret/],
    [["look", '{"id": '], /not JSON/],
    [["look", "[1]"], /must be a JSON object/],
    [["look", { id: true }], /do not fit look: id/],
    [["refund", { amount: 9 }], /only when: args.amount < 5/],
    [["scoped", {}], /needs the scopes money/],
    [["broken", {}], /no stock/],
  ])("%j goes back to it as a result", async (call, message) => {
    const run = await start(keys, [calling(call), "sorry"], options);
    expect(toolResults(run.trace.modelCalls[1])[0]).toMatch(message);
    expect([run.result, run.trace.toolCalls.filter(({ tool }) => tool !== "broken")]).toEqual(["sorry", []]);
  });

  test("and so does a person's refusal", async () => {
    const run = await start(keys, [calling(["refund", { amount: 1 }]), "sorry"], options);
    await answerTask(run, run.task(), "reject", { comment: "ask for a photo" });
    expect(toolResults(run.trace.modelCalls[1])[0]).toContain("ask for a photo");
    expect(run.trace.toolCalls).toEqual([]);
  });

  test.each([
    [{ maxToolErrors: 2 }, ["broken", {}], "MAX_TOOL_ERRORS", 3],
    [{ maxTurns: 4 }, ["look", { id: "a" }], "MAX_TURNS", 4],
    [{}, ["look", { id: "a" }], "MAX_TURNS", 25],
  ])("is bounded by %j, and a retry goes on with the same conversation", async (bound, call, code, turns) => {
    const run = await start({ ...keys, ...bound }, [...Array(turns).fill(calling(call)), "at last"], options);
    expect([run.task().details.code, run.trace.modelCalls.length]).toEqual([code, turns]);
    await run.decide("agent", "retry", "ops");
    expect([run.result, toolResults(run.trace.modelCalls.at(-1)).length]).toEqual(["at last", turns]);
  });

  test("runs no call of a reply that was cut off", async () => {
    const cut = { $reply: { ...calling(["look", { id: "a" }]).$reply, finishReason: "length" } };
    const run = await start(keys, [cut, "short"], options);
    expect([run.result, run.trace.toolCalls]).toEqual(["short", []]);
  });
});

test("a bound argument is hidden from the model, and cannot be changed by it", async () => {
  const tool = { name: "orders", input: z.object({ customer: z.string(), year: z.number() }), run: () => [] };
  const keys = { reads: [], tools: [{ name: "orders", bind: { customer: "{{ input.who }}" } }] };
  const run = await start(keys, [calling(["orders", { customer: "other", year: 1 }]), "done"], {
    tools: [tool],
    input: { who: "c-17" },
  });
  expect(run.trace.modelCalls[0].tools[0].parameters).toEqual({
    type: "object",
    properties: { year: { type: "number" } },
    required: ["year"],
  });
  expect(run.trace.toolCalls[0].args).toEqual({ customer: "c-17", year: 1 });
  expect(JSON.stringify(run.trace.modelCalls)).not.toContain("c-17");
});

test("a pack stands for its tools", async () => {
  const keys = { tools: [{ name: "look", confirm: true }, "shop"] };
  const run = await start(keys, [calling(["look", { id: "a" }])], { packs: { shop: ["look", "refund"] } });
  expect(run.trace.modelCalls[0].tools.map(({ name }) => name)).toEqual(["look", "refund"]);
  expect(run.task()).toMatchObject({ kind: "tool", details: { tool: "look" } });
});

describe("a model's write", () => {
  const pay = (more) => ({ name: "pay", run: ({ n }) => n, ...more });
  const paying = [calling(["pay", { n: 1 }], ["pay", { n: 2 }]), calling(["refund", { amount: 1 }]), "done"];
  const back = (run) => run.send("routeBack", { to: "first", actor: "ops" });

  test("whose outcome is unknown goes to a person, not to the model", async () => {
    const run = await start({ tools: ["pay"] }, [calling(["pay", { n: 1 }]), "done"], { tools: [pay({ run: dies })] });
    expect([run.task().details, run.trace.modelCalls.length]).toEqual([
      expect.objectContaining({ code: "OUTCOME_UNKNOWN", args: { n: 1 } }),
      1,
    ]);
    await run.decide("agent", "retry", "ops");
    await run.decide("agent", "skip", "ops", { data: "it was paid" });
    expect([toolResults(run.trace.modelCalls[1]), run.trace.toolCalls.length]).toEqual([["it was paid"], 2]);
  });

  test("bars a send-back unless it can be compensated", async () => {
    expect(await back(await start({ tools: ["pay", "refund"] }, paying, { tools: [pay(), refund] }))).toEqual(
      refused("IRREVERSIBLE"),
    );
    const run = await start({ tools: ["pay", "refund"] }, paying, { tools: [pay({ compensate() {} }), refund] });
    expect(await back(run)).toEqual(OK);
    expect([run.trace.compensations.map(({ result }) => result), run.task().node]).toEqual([[2, 1], "first"]);
  });

  test("that is running is awaited by a send-back, and the call beside it that waits is withdrawn", async () => {
    const options = { tools: [pay({ compensate() {} }), refund], hold: ({ type }) => type === "tool" };
    const run = await start(
      { tools: ["pay", "refund"] },
      [calling(["pay", { n: 1 }], ["refund", { amount: 1 }])],
      options,
    );
    const confirmation = run.task();
    expect(run.status().status).toBe("running");
    await back(run);
    expect(await answerTask(run, confirmation, "approve")).toEqual(refused("TASK_CLOSED"));
    await run.release();
    expect([run.trace.compensations.length, run.trace.modelCalls.length, run.task().node]).toEqual([1, 1, "first"]);
  });
});

describe("a long conversation", () => {
  test("turns old results into references, which recall reads and searches", async () => {
    const page = { name: "page", risk: "read", run: ({ n }) => `${"lorem ipsum ".repeat(300)} code ${n * 111} end` };
    const turns = [
      ...Array.from({ length: 6 }, (_, n) => calling(["page", { n: n + 1 }])),
      calling(["recall", { search: "code 111" }]),
      calling(["recall", { ref: "vars.long", offset: 19_996 }]),
      "done",
    ];
    const options = {
      tools: [page],
      top: { context: { maxTokens: 3000 }, vars: { long: { initial: `${"many words ".repeat(1818)}..TAIL` } } },
    };
    const run = await start({ tools: ["page"] }, turns, options);
    const [seventh, eighth, ninth] = run.trace.modelCalls.slice(6);
    expect(toolResults(seventh).at(0)).toMatch(/^lorem.{0,60}\[Shortened.*"result:1"/);
    expect(toolResults(seventh).at(-1)).toMatch(/code 666 end$/);
    expect(seventh.tools.map(({ name }) => name)).toContain("recall");
    expect(JSON.parse(toolResults(eighth).at(-1))).toMatchObject([
      { ref: "result:1", text: expect.stringContaining("code 111") },
    ]);
    expect(toolResults(ninth).at(-1)).toMatch(/TAIL$/);
    expect(Math.max(...eventsOf(run, "context.selected").map(({ data }) => data.total))).toBeLessThanOrEqual(3000);
  });

  test("recall reaches nothing outside the node's view", async () => {
    const turns = [calling(["recall", { ref: "input.pin" }], ["recall", { search: "4711" }]), "done"];
    const run = await start({ tools: ["look"], reads: [] }, turns, { input: { pin: "4711" } });
    expect(toolResults(run.trace.modelCalls[1])).toEqual([expect.stringContaining('no \\"input.pin'), "[]"]);
  });

  test("keeps each call with its results at every budget", () => {
    const call = (number) => ({ id: `c${number}`, name: "t", arguments: "{}", number });
    const turns = [[1], [2, 3, 4], [5], [6, 7]].map((numbers) =>
      turnOf({ text: "", reasoning: "because" }, numbers.map(call)),
    );
    const results = new Map(
      [1, 2, 3, 4, 5, 6, 7].map((number) => [number, textResult(number, "word ".repeat(60 * number))]),
    );
    const kept = new Set();
    for (let budget = 0; budget < 2200; budget += 3) {
      const { messages, tokens } = fitTranscript(
        { turns, results, loaded: [] },
        { tokens: budget, mostTokens: budget },
      );
      const expected = messages.flatMap(({ role, toolCalls }) =>
        role === "assistant" ? ["because", ...toolCalls.map(({ id }) => id)] : [],
      );
      expect(messages.map(({ reasoning, toolCallId }) => reasoning ?? toolCallId)).toEqual(expected);
      expect(tokens).toBeLessThanOrEqual(Math.max(budget, 120));
      kept.add(messages.length);
    }
    expect([...kept]).toEqual([3, 5, 11]);
  });
});

describe("of 200 tools", () => {
  const tools = Array.from({ length: 200 }, (_, n) => ({
    name: n === 150 ? "cancelInvoice" : `report${n}`,
    description: n === 150 ? "作废发票。Voids an invoice." : `Gives report number ${n}. It covers one period.`,
    risk: "read",
    input: z.object({ from: z.string().describe("The first day"), to: z.string().describe("The last day") }).partial(),
    run: () => "ok",
  }));
  const options = { tools, packs: { all: tools.map(({ name }) => name) } };
  const sizeOf = ({ messages, tools: specs }) => countTokens(JSON.stringify([messages, specs]));

  test("the prompt is at least 5 times smaller than with all definitions", async () => {
    const [tiered] = (await start({ tools: ["all"] }, ["done"], options)).trace.modelCalls;
    const [whole] = (await start({ tools: [{ name: "all", load: "always" }] }, ["done"], options)).trace.modelCalls;
    expect(whole.tools.length).toBeGreaterThanOrEqual(200);
    expect(sizeOf(whole) / sizeOf(tiered)).toBeGreaterThanOrEqual(5);
  });

  test.each(["void invoices", "发票"])("a search for %s finds one, which can be loaded and called", async (query) => {
    const turns = [
      calling(["searchTools", { query }]),
      calling(["loadTools", { names: ["cancelInvoice"] }]),
      calling(["cancelInvoice", {}]),
      "done",
    ];
    const run = await start({ tools: ["all", { name: "report7", load: "always" }] }, turns, options);
    const offered = run.trace.modelCalls.map((call) => call.tools.map(({ name }) => name).slice(2));
    expect(toolResults(run.trace.modelCalls[1])).toEqual(["cancelInvoice: 作废发票。"]);
    expect([offered[0], offered[2], run.trace.toolCalls.length]).toEqual([
      ["report7"],
      ["report7", "cancelInvoice"],
      1,
    ]);
  });
});

test("an instance whose model called tools is recorded as a scenario that passes", async () => {
  const run = await start({ tools: ["look", "refund"] }, [
    calling(["look", { id: "a" }], ["refund", { amount: 2 }]),
    "done",
  ]);
  await answerTask(run, run.task(), "approve");
  const { scenarios } = parseSuite("s.json", JSON.stringify(suiteFrom("id", run.events, run.status())), [
    run.definition,
  ]);
  const { failures, usage } = await playSimulated(run.definition, scenarios[0], { people, tools: [look, refund] });
  expect([failures, usage.calls, scenarios[0].results]).toEqual([
    [],
    2,
    { look: ["found a"], refund: [{ refunded: 2 }] },
  ]);
});

test("tools whose names providers refuse are offered under others, and called by those", async () => {
  const names = ["crm.find", "crm_find", "查询", "订单"];
  const options = { tools: names.map((name) => ({ name })) };
  const [first] = (await start({ tools: names }, ["done"], options)).trace.modelCalls;
  for (const { name } of first.tools) expect(name).toMatch(/^[\w-]{1,64}$/);
  const run = await start({ tools: names }, [calling(...first.tools.map(({ name }) => [name, {}])), "done"], options);
  expect(eventsOf(run, "tool.completed").map(({ data }) => data.tool)).toEqual(names);
});

test("a tool that several entries name is bound by each", async () => {
  const money = { name: "money", confirm: true, when: "args.amount < 5", bind: { who: "me" } };
  const keys = { tools: ["shop", money, { name: "pay", when: "args.amount > 1", load: "always" }] };
  const turn = calling(["pay", { amount: 100 }], ["pay", { amount: 1 }], ["pay", { amount: 3, who: "x" }]);
  const run = await start(keys, [turn], { tools: [{ name: "pay" }], packs: { shop: ["pay"], money: ["pay"] } });
  expect([run.task().details.args, run.trace.toolCalls]).toEqual([{ amount: 3, who: "me" }, []]);
});

test("a model is not left to repeat an idempotent write that timed out", async () => {
  const run = await start({ tools: ["pay"] }, [calling(["pay", {}])], {
    tools: [{ name: "pay", idempotent: true, run: dies }],
  });
  expect([run.task().details.code, run.trace.modelCalls.length]).toEqual(["OUTCOME_UNKNOWN", 1]);
});

test("failing one call's incident ends the instance, once the call beside it has finished", async () => {
  const options = { tools: [{ name: "a", run: dies }, { name: "b" }], hold: ({ request }) => request.tool === "b" };
  const run = await start({ tools: ["a", "b"] }, [calling(["a", {}], ["b", {}])], options);
  await run.decide("agent", "fail", "ops");
  expect(run.status()).toMatchObject({ status: "running", tasks: [] });
  await run.release();
  expect([run.status().status, run.trace.toolCalls.length]).toEqual(["failed", 2]);
});

test("a pause holds back the next call and the next turn", async () => {
  const run = await start({ tools: ["look"] }, [calling(["look", { id: "a" }]), "done"], { hold: ["agent"] });
  for (const made of [
    [1, 0],
    [1, 1],
  ]) {
    await run.send("pause", { actor: "ops" });
    await run.release();
    expect([run.pending, run.trace.modelCalls.length, run.trace.toolCalls.length]).toEqual([[], ...made]);
    await run.send("resume", { actor: "ops" });
  }
  await run.release();
  expect(run.result).toBe("done");
});

test("arguments that make a tool's schema throw are the model's mistake", async () => {
  const fetch = {
    name: "fetch",
    input: z.object({ url: z.string().refine((url) => new URL(url).protocol === "https:") }),
  };
  const run = await start({ tools: ["fetch"] }, [calling(["fetch", { url: "nope" }]), "done"], { tools: [fetch] });
  expect(toolResults(run.trace.modelCalls[1])[0]).toMatch(/do not fit fetch.*Invalid URL/);
});
