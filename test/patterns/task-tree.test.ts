import { describe, expect, test } from "vitest";
import { countTokens } from "../../activities/logic/prompt/tokenizer.ts";
import { simulate } from "../../client/testing/index.ts";
import { calling, eventsOf, OK, people, taskOf } from "../core/cast.ts";

const ACCEPT = { feedback: "", accept: true };
const task = (goal, split = false) => ({ title: goal, goal, split });
/** Each role's prompt ends a line with its goal, such as `g.1.2`. */
const goalOf = (call) => /: (g[.\w]*)$/m.exec(taskOf(call))[1];
const calls = (tree, node) => tree.trace.modelCalls.filter((call) => call.node === node);
const worked = (tree) => calls(tree, "work").map(goalOf);
const textOf = ({ messages }) => messages.map(({ content }) => content).join("\n");

/** Every goal gets `wide` tasks. A role that gives undefined leaves the answer to the standard one. */
function grow({ wide = 2, depth = 2, roles = {}, changes = {}, ...options } = {}) {
  const below = (goal) => Array.from({ length: wide }, (_, at) => `${goal}.${at + 1}`);
  const standard = {
    ideate: (goal) => ({ tasks: below(goal).map((one) => ({ title: one, goal: one })) }),
    plan: (goal) => ({ tasks: below(goal).map((one) => task(one, true)) }),
    work: (goal) => ({ answer: `did ${goal}!`, blocked: false }),
    integrate: (goal) => `merged ${goal}!`,
    review: () => ACCEPT,
  };
  const model = (call) => roles[call.node]?.(goalOf(call), call) ?? standard[call.node](goalOf(call));
  const source = { name: "mine", extends: "task-tree", ...changes };
  return simulate(source, { input: { goal: "g", depth }, actor: "ann", people, model, ...options });
}

const blocking = (isBlocked) => ({
  work: (goal, call) => (isBlocked(goal, call) ? { answer: `no key for ${goal}`, blocked: true } : undefined),
});

test("a goal becomes ideas, which are planned to the set depth and merged upwards", async () => {
  const tree = await grow({ depth: 3, roundTrips: true });
  expect(tree.result).toEqual({ answer: "merged g!", accepted: true, blocked: [] });
  expect(tree.status().status).toBe("completed");
  expect(calls(tree, "ideate").map(goalOf)).toEqual(["g"]);
  expect(tree.descendants.map(({ definition }) => definition.name)).toEqual(Array(6).fill("mine"));
  expect(worked(tree).sort().join(" ")).toBe("g.1.1.1 g.1.1.2 g.1.2.1 g.1.2.2 g.2.1.1 g.2.1.2 g.2.2.1 g.2.2.2");
  expect(calls(tree, "work")[0].prompt).toContain('input.within: ["g","g.1"]');
});

test("leaves run side by side under their names, the deepest first", async () => {
  const plan = (goal) => (goal === "g.1" ? { tasks: [task("g.1.near"), task("g.1.far", true)] } : undefined);
  const tree = await grow({ wide: 1, depth: 3, roles: { plan } });
  expect(worked(tree)).toEqual(["g.1.far.1", "g.1.near"]);
  expect(calls(tree, "integrate")[1].prompt).toContain('["g.1.near: did g.1.near!","g.1.far: merged g.1.far!"]');

  const flat = await grow({ wide: 3, depth: 1, hold: ["work"] });
  expect(flat.status().progress.work).toEqual({ pending: 0, running: 3, completed: 0, blocked: 0 });
  expect(eventsOf(flat, "item.started").map(({ data }) => data.label)).toEqual(["g.1", "g.2", "g.3"]);
});

test("a model sees its own tasks' results, and deeper levels only as summaries", async () => {
  const tree = await grow({ depth: 4 });
  for (const call of [...calls(tree, "integrate"), ...calls(tree, "review")]) {
    const goal = goalOf(call);
    const seen = [...textOf(call).matchAll(/(?:did|merged) (g[.\d]+)!/g)].map(([, of]) => of);
    expect(seen.filter((of) => of !== goal)).toEqual([`${goal}.1`, `${goal}.2`]);
  }
  expect(calls(tree, "review")).toHaveLength(15);
});

