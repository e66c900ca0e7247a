import { describe, expect, test } from "vitest";
import { simulate } from "../../client/testing/index.ts";
import { PATTERNS } from "../../workflows/patterns/patterns.ts";
import { calling, OK, people, taskOf, toolResults } from "../core/cast.ts";

const input = { goal: "the goal" };
const tools = ["search", "write", "lint"].map((name) => ({ name, risk: "read", run: () => `${name} ran` }));
const calls = (run, node) => run.trace.modelCalls.filter((call) => call.node === node);
const offered = (call) => call.tools.map(({ name }) => name).filter((name) => name !== "recall");

describe("plan-execute-verify", () => {
  const [PASS, FAIL] = [true, false].map((passed) => ({ feedback: passed ? "" : "the sum is wrong", passed }));
  const nodes = { plan: { tools: ["search"] }, execute: { tools: ["write"] }, verify: { tools: ["lint"] } };
  const start = (answers, options = {}) =>
    simulate(
      { name: "mine", extends: "plan-execute-verify", nodes },
      {
        input,
        tools,
        people,
        actor: "ann",
        answers: { plan: [{ steps: ["add"] }], execute: ["3"], ...answers },
        ...options,
      },
    );

  test("each state has its own tools, and a failed verification plans again", async () => {
    const plan = [{ steps: ["read", "add"] }, { steps: ["add again"] }];
    const run = await start({ plan, execute: ["1 and 2", "4", "3"], verify: [FAIL, PASS] });
    expect(run.trace.modelCalls.map((call) => `${call.node}:${offered(call)}`).join(" ")).toBe(
      "plan:search execute:write execute:write verify:lint plan:search execute:write verify:lint",
    );
    expect(calls(run, "execute")[1].prompt).toMatch(/1 and 2.*came of it: add$/s);
    expect(calls(run, "plan")[1].prompt).toContain('vars.feedback: "the sum is wrong"');
    expect(run.result).toMatchObject({ answer: "3", verified: true });
    expect(run.result.steps.map(({ step }) => step)).toEqual(["read", "add", "add again"]);
  });

  test("every role sees all the steps that are done, however long their reports", async () => {
    const plan = [{ steps: ["read", "add"] }, { steps: ["add again"] }];
    const execute = [`the first report ${"word ".repeat(13_000)}`, "4", "3"];
    const run = await start({ plan, execute, verify: [FAIL, PASS] });
    const later = run.trace.modelCalls.slice(2);
    expect(later.map(({ node, prompt }) => [node, prompt.includes("the first report")])).toEqual(
      ["execute", "verify", "plan", "execute", "verify"].map((node) => [node, true]),
    );
  });

  test("after three retries of a failing tool a person is asked, and the step goes on from there", async () => {
    const write = { name: "write", run: () => Promise.reject(new Error("the disk is full")) };
    const execute = [...Array(4).fill(calling(["write", {}])), "written"];
    const run = await start({ execute, verify: [PASS] }, { tools: [tools[0], write, tools[2]] });
    expect(run.trace.toolCalls).toHaveLength(4);
    expect(run.task("execute").details.message).toContain("the disk is full");
    expect(await run.decide("execute", "retry", "ops")).toEqual(OK);
    expect(toolResults(calls(run, "execute").at(-1))).toHaveLength(4);
    expect(run.result.answer).toBe("written");
  });

  test.each([
    ["accept", "completed_with_warnings"],
    ["stop", "failed"],
  ])("after three failed verifications a person may plan again, or %s", async (decision, status) => {
    const run = await start({ verify: [FAIL] });
    expect(calls(run, "verify")).toHaveLength(3);
    await run.decide("help", "replan", "ann", { comment: "count the tax" });
    expect(calls(run, "plan")[3].prompt).toContain("the sum is wrong\\ncount the tax");
    await run.decide("help", decision, "ann");
    expect(run.status().status).toBe(status);
  });
});

describe("supervisor", () => {
  test("makes up its specialists when it is given none", async () => {
    const supervise = [calling(["specialist", { goal: "check the lease", role: "a lawyer" }]), "sign it"];
    const run = await simulate(PATTERNS.supervisor, { input, answers: { supervise, work: ["it is sound"] } });
    expect(calls(run, "work")[0].prompt).toContain("Do this as a lawyer: check the lease");
    expect(run.result).toEqual({ answer: "sign it" });
  });

  test("specialists work at once, each with its own tools and context, and only their reports come back", async () => {
    const specialist = (name, tool) => ({ name, extends: "specialist", nodes: { work: { tools: [tool] } } });
    const run = await simulate(
      { name: "editor", extends: "supervisor", nodes: { supervise: { tools: ["finder", "writer"] } } },
      {
        input,
        tools,
        processes: [specialist("finder", "search"), specialist("writer", "write")],
        hold: ["work"],
        answers: {
          supervise: [calling(["finder", { goal: "find" }], ["writer", { goal: "draft" }]), "all done"],
          "finder/work": [calling(["search", {}]), "found"],
          "writer/work": ["drafted"],
        },
      },
    );
    expect(run.descendants.map((one) => one.status().status)).toEqual(["running", "running"]);
    run.holds = () => false;
    await run.settle();
    expect(calls(run, "work").map((call) => `${call.process}:${offered(call)}`)).toEqual(
      expect.arrayContaining(["finder:search", "writer:write"]),
    );
    expect(JSON.stringify(calls(run, "work"))).not.toContain(input.goal);
    const last = calls(run, "supervise").at(-1);
    expect(toolResults(last).join()).toMatch(/found.*drafted/);
    expect(JSON.stringify(last)).not.toContain("search ran");
    expect(run.result).toEqual({ answer: "all done" });
  });
});

