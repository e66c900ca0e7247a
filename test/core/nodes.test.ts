import { describe, expect, test } from "vitest";
import { simulate } from "../../client/testing/index.ts";
import { dies, eventsOf, OK, people, refused } from "./cast.ts";

const fails = () => {
  throw new Error("no stock");
};

describe("routing", () => {
  const counting = (most) => `
name: p
vars: { n: { initial: 0 } }
nodes:
  count: { type: choice, ${most}, set: { n: "{{ vars.n + 1 }}" }, next: [{ when: vars.n < 5, to: count }, done] }
  done: { type: end, result: ["{{ vars.n }}", "{{ visits.count }}"] }`;

  test("a loop sees what set wrote, and needs no effect", async () => {
    const run = await simulate(counting("maxVisits: 5"));
    expect(run.result).toEqual([5, 5]);
    expect(run.state.counters.effect).toBe(0);
  });

  test("maxVisits stops a loop at an incident, and retry allows as many again", async () => {
    const run = await simulate(counting("maxVisits: 2"), { people });
    expect(run.task()).toMatchObject({
      kind: "incident",
      decisions: ["retry", "fail"],
      details: { code: "MAX_VISITS" },
    });
    await run.decide("count", "retry", "ops");
    expect(run.context().PROCESS.vars.n).toBe(4);
    await run.decide("count", "retry", "ops");
    expect(run.result).toEqual([5, 5]);
  });

  test("an error route is no way around maxVisits", async () => {
    const run = await simulate(counting("maxVisits: 2, onError: count"));
    expect(run.task().details.code).toBe("MAX_VISITS");
  });

  test("an end can warn or fail", async () => {
    const warned = await simulate('name: p\nnodes: { a: { type: end, result: 1, warning: "only {{ 1 }}" } }');
    expect(warned.status()).toMatchObject({
      status: "completed_with_warnings",
      warnings: [{ message: "only 1", node: "a" }],
    });
    const failed = await simulate("name: p\nnodes: { a: { type: end, error: NO_BUDGET } }");
    expect(failed.status()).toMatchObject({ status: "failed", error: { code: "NO_BUDGET" } });
  });

  test("an input that does not fit fails the instance before any node", async () => {
    const run = await simulate("name: p\ninput: { type: object, required: [a] }\nnodes: { z: { type: end } }", {
      input: {},
    });
    expect(run.status().error).toEqual({
      code: "INVALID_INPUT",
      message: 'The input does not fit "p": input.a is required',
    });
    expect(run.events.map(({ type }) => type)).toEqual(["instance.started", "instance.failed"]);
  });
});

describe("an agent", () => {
  const process = `
name: p
nodes:
  ask: { type: agent, prompt: Go, output: { type: object, required: [n], properties: { n: { type: number } } }, next: done }
  done: { type: end, result: "{{ nodes.ask }}" }`;

  test("gets its mistake back, and may fence its JSON", async () => {
    const run = await simulate(process, { answers: { ask: ["sure!", { n: "one" }, '```json\n{"n":1}\n```'] } });
    expect(run.result).toEqual({ n: 1 });
    expect(run.trace.modelCalls[1].messages.slice(-2)).toEqual([
      { role: "assistant", content: "sure!" },
      { role: "user", content: expect.stringMatching(/^The answer is not JSON/) },
    ]);
    expect(run.trace.modelCalls[2].prompt).toContain("n must be number");
    expect(run.status().usage.calls).toBe(3);
  });

  test("stands at an incident after three bad answers, and a skip must fit its schema", async () => {
    const run = await simulate(process, { people, answers: { ask: [{}] } });
    expect(run.trace.modelCalls).toHaveLength(3);
    expect(run.task().details.code).toBe("INVALID_OUTPUT");
    expect(await run.decide("ask", "skip", "ops", { data: { n: "x" } })).toEqual(refused("INVALID_INPUT"));
    expect(await run.decide("ask", "skip", "ops", { data: { n: 2 } })).toEqual(OK);
    expect(run.result).toEqual({ n: 2 });
  });
});

