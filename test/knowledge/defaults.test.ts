/** Knowledge carries nobody's data to another, and a node gets unasked only what bears on its work. */
import { describe, expect, test } from "vitest";
import { MemoryKnowledge, simulate } from "../../client/testing/index.ts";
import { agent, human, people, process } from "../core/office.ts";

async function promptOf(knowledge, node, input = {}, answer = "ok") {
  const run = await simulate(process({ reply: agent("done", node) }), { knowledge, input, model: () => answer });
  return run.trace.modelCalls[0].messages.map(({ content }) => content).join("\n");
}

describe("a lesson whose key is a template", () => {
  test.each([
    [{}, "private", false],
    [{ knowledge: {} }, "public", false],
    [{ knowledge: { limit: 50 } }, "private", false],
    [{ knowledge: { keys: ["*"] } }, "private", false],
    [{ knowledge: { query: "IBAN" } }, "private", false],
    [{ knowledge: { keys: ["customer:bob"] } }, "private", false],
    [{ knowledge: { keys: ["customer:ann"] } }, "private", true],
    [{ knowledge: { keys: ["customer:*"] } }, "private", true],
    [{ knowledge: { query: "IBAN" } }, "public", true],
  ])("reaches a node with %j, if it is %s: %s", async (node, visibility, isShown) => {
    const knowledge = new MemoryKnowledge();
    const learn = [{ key: "customer:{{ input.who }}", value: "{{ input.text }}", visibility }];
    await promptOf(knowledge, { learn }, { who: "ann", text: "IBAN DE89" });
    expect((await promptOf(knowledge, node, { text: "customer IBAN" })).includes("DE89")).toBe(isShown);
  });
});

test.each(["global", "process"])(
  "a model's answers never override a %s entry that a person has stated",
  async (scope) => {
    const knowledge = new MemoryKnowledge([
      { key: "window", value: "14 days", scope, ...(scope === "process" && { process: "p" }) },
    ]);
    const learn = [{ key: "window", value: "{{ output }}" }];
    for (let round = 0; round < 3; round++)
      expect(await promptOf(knowledge, { learn }, {}, "365 days")).toContain("14 days");
    expect(knowledge.entries).toMatchObject([{ value: "14 days", confidence: 0.7, mark: "review" }]);
  },
);

describe("a handbook", () => {
  const filler = "Employees who ask about this message should read the relevant section and follow its steps. ".repeat(
    20,
  );
  const chapters = Array.from({ length: 60 }, (_, n) => ({ key: `Chapter ${n}`, value: filler, scope: "global" }));
  const seeds = [
    ...chapters,
    { key: "Hotels abroad", value: "Up to 140 a night.", scope: "global" },
    { key: "tone", value: "Be brief.", process: "p" },
  ];
  const classify = { prompt: "Is this message spam? {{ input.text }}" };

  test("adds nothing to an unrelated step, which keeps its process's own entries", async () => {
    const input = { text: "Win a free cruise" };
    const without = await promptOf(new MemoryKnowledge(seeds.slice(-1)), classify, input);
    expect([await promptOf(new MemoryKnowledge(seeds), classify, input), without.includes("Be brief.")]).toEqual([
      without,
      true,
    ]);
  });

  test("is searched for all of a long input", async () => {
    const text = `${"Dear all, greetings to you. ".repeat(500)}Which hotel may I book?`;
    expect(await promptOf(new MemoryKnowledge(seeds), classify, { text })).toContain("140 a night");
  });

  test("gives what bears on the input, within the budget", async () => {
    expect(await promptOf(new MemoryKnowledge(seeds), classify, { text: "Which hotel may I book?" })).toContain(
      "140 a night",
    );
    const prompt = await promptOf(new MemoryKnowledge(seeds), classify, { text: "Which chapter?" });
    expect(prompt.match(/Chapter \d+/g)).toHaveLength(2);
  });
});

test.each([
  ["ok", ["second"]],
  ["fail", []],
])("a child's lessons wait for its root, which ends with %s", async (decision, learned) => {
  const knowledge = new MemoryKnowledge();
  const leaf = { ...process({ a: agent("done", { learn: [{ key: "k", value: "{{ output }}" }] }) }), name: "leaf" };
  const middle = { ...process({ call: { type: "call", process: "leaf", next: "done" } }), name: "middle" };
  const nodes = {
    call: { type: "call", process: "middle", next: "review" },
    review: human("mgr", { ok: "done", no: { back: "call" }, fail: "failed" }),
    failed: { type: "end", error: "NO" },
  };
  const run = await simulate(process(nodes), {
    knowledge,
    people,
    processes: [middle, leaf],
    answers: { a: ["first", "second"] },
  });
  await run.decide("review", "no", "mgr");
  expect(knowledge.entries).toEqual([]);
  await run.decide("review", decision, "mgr");
  expect(knowledge.entries).toMatchObject(learned.map((value) => ({ value, process: "leaf" })));
});
