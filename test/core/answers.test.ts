import { describe, expect, test } from "vitest";
import { simulate } from "../../client/testing/index.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { problemsAgainst } from "../../workflows/definition/json-schema.ts";
import { eventsOf, OK, people, refused } from "./cast.ts";

function start(keys, options, top = {}) {
  const nodes = {
    ask: { type: "agent", prompt: "Go", next: "done", ...keys },
    done: { type: "end", result: "{{ nodes.ask }}" },
  };
  return simulate({ name: "p", nodes, ...top }, { people, ...options });
}

const sure = (content, probability) => ({ $reply: { content, logprobs: [Math.log(probability)] } });

describe("an answer", () => {
  const keys = {
    output: { type: "object", required: ["n"] },
    check: ["output.n > 0", { that: "output.n <= input.most", message: "Stay within the limit." }],
    minConfidence: 0.8,
  };
  const input = { most: 5 };

  test.each([
    [{ $reply: { content: { n: 1 }, finishReason: "content_filter" } }, /did not end normally/],
    [sure({}, 0.1), /n is required/],
    [sure({ n: 0 }, 0.1), /This must hold: output.n > 0/],
    [sure({ n: 9 }, 0.1), /Stay within the limit/],
    [sure({ n: "one" }, 0.1), /no such overload/],
    [sure({ n: 1 }, 0.5), /confidence is 0.50/],
  ])("%j goes back with the first stage that it fails", async (first, cause) => {
    const run = await start(keys, { input, answers: { ask: [first, sure({ n: 2 }, 0.9)] } });
    expect(run.trace.modelCalls[1].prompt).toMatch(cause);
    expect(run.result).toEqual({ n: 2 });
  });

  test("without logprobs passes, and the event says that it was not checked", async () => {
    const run = await start(keys, { input, answers: { ask: [{ n: 1 }] } });
    expect([run.result, eventsOf(run, "model.answered")[0].data.confidence]).toEqual([
      { n: 1 },
      expect.stringMatching(/no logprobs/),
    ]);
  });

  test("that fails three times gives way to the fallback, with a warning", async () => {
    const run = await start({ ...keys, fallback: { n: "{{ input.most }}" } }, { input, answers: { ask: [{ n: 9 }] } });
    expect(run.status()).toMatchObject({
      status: "completed_with_warnings",
      usage: { calls: 3 },
      warnings: [{ code: "INVALID_OUTPUT", node: "ask" }],
    });
    expect(run.result).toEqual({ n: 5 });
  });

  test("has no fallback for a model that cannot be reached, and a fixed one must fit the schema", async () => {
    expect(
      (await start({ fallback: "x" }, { model: () => Promise.reject(new Error("down")) })).task().details.code,
    ).toBe("MODEL_FAILED");
    await expect(start({ ...keys, fallback: {} }, {})).rejects.toThrow(/fallback does not fit output: n is required/);
  });
});

describe("a prompt's report", () => {
  test("counts Chinese by real tokens, and names what is missing", async () => {
    const input = { 说明: "采购申请需要财务部门审批。".repeat(100), none: null };
    const [{ data }] = eventsOf(
      await start({ prompt: "Go {{ input.none }}" }, { input, answers: { ask: ["ok"] } }),
      "context.selected",
    );
    // A quarter of the characters, the usual guess for English, would be 325.
    expect(data.tokens.PROCESS).toBeGreaterThan(600);
    expect(data.tokens.PROCESS).toBeLessThan(1300);
    expect(data).toMatchObject({ budget: 12_000, missing: ["input.none"], leftOut: [] });
  });

  test("shows that no layer crowds another out", async () => {
    const nodes = {
      first: { type: "tool", tool: "t", next: "ask" },
      ask: { type: "agent", prompt: "Go", next: "done" },
      done: { type: "end" },
    };
    const options = {
      input: { small: "word ".repeat(250) },
      answers: { ask: ["ok"] },
      tools: [{ name: "t", run: () => "text ".repeat(700) }],
    };
    const [{ data }] = eventsOf(
      await simulate({ name: "p", context: { maxTokens: 1000 }, nodes }, options),
      "context.selected",
    );
    expect(Object.keys(data.tokens).sort()).toEqual(["HISTORY", "PROCESS", "SYSTEM", "WORKING", "prompt"]);
    expect(data.leftOut).toEqual([]);
  });
});