describe("a tool", () => {
  const process = (keys = "") => `
name: p
nodes:
  call: { type: tool, tool: t, args: { n: "{{ 1 + 1 }}", at: "{{ now }}" }, set: { got: "{{ output }}" }, next: done, ${keys} }
  ${keys.includes("sorry") ? 'sorry: { type: end, result: ["{{ error }}", "{{ vars.got }}"] }' : ""}
  done: { type: end, result: "{{ vars.got }}" }`;

  test.each([
    [{}, "", 1],
    [{ risk: "external" }, "retry: { attempts: 3 }", 1],
    [{ risk: "read" }, "", 4],
    [{ idempotent: true }, "retry: { attempts: 2 }", 2],
  ])("%j with %j is tried %i times", async (policy, keys, calls) => {
    const run = await simulate(process(keys), { tools: [{ name: "t", ...policy, run: fails }] });
    expect(run.trace.toolCalls).toHaveLength(calls);
    expect(run.task()).toMatchObject({
      kind: "incident",
      assignees: ["role:admin"],
      details: { code: "TOOL_FAILED", message: "no stock" },
    });
    expect(run.status().status).toBe("interrupted");
  });

  test.each([
    ["nodes.call.ref", refused("INVALID_INPUT"), "interrupted"],
    ["has(nodes.call.ref)", OK, "completed"],
    ["nodes.call == null ? 0 : nodes.call.ref", OK, "completed"],
    ["1", OK, "completed"],
  ])("is skipped without a value only if `%s` can do without one", async (read, answer, status) => {
    const nodes = { call: { type: "tool", tool: "t", next: "done" }, done: { type: "end", result: `{{ ${read} }}` } };
    const run = await simulate({ name: "p", nodes }, { people, tools: [{ name: "t", run: fails }] });
    expect(await run.decide("call", "skip", "ops")).toEqual(answer);
    expect(run.status().status).toBe(status);
  });

  test("is retried by an admin with the same arguments, skipped with an output, or failed", async () => {
    const tools = [{ name: "t", run: fails }];
    const run = await simulate(process(), { people, tools });
    expect(await run.decide("call", "retry", "ann")).toEqual(refused("FORBIDDEN"));
    await run.wait("1h");
    await run.decide("call", "retry", "ops");
    expect(run.trace.toolCalls[1]).toEqual(run.trace.toolCalls[0]);
    await run.decide("call", "skip", "ops", { data: "by hand" });
    expect(run.result).toBe("by hand");

    const other = await simulate(process(), { people, tools });
    await other.decide("call", "fail", "ops");
    expect(other.status()).toMatchObject({ status: "failed", error: { code: "TOOL_FAILED" } });
  });

  test("follows onError, where set has not run", async () => {
    const tools = [{ name: "t", run: fails }];
    expect((await simulate(process("onError: sorry"), { tools })).result).toEqual([
      { code: "TOOL_FAILED", message: "no stock", node: "call" },
      null,
    ]);
    expect((await simulate(process("onError: fail"), { tools })).status().status).toBe("failed");
  });

  test("whose outcome is unknown waits for a person, whatever onError says", async () => {
    const run = await simulate(process("onError: sorry"), { tools: [{ name: "t", run: dies }] });
    expect(run.task().details.code).toBe("OUTCOME_UNKNOWN");
    expect(run.trace.toolCalls).toHaveLength(1);
  });

  test("does not run again when only its route failed", async () => {
    const source =
      "name: p\nnodes: { call: { type: tool, tool: t, next: [{ when: output.a, to: z }, z] }, z: { type: end } }";
    const run = await simulate(source, { people, tools: [{ name: "t", run: () => ({}) }] });
    await run.decide("call", "retry", "ops");
    expect(run.task().details.code).toBe("EXPRESSION_FAILED");
    expect(run.trace.toolCalls).toHaveLength(1);
  });

  test("does not run with arguments that do not fit, or scopes that are not granted", async () => {
    const input = { type: "object", properties: { n: { type: "string" } } };
    for (const [policy, code] of [
      [{ input }, "INVALID_INPUT"],
      [{ scopes: ["pay"] }, "FORBIDDEN"],
    ]) {
      const run = await simulate(process(), { tools: [{ name: "t", ...policy }] });
      expect([run.task().details.code, run.trace.toolCalls]).toEqual([code, []]);
    }
  });

  test("that needs confirming runs with the arguments that were confirmed, or not at all", async () => {
    const options = { people, tools: [{ name: "t", confirm: true, assignees: ["ann"], run: () => 1 }] };
    const run = await simulate(process(), options);
    const { kind, details } = run.task();
    await run.wait("1d");
    expect([kind, run.trace.toolCalls]).toEqual(["tool", []]);
    await run.decide("call", "approve", "ann");
    expect(run.trace.toolCalls.map(({ args }) => args)).toEqual([details.args]);

    const other = await simulate(process("onError: sorry"), options);
    await other.decide("call", "reject", "ann");
    expect([other.result[0].code, other.trace.toolCalls]).toEqual(["TOOL_REJECTED", []]);
  });
});

