import { describe, expect, test } from "vitest";
import { MemoryKnowledge } from "../../client/testing/simulator/memory-knowledge.ts";
import { asking, lesson } from "./cast.ts";

const standing = (store) => store.entries.map((e) => [e.value, e.confidence, e.mark, e.retired]);
const valuesOf = (store, more) => store.lookUp(asking(more)).map(({ value }) => value);
const keysOf = (store, more) => store.lookUp(asking(more)).map(({ key }) => key);

describe("feedback", () => {
  test("equal values add exactly 0.05, up to 1.00, and 0.90 puts the entry forward", () => {
    const store = new MemoryKnowledge();
    const steps = Array.from({ length: 8 }, (_, at) => {
      store.archive("desk", [lesson("k", at % 2 ? { a: 1, b: 2 } : { b: 2, a: 1 })]);
      return store.entries[0];
    });
    expect(steps.map(({ confidence }) => confidence)).toEqual([0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 1, 1]);
    expect(steps.findIndex(({ mark }) => mark === "promotion")).toBe(4);
    expect(steps[7]).toMatchObject({ uses: 7, scope: "process" });
  });

  test("a value that differs in part costs 0.10, and 0.50 is the last confidence that keeps an entry", () => {
    const [old, newer] = [2, 3].map((b) => ({ a: 1, b }));
    const store = new MemoryKnowledge([{ key: "k", value: old }]);
    const miss = () => store.archive("desk", [lesson("k", newer)]);
    expect([miss(), miss()]).toMatchObject([{ disputed: 1 }, { disputed: 1 }]);
    expect(standing(store)).toEqual([[old, 0.5, "update", false]]);
    expect(valuesOf(store)).toEqual([]);
    expect(miss()).toMatchObject({ replaced: 1 });
    expect(standing(store)[1]).toEqual([newer, 0.7, "update", false]);
  });

  test("two misses retire even a certain entry", () => {
    const store = new MemoryKnowledge([{ key: "k", value: "old", confidence: 1 }]);
    store.archive("desk", [lesson("k", "new")]);
    expect(standing(store)).toEqual([["old", 0.7, "review", false]]);
    store.archive("desk", [lesson("k", "new")]);
    expect(standing(store)[0]).toEqual(["old", 0.4, "review", true]);
    expect(store.entries[1].replaces).toBe(store.entries[0].id);
    expect(valuesOf(store)).toEqual(["new"]);
  });

  test("what a model proposed is injected only after two confirmations", () => {
    const store = new MemoryKnowledge();
    const seen = [1, 2, 3].map(() => store.archive("desk", [lesson("k", 1, { proposed: true })]) && valuesOf(store));
    expect(seen).toEqual([[], [], [1]]);
  });

  test("an echo confirms nothing, but still disputes", () => {
    const store = new MemoryKnowledge();
    for (let round = 0; round < 3; round++) store.archive("desk", [lesson("k", 1)]);
    expect(store.archive("desk", [lesson("k", 1, { mayEcho: true })])).toMatchObject({ repeated: 1, confirmed: 0 });
    store.archive("desk", [lesson("k", 1, { mayEcho: true, scope: "activity" })]);
    store.archive("desk", [lesson("k", 2, { mayEcho: true })]);
    expect(standing(store)).toEqual([[1, 0.5, "review", false]]);
  });

  test("an instance has one say on a key: its last, unless that is an echo", () => {
    const store = new MemoryKnowledge();
    const often = Array.from({ length: 30 }, (_, visit) => lesson("k", "right", { visit }));
    const lessons = [lesson("k", "wrong"), ...often, lesson("k", "echo", { mayEcho: true })];
    expect(store.archive("desk", lessons)).toMatchObject({ created: 1, repeated: 31 });
    store.archive("desk", lessons);
    expect(standing(store)).toEqual([["right", 0.75, null, false]]);
  });

  test("a process confirms a global entry once, and overrides it for itself alone", () => {
    const store = new MemoryKnowledge([{ key: "k", value: "all", scope: "global", confidence: 0.9 }]);
    store.archive("desk", [lesson("k", "all"), lesson("k", "all", { scope: "activity" })]);
    store.archive("desk", [lesson("k", "ours")]);
    expect(standing(store)).toEqual([
      ["all", 0.95, "review", false],
      ["ours", 0.7, null, false],
    ]);
    expect([valuesOf(store), valuesOf(store, { process: "other" })]).toEqual([["ours"], ["all"]]);
  });
});