describe("a prompt that is too long for the model", () => {
  const input = { a: "word ".repeat(1500), b: "text ".repeat(1500) };
  const model = ({ prompt }) => {
    if (prompt.length > 9000)
      throw Object.assign(new StepwellError("CONTEXT_OVERFLOW", "too long"), { nonRetryable: true });
    return "ok";
  };

  test("is trimmed and sent again", async () => {
    const run = await start({}, { input, model });
    expect([run.result, run.trace.modelCalls.length, eventsOf(run, "context.selected")[0].data.leftOut]).toEqual([
      "ok",
      2,
      ["PROCESS.input.b"],
    ]);
  });

  test("is an incident when only what it cites is left", async () => {
    const prompt = "{{ input.a }} {{ input.b }}";
    const refusing = await start({ prompt }, { input, model });
    const known = await start({ prompt }, { input, model, models: { default: { contextTokens: 2000 } } });
    expect([refusing, known].map((run) => [run.task().details.code, run.trace.modelCalls.length])).toEqual([
      ["TOO_LARGE", 1],
      ["TOO_LARGE", 0],
    ]);
  });
});

describe("a spent budget", () => {
  const branches = { a: "a", b: "b", c: "c", d: "d" };
  const agents = Object.fromEntries(
    Object.keys(branches).map((id) => [id, { type: "agent", prompt: id, onError: "fail", next: "j" }]),
  );
  const process = {
    name: "p",
    budget: { calls: 1 },
    nodes: { s: { type: "split", branches, join: "j" }, ...agents, j: { type: "join", next: "z" }, z: { type: "end" } },
  };
  const options = { people, model: () => "ok", roundTrips: true };
  const decide = (run, decision, data, actor = "ops") =>
    run.send("decide", { task: run.task().id, decision, data, actor });

  test("is one task however many steps it stops, and a raise lets all go on", async () => {
    const run = await simulate(process, options);
    expect([run.status().status, run.task().kind, run.task().decisions]).toEqual([
      "interrupted",
      "budget",
      ["raise", "fail"],
    ]);
    expect(await decide(run, "raise", { calls: 9 }, "ann")).toEqual(refused("FORBIDDEN"));
    expect(await decide(run, "raise", { cals: 9 })).toEqual(refused("INVALID_INPUT"));
    expect(await decide(run, "raise", { calls: 2 })).toEqual(OK);
    expect(run.trace.modelCalls).toHaveLength(2);
    await decide(run, "raise", { calls: 4 });
    expect(run.status()).toMatchObject({ status: "completed", usage: { calls: 4 } });
  });

  test("can fail the instance", async () => {
    const run = await simulate(process, options);
    await decide(run, "fail");
    expect(run.status()).toMatchObject({ status: "failed", error: { code: "BUDGET_EXCEEDED" }, tasks: [] });
  });

  test("has a default", async () => {
    const run = await simulate({ ...process, budget: undefined }, { ...options, limits: { modelCalls: 3 } });
    expect([run.task().kind, run.trace.modelCalls.length]).toEqual(["budget", 3]);
  });
});

test("a property that is named $schema is checked like any other", () => {
  const schema = { $schema: "http://json-schema.org/draft-07/schema#", properties: { $schema: { type: "string" } } };
  expect(problemsAgainst(schema, { $schema: "a" })).toEqual([]);
  expect(problemsAgainst(schema, { $schema: 1 })).toHaveLength(1);
});