describe("a wait", () => {
  test("lasts for a duration, or until a time", async () => {
    const run = await simulate(`
name: p
nodes:
  a: { type: wait, for: "{{ 1 + 2 }}d", next: b }
  b: { type: wait, until: '{{ instance.startedAt + duration("240h") }}', next: c }
  c: { type: wait, until: "2020-01-01", next: done }
  done: { type: end, result: "{{ now }}" }`);
    await run.wait("71h");
    expect(run.path).toEqual(["a"]);
    await run.wait("30d");
    expect(run.result).toBe("2030-01-11T00:00:00.000Z");
  });

  const paying = `
name: p
nodes:
  pause: { type: wait, for: 1h, next: paid }
  paid: { type: wait, message: payment, match: message.data.order == 7, timeout: 3d, onTimeout: late, set: { sum: "{{ output.sum }}" }, next: done }
  late: { type: end, result: late }
  done: { type: end, result: "{{ vars.sum }}" }`;

  test("takes the first message that matches, even one that came early", async () => {
    const run = await simulate(paying);
    for (const data of ["junk", { order: 6, sum: 1 }, { order: 7, sum: 2 }, { order: 7, sum: 3 }]) {
      expect(await run.send("message", { actor: "bank", data })).toEqual(OK);
    }
    await run.wait("1h");
    expect(run.result).toBe(2);
  });

  test("is not shut out by messages that do not match", async () => {
    const run = await simulate(paying, { limits: { earlyMessages: 2 } });
    await run.wait("1h");
    const answers = [];
    for (const order of [1, 2, 3, 7])
      answers.push(await run.send("message", { actor: "bank", data: { order, sum: 9 } }));
    expect(answers.map(({ code = "ok" }) => code)).toEqual(["ok", "ok", "BUSY", "ok"]);
    expect([run.result, eventsOf(run, "message.unmatched").map(({ data }) => data.data.order)]).toEqual([9, [1, 2]]);
  });

  test("times out by its route", async () => {
    const run = await simulate(paying);
    await run.wait("4d");
    expect(run.result).toBe("late");
    expect(eventsOf(run, "node.failed")).toEqual([]);
  });

  test("refuses a message that nothing waits for, and too many early ones", async () => {
    const run = await simulate(paying, { limits: { earlyMessages: 1 } });
    expect((await run.send("message", { actor: "bank", name: "paymnet" })).message).toMatch(/Did you mean "payment"/);
    expect(await run.send("message", { actor: "bank" })).toEqual(OK);
    const again = { actor: "bank", commandId: "c", data: { order: 7, sum: 5 } };
    expect(await run.send("message", again)).toEqual(refused("BUSY"));
    await run.wait("1h");
    expect(await run.send("message", again)).toEqual(OK);
    expect(run.result).toBe(5);
  });
});

test.each([
  ["an agent", {}, "nodes.ask", refused("INVALID_INPUT")],
  ["an agent", {}, "nodes.ask == null ? 'none' : nodes.ask", OK],
  ["an agent", {}, "1", OK],
  ["an agent with a schema", { output: { type: "object" } }, "nodes.ask.n", refused("INVALID_INPUT")],
  ["an agent with a schema", { output: { type: "object" } }, "has(nodes.ask.n)", OK],
  ["an item", { forEach: [1] }, "nodes.ask.join(', ')", refused("INVALID_INPUT")],
  ["an item", { forEach: [1] }, "nodes.ask.filter(one, one != null)", OK],
])("%s with %j is skipped without a value only if `%s` can do without one", async (_, keys, read, answer) => {
  const nodes = {
    ask: { type: "agent", prompt: "{{ input.missing }}", ...keys, next: "done" },
    done: { type: "end", result: `{{ ${read} }}` },
  };
  const run = await simulate({ name: "p", nodes }, { people });
  expect(await run.decide("ask", "skip", "ops")).toEqual(answer);
  expect(run.status().status).toBe(answer.ok ? "completed" : "interrupted");
});