test("each role has only its own tools, and a leaf's log is kept but reaches no other prompt", async () => {
  const tools = ["search", "write", "lint"].map((name) => ({ name, risk: "read", run: () => "A LONG LOG" }));
  const nodes = { plan: { tools: ["search"] }, work: { tools: ["write"] }, review: { tools: ["lint"] } };
  const work = (_, { messages }) => (messages.at(-1).role === "tool" ? undefined : calling(["write", {}]));
  const tree = await grow({ tools, changes: { nodes }, roles: { work } });
  const offered = tree.trace.modelCalls.map(({ node, tools }) => `${node}:${tools.map(({ name }) => name)}`);
  expect(new Set(offered)).toEqual(new Set(["ideate:", "plan:search", "work:write", "integrate:", "review:lint"]));
  const readers = tree.trace.modelCalls.filter((call) => textOf(call).includes("A LONG LOG"));
  expect(readers.map(({ node }) => node)).toEqual(Array(4).fill("work"));
  expect(eventsOf(tree.descendants[0], "tool.completed")[0].data.result).toBe("A LONG LOG");
});

test("a result far over 200 tokens, a plan that is too wide and a repeated title go back to the model", async () => {
  const first =
    (answer) =>
    (_, { prompt }) =>
      prompt.includes("Answer again") ? undefined : answer;
  const ideas = { tasks: Array(7).fill({ title: "same", goal: "g.0" }) };
  const roles = { work: first({ answer: "word ".repeat(400), blocked: false }), ideate: first(ideas) };
  const tree = await grow({ wide: 1, depth: 1, roles });
  expect(calls(tree, "ideate")[1].prompt).toMatch(/more tasks than were asked for.*a title of its own/);
  expect(calls(tree, "work")[1].prompt).toContain("The answer is too long.");
  expect(tree.result.blocked).toEqual([]);
});

test.each([8000, 3000])("results are merged in batches that fit a window of %i tokens", async (maxTokens) => {
  const long = (goal) => `did ${goal}! ${"and more ".repeat(85)}`;
  const tree = await grow({
    wide: 60,
    depth: 1,
    changes: { vars: { breadth: { initial: 60 } }, context: { maxTokens } },
    roles: { work: (goal) => ({ answer: long(goal), blocked: false }), integrate: () => long("all") },
  });
  expect(tree.result.answer).toBe(long("all"));
  const merges = calls(tree, "integrate");
  expect(merges).toHaveLength(maxTokens === 8000 ? 3 + 1 : 9 + 2 + 1);
  expect(merges.flatMap(({ prompt }) => prompt.match(/did g\.\d+!/g) ?? [])).toHaveLength(60);
  expect(Math.max(...tree.trace.modelCalls.map((call) => countTokens(textOf(call))))).toBeLessThan(maxTokens);
});

describe("review", () => {
  test("feedback goes to planning, and finished leaves and subtrees are not redone", async () => {
    const verdicts = [{ feedback: "add a third, and mend the second", accept: false }];
    const again = { tasks: [task("g.3"), { ...task("g.2", true), goal: "g.2b" }, task("g.1")] };
    const tree = await grow({
      roles: {
        review: (goal) => (goal === "g" ? verdicts.shift() : undefined),
        plan: (goal) => (goal === "g" ? again : undefined),
      },
    });
    expect(calls(tree, "plan").find((call) => goalOf(call) === "g").prompt).toContain("mend the second");
    expect(worked(tree)).toEqual(["g.1.1", "g.1.2", "g.2.1", "g.2.2", "g.2b.1", "g.2b.2", "g.3"]);
    expect(calls(tree, "integrate").at(-1).prompt).toContain(
      '["g.1: merged g.1!","g.2: merged g.2b!","g.3: did g.3!"]',
    );
    expect(tree.result.accepted).toBe(true);
  });

  test("has three rounds at most", async () => {
    let added = 0;
    const roles = {
      review: () => ({ feedback: "more", accept: false }),
      plan: () => ({ tasks: [task(`g.x${++added}`)] }),
    };
    const tree = await grow({ depth: 1, roles });
    expect(calls(tree, "review")).toHaveLength(3);
    expect(worked(tree)).toEqual(["g.1", "g.2", "g.x1", "g.x2"]);
    expect(tree.result.accepted).toBe(false);
    expect(tree.status().warnings).toMatchObject([{ message: "The reviewer did not accept the work: more" }]);
  });
});