describe("hand-off", () => {
  const agents = ["triage", "billing"].map((name) => ({ name, purpose: `does ${name}` }));
  const to = (handTo, message = "yours") => ({ handTo, message });
  const start = (agent) =>
    simulate(PATTERNS["hand-off"], { input: { ...input, agents }, people, actor: "ann", answers: { agent } });

  test("the agent that is handed the request answers it, with its own tools and the note", async () => {
    const source = `
      name: desk
      extends: hand-off
      vars: { agents: { initial: ${JSON.stringify(agents)} } }
      nodes:
        route: { next: [{ when: vars.holder == "billing", to: billing }, agent] }
        billing: { extends: agent, tools: [write] }`;
    const answers = { agent: [to("billing", "charged twice")], billing: [to(null, "refunded")] };
    const run = await simulate(source, { input: { ...input, agents: [agents[1]] }, tools, answers });
    expect(run.trace.modelCalls.map(offered)).toEqual([[], ["write"]]);
    expect(calls(run, "billing")[0].prompt).toMatch(/charged twice.*You are billing/s);
    const notes = [{ from: "triage", to: "billing", note: "charged twice" }];
    expect(run.result).toEqual({ answer: "refunded", by: "billing", notes });
  });

  test("a hand-off to nobody or to oneself goes back to the model", async () => {
    const run = await start([to("sales"), to("triage"), to(null, "hello")]);
    expect(run.result).toEqual({ answer: "hello", by: "triage", notes: [] });
  });

  test.each([
    ["answer", { answer: "I did it" }, { status: "completed" }],
    ["stop", undefined, { error: { code: "STOPPED" } }],
  ])("a request that goes round in circles reaches a person, who may %s it", async (decision, data, status) => {
    const run = await start(Array.from({ length: 9 }, (_, at) => to(at % 2 ? "triage" : "billing")));
    expect(run.trace.modelCalls).toHaveLength(6);
    expect(await run.decide("help", decision, "ann", { data })).toEqual(OK);
    expect(run.status()).toMatchObject(status);
    expect(run.result?.answer).toBe(data?.answer);
  });

  test("with no agents it says where to name them", async () => {
    const run = await simulate(PATTERNS["hand-off"], { input });
    expect(run.status().error.message).toContain("input.agents");
  });
});

describe("panel", () => {
  const votes = (...numbers) => numbers.map((number) => ({ reason: "best", number }));
  const answer = ["red!", "green!", "blue!"];

  test("members answer and vote without seeing each other, and the votes are counted in code", async () => {
    const run = await simulate(PATTERNS.panel, { input, answers: { answer, vote: votes(2, 9, 3, 2) } });
    for (const { prompt } of calls(run, "answer")) expect(prompt).not.toContain("!");
    for (const call of calls(run, "vote")) expect(taskOf(call)).toMatch(/red!.*green!.*blue!/);
    expect(calls(run, "vote")[2].prompt).not.toMatch(/analyst|"best"/);
    expect(run.result).toMatchObject({
      answer: "green!",
      tied: false,
      tally: [{ votes: 0 }, { votes: 2 }, { votes: 1 }],
    });
  });

  test("a chair breaks a tie, among the leaders only", async () => {
    const members = ["a", "b", "c", "d"];
    const answers = { answer, vote: votes(1, 3, 1, 3), chair: votes(2, 3) };
    const run = await simulate(PATTERNS.panel, { input: { ...input, members }, answers });
    expect(calls(run, "chair")[0].prompt).not.toContain("green!");
    expect(run.result).toMatchObject({ answer: "blue!", tied: true });
  });

  test("a member whom an admin skips is left out", async () => {
    const model = ({ prompt }) => (prompt.includes("sceptic") ? Promise.reject(new Error("down")) : "fine");
    const run = await simulate(PATTERNS.panel, { input, people, model, answers: { vote: votes(3) } });
    await run.decide("answer", "skip", "ops");
    expect(run.result.tally).toMatchObject([{ number: 1 }, { number: 3, votes: 3 }]);
  });
});