describe("a look-up", () => {
  const scoped = new MemoryKnowledge([
    { key: "k", value: "global", scope: "global", confidence: 1, visibility: "public" },
    { key: "k", value: "process", process: "desk", confidence: 0.8 },
    { key: "k", value: "activity", process: "desk", node: "reply" },
    { key: "k", value: "dormant", process: "desk", node: "doubt", confidence: 0.69 },
  ]);

  test.each([
    [{}, ["activity"]],
    [{ nodes: ["doubt"] }, ["process"]],
    [{ process: "other" }, ["global"]],
    [{ nodes: ["reply", "doubt"] }, ["process", "activity"]],
    [{ publicOnly: true }, ["global"]],
    [{ minConfidence: 0.9 }, []],
    [{ nodes: ["doubt"], minConfidence: 0 }, ["process"]],
    [{ query: "global" }, ["activity"]],
  ])("gives the narrowest entry: %j", (query, values) => {
    expect(valuesOf(scoped, query)).toEqual(values);
  });

  test("puts cited keys first and never cuts them, then exact keys, then the most trusted", () => {
    const seeds = { "a:1": 0.7, "a:2": 0.9, "a:3": 0.8, b: 0.7, c: 0.7, d: 1 };
    const store = new MemoryKnowledge(
      Object.entries(seeds).map(([key, confidence]) => ({ key, value: 0, confidence })),
    );
    expect(keysOf(store, { limit: 2 })).toEqual(["d", "a:2"]);
    expect(keysOf(store, { keys: ["a:*", "b"], cited: ["c", "none"], limit: 4 })).toEqual(["c", "b", "a:2", "a:3"]);
    expect(keysOf(store, { cited: ["b", "c"], limit: 1 })).toEqual(["b", "c"]);
    expect(keysOf(store, { keys: [] })).toEqual([]);
  });

  test("for several nodes, keeps a node's own entry beside the wider one that it replaces", () => {
    const own = { node: "reply", value: "own" };
    const store = new MemoryKnowledge([
      { key: "k", value: "wide" },
      { ...own, key: "k" },
      { ...own, key: "x", confidence: 1 },
    ]);
    expect(keysOf(store, { nodes: ["reply", "check"], limit: 1 })).toEqual(["k", "x", "k"]);
  });

  test("stays within 64 KiB, with the cited keys and then each node's best", () => {
    const nodes = Array.from({ length: 10 }, (_, at) => `n${at}`);
    const value = "x".repeat(4000);
    const seeds = nodes.flatMap((node) =>
      [1, 0.9, 0.8].map((confidence) => ({ key: node + confidence, value, node, confidence })),
    );
    const keys = keysOf(new MemoryKnowledge(seeds), { nodes, cited: ["n90.8"] });
    expect(keys).toHaveLength(15);
    expect(keys.slice(0, 11)).toEqual(["n90.8", ...nodes.slice(0, 9).map((node) => `${node}1`), "n00.9"]);
  });

  test("refuses a seed that makes no sense", () => {
    expect(() => new MemoryKnowledge([{ key: "k", value: 1, scope: "activity" }])).toThrow(/\[0\] needs a node/);
    expect(() => new MemoryKnowledge([{ key: "k", value: 1, confidence: 0.705 }])).toThrow(/two decimals/);
  });
});