describe("blocked tasks", () => {
  const threeOfFour = {
    wide: 4,
    depth: 1,
    roles: blocking((goal, { prompt }) => goal > "g.1" && !/use 42/.test(prompt)),
  };

  test("one is reported, and holds nobody up", async () => {
    const tree = await grow({ roles: blocking((goal) => goal === "g.2.1") });
    expect(tree.result.blocked).toEqual([{ task: "g.2 / g.2.1", reason: "no key for g.2.1", seen: false }]);
    expect(tree.status().warnings).toMatchObject([{ message: "Blocked: g.2 / g.2.1" }]);
    expect(eventsOf(tree.descendants[1], "item.failed")[0].data.error.code).toBe("BLOCKED");
  });

  test("several call a person, whose retry runs only those, with the comment", async () => {
    const tree = await grow(threeOfFour);
    expect(tree.task("help").details.show["vars.blocked"]).toHaveLength(3);
    expect(await tree.decide("help", "retry", "ann")).toEqual(OK);
    expect(await tree.decide("help", "retry", "ann", { comment: "use 42" })).toEqual(OK);
    expect(worked(tree).join(" ")).toBe("g.1 g.2 g.3 g.4 g.2 g.3 g.4 g.2 g.3 g.4");
    expect(tree.result.blocked).toEqual([]);
  });

  test("the person may have them planned around, or stop the work", async () => {
    const roles = { ...threeOfFour.roles, plan: () => ({ tasks: [task("g.0")] }) };
    const tree = await grow({ ...threeOfFour, roles });
    await tree.decide("help", "replan", "ann", { comment: "go by train" });
    expect(calls(tree, "plan")[0].prompt).toMatch(/no key for g\.2.*go by train/s);
    expect(calls(tree, "integrate")[0].prompt).toContain('["g.1: did g.1!","g.0: did g.0!"]');

    const stopped = await grow(threeOfFour);
    await stopped.decide("help", "stop", "ops");
    expect(stopped.status().error).toEqual({ code: "STOPPED", message: "ops stopped the work." });
  });

  test("those of different subtrees add up", async () => {
    const tree = await grow({ wide: 3, roles: blocking((goal) => goal.endsWith(".2")) });
    expect(tree.task("help").details.show["input.goal"]).toBe("g");
    await tree.decide("help", "continue", "ann");
    expect(tree.result.blocked.map(({ task }) => task)).toEqual(["g.1 / g.1.2", "g.2 / g.2.2", "g.3 / g.3.2"]);
  });

  test("a person is not asked again higher up about those that they let pass", async () => {
    const tree = await grow({ wide: 3, roles: blocking((goal) => goal.startsWith("g.1.")) });
    expect(worked(tree)).toHaveLength(9);
    await tree.decide("help", "continue", "ann");
    expect(tree.result.blocked.map(({ seen }) => seen)).toEqual([true, true, true]);
  });

  test("a subtree that was stopped is one blocked task of its parent", async () => {
    const tree = await grow({ roles: blocking((goal) => goal.startsWith("g.1.")) });
    await tree.decide("help", "stop", "ann");
    expect(tree.result.blocked).toMatchObject([{ task: "g.1", reason: expect.stringContaining("ann stopped") }]);
  });
});
