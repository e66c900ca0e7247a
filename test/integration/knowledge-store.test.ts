import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { countLessons } from "../../activities/knowledge/archive.ts";
import { KnowledgeEditor } from "../../activities/knowledge/editor.ts";
import { forgetSources } from "../../activities/knowledge/forget.ts";
import { lookUp } from "../../activities/knowledge/look-up.ts";
import { KnowledgeReader } from "../../activities/knowledge/reader.ts";
import { MemoryKnowledge } from "../../client/testing/simulator/memory-knowledge.ts";
import { migrate } from "../../infra/database/migrate.ts";
import { asking, lesson } from "../knowledge/cast.ts";
import { storeKinds } from "../setup/services.ts";

const PAGE = { limit: 1000 };

describe.each(storeKinds.filter(({ available }) => available))("knowledge on the $name database", ({ open }) => {
  let [database] = [];
  let tenants = 0;
  beforeAll(async () => {
    ({ database } = await open());
    await migrate(database);
  });
  afterAll(() => database?.close());

  function newTenant() {
    const tenant = `tenant ${++tenants}`;
    const reader = new KnowledgeReader(database, tenant);
    const uidOf = (id) => `${tenant}/${id}`;
    return {
      tenant,
      reader,
      editor: new KnowledgeEditor(database, tenant, "ann"),
      learn: (id, ...lessons) => countLessons(database, { uid: uidOf(id), id, tenant }, "desk", lessons),
      forget: (...ids) => database.transaction((tx) => forgetSources(tx, ids.map(uidOf))),
      list: async (filter = {}) => (await reader.list(filter, PAGE)).items,
      history: async ({ id }) => (await reader.detail(id, PAGE)).history.reverse(),
      find: async (query) => (await lookUp(database, tenant, asking(query))).map(({ key }) => key),
    };
  }

  test("50 instances that give feedback at once lose no update, in whatever order they name their keys", async () => {
    const { editor, learn, list, history } = newTenant();
    const entry = await editor.add({ key: "shared", value: 1, process: "desk", confidence: 0.5 });
    const lessons = ["a", "shared", "b"].map((key) => lesson(key, 1));
    const ids = Array.from({ length: 50 }, (_, at) => `i${at}`);
    // Each twice, as when a retry overlaps an attempt that was taken for dead.
    await Promise.all([...ids, ...ids].map((id, at) => learn(id, ...(at % 3 ? lessons : lessons.toReversed()))));

    const uses = Object.fromEntries((await list()).map(({ key, uses }) => [key, uses]));
    expect(uses).toEqual({ a: 49, b: 49, shared: 50 });
    const [, ...changes] = await history(entry);
    expect(changes.map(({ confidence }) => confidence)).toEqual(ids.map((_, at) => Math.min(100, 55 + 5 * at) / 100));
    expect(changes.map(({ source }) => source.instance).sort()).toEqual(ids.toSorted());
  });

  test("it gives what the simulator's store gives", async () => {
    const key = fc.constantFrom("a", "a:red", "a:blue", "b", "red 退款", "b%_");
    const value = fc.constantFrom(
      "red",
      "blue red",
      "green 退款申请",
      { x: 1, y: 1 },
      { x: 1, y: 2 },
      null,
      "\0\ud800",
    );
    const node = fc.constantFrom("reply", "check");
    const scope = fc.constantFrom("process", "activity");
    const visibility = fc.constantFrom("public", "private");
    const learned = fc.record({ key, value, scope, node, visibility, proposed: fc.boolean(), mayEcho: fc.boolean() });
    const query = fc.record({
      nodes: fc.uniqueArray(node, { minLength: 1 }),
      keys: fc.option(fc.array(fc.oneof(key, fc.constantFrom("a*", "a:*", "b%*")), { maxLength: 2 }), {
        nil: undefined,
        freq: 2,
      }),
      query: fc.constantFrom(undefined, undefined, "red", "blue green", "退款", "it's (x) & !y", ""),
      cited: fc.array(key, { maxLength: 1 }),
      limit: fc.integer({ min: 1, max: 4 }),
      minConfidence: fc.constantFrom(0.7, 0.7, 0.75),
      publicOnly: fc.boolean(),
    });
    const seeds = ["a", "b"].map((key) => ({ key, value: "red", scope: "global", confidence: 0.9 }));
    const memory = new MemoryKnowledge(seeds);
    const { tenant, editor, learn } = newTenant();
    await editor.import(seeds);
    const rounds = fc.sample(fc.tuple(fc.array(learned), fc.array(query, { maxLength: 4 })), { seed: 1, numRuns: 80 });
    const withoutIds = (entries) => entries.map(({ id, ...entry }) => entry);
    let found = 0;
    for (const [at, [drawn, queries]] of rounds.entries()) {
      const lessons = drawn.map((one) => ({ ...one, visit: 1 }));
      expect(await learn(`i${at}`, ...lessons)).toEqual(memory.archive("desk", lessons));
      for (const asked of queries.map(asking)) {
        const entries = await lookUp(database, tenant, asked);
        expect(withoutIds(entries), JSON.stringify(asked)).toEqual(withoutIds(memory.lookUp(asked)));
        found += entries.length;
      }
    }
    expect(found).toBeGreaterThan(100);
  });

  test("search knows Chinese words, English endings and accents, and prefers rare words", async () => {
    const { editor, find, list } = newTenant();
    const texts = {
      cn: "客户申请退款后三个工作日内到账",
      invoice: "发票请联系财务部门",
      en: "The refunds of an order take days",
      café: { order_kind: "Crème" },
      order: "The order",
    };
    await editor.import(Object.entries(texts).map(([key, value]) => ({ key, value })));
    expect(await find({ query: "我的退款什么时候能到？" })).toEqual(["cn"]);
    for (const search of ["工作日", "到账", "个工作日内"])
      expect(await list({ search })).toMatchObject([{ key: "cn" }]);
    expect(await find({ query: "Was the order REFUNDED?" })).toEqual(["en", "café", "order"]);
    expect(await find({ query: "the creme" })).toEqual(["café"]);
    expect(await find({ query: "') | !(:* \\ \0" })).toEqual([]);
    expect(await list({ search: "order refund" })).toMatchObject([{ key: "en" }]);
  });

  test("among more matches than are ranked, a rare word and a meeting of common ones are still found", async () => {
    const { editor, find } = newTenant();
    const crowd = Array.from({ length: 1200 }, (_, at) => ({ key: `k${at}`, value: at % 2 ? "red" : "blue" }));
    await editor.import([...crowd, { key: "both", value: "red blue" }, { key: "rare", value: "teal" }]);
    expect(await find({ query: "red blue teal", limit: 2 })).toEqual(["rare", "both"]);
    expect(await find({ query: "red" })).toHaveLength(20);
  });

  test("a person works through the review queue", async () => {
    const { editor, learn, list, history, find } = newTenant();
    const keys = ["keep", "replace", "retire", "promote"];
    await editor.import(keys.map((key) => ({ key, value: "old", process: "desk", confidence: 0.85 })));
    const displaced = await editor.add({ key: "promote", value: "older" });
    await learn("i", ...keys.map((key) => lesson(key, key === "promote" ? "old" : "new", { visit: 4 })));
    const [promote, retire, replace, keep] = await list({ mark: "any" });
    expect([promote.mark, keep.mark, keep.rival, keep.status]).toEqual(["promotion", "review", "new", "dormant"]);

    await expect(editor.review(keep.id, { decision: "promote" })).rejects.toThrow(/0.55, and promotion needs 0.90/);
    await expect(editor.review(promote.id, { decision: "replace" })).rejects.toThrow(/Give the new value/);
    for (const { id, key } of [promote, retire, replace, keep])
      await editor.review(id, { decision: key, comment: "so" });
    expect(await list({ mark: "any" })).toEqual([]);
    expect(await list()).toMatchObject([
      { key: "replace", value: "new", confidence: 0.7, replaces: replace.id },
      { id: promote.id, scope: "global", process: null, confidence: 0.9 },
      { id: keep.id, confidence: 0.7, status: "active" },
    ]);
    expect(await find({ process: "other", query: "old" })).toEqual(["promote"]);
    expect(await history(keep)).toMatchObject([
      { change: "created", confidence: 0.85, actor: "ann", source: null },
      { change: "disputed", confidence: 0.55, value: "new", source: { instance: "i", node: "check", visit: 4 } },
      { change: "kept", confidence: 0.7, actor: "ann", comment: "so" },
    ]);
    await expect(editor.feedBack(displaced.id, { match: "equal" })).rejects.toThrow(/is retired/);
  });

  test("each of a person's decisions can be undone, until something else has changed the entry", async () => {
    const { editor, learn, list } = newTenant();
    const standing = async () =>
      (await list()).map(({ createdAt, updatedAt, ...entry }) => entry).sort((a, b) => a.id.localeCompare(b.id));
    await editor.add({ key: "k", value: "everywhere" });
    const { id } = await editor.add({ key: "k", value: { a: 1, b: 1 }, process: "desk", confidence: 1 });
    await editor.feedBack(id, { value: { a: 1, b: 2 } });
    const before = await standing();
    for (const decision of ["keep", "replace", "retire", "promote"]) {
      const now = await editor.review(id, { decision });
      expect(await standing()).not.toEqual(before);
      expect((await editor.undo(now.id, { seen: now.updatedAt })).id).toBe(id);
      expect(await standing()).toEqual(before);
    }
    await expect(editor.undo(id)).rejects.toThrow(/cannot be undone/);

    const retired = await editor.review(id, { decision: "retire" });
    await learn("i", lesson("k", "learned"));
    await expect(editor.undo(id)).rejects.toThrow(/another value since/);
    await expect(editor.review(id, { decision: "restore", seen: "earlier" })).rejects.toThrow(/changed since/);
    await editor.review(id, { decision: "restore", seen: retired.updatedAt });
    await editor.review(id, { decision: "replace", value: "again" });
    expect((await list({ process: "desk" })).map(({ value }) => value)).toEqual(["again"]);
    expect(await list({ status: "retired" })).toContainEqual(expect.objectContaining({ value: "learned" }));
  });

  test("a person finds an entry by the start of a word, or by a part of one that mixes letters and digits", async () => {
    const { editor, list } = newTenant();
    const keys = ["iPhone15保修", "iPhone 14 Pro", "Refunds", "Shipping policy", "X200pro", "Carpet"];
    await editor.import(keys.map((key) => ({ key, value: "" })));
    const wanted = {
      ...{ iphone: [0, 1], "iphone 15": [0], iphone14: [1], 15: [0], 保修: [0], pro: [1, 4], refu: [2] },
      ...{ refunding: [2], shippi: [3], "ship polic": [3], cars: [], "'&|": [] },
    };
    for (const [search, places] of Object.entries(wanted))
      expect([search, (await list({ search })).map(({ key }) => keys.indexOf(key)).sort()]).toEqual([search, places]);
  });

  test("tenants share nothing", async () => {
    const [ours, theirs] = [newTenant(), newTenant()];
    const { id } = await ours.editor.add({ key: "k", value: "secret", visibility: "public" });
    for (const query of [{}, { keys: ["k"] }, { query: "secret" }]) expect(await theirs.find(query)).toEqual([]);
    expect(await theirs.list({ search: "secret" })).toEqual([]);
    await expect(theirs.editor.feedBack(id, { match: "different" })).rejects.toMatchObject({ code: "NOT_FOUND" });
    await theirs.learn("i", lesson("k", "other"));
    expect(await ours.list()).toMatchObject([{ confidence: 0.7, mark: null }]);
  });

  test("erasure removes what only the erased instances vouch for, and their traces in the rest", async () => {
    const { tenant, editor, learn, forget, list, history } = newTenant();
    const stated = await editor.add({ key: "stated", value: "x", process: "desk", confidence: 1 });
    await learn("gone", lesson("own", "Mallory"), lesson("shared", "x"), lesson("stated", "Mallory"));
    await learn("stays", lesson("shared", "x"), lesson("own", "x"));
    await forget("gone");
    expect(await list({ status: "all" })).toMatchObject([
      { key: "own", value: "x", replaces: null },
      { key: "shared", confidence: 0.75 },
      { key: "stated", confidence: 0.7 },
    ]);
    expect((await history(stated))[1]).toMatchObject({ change: "disputed", confidence: 0.7, source: null });
    for (const table of ["knowledge", "knowledge_changes", "knowledge_words", "knowledge_archives"]) {
      const rows = await database.query(`select * from ${table} where tenant = $1`, [tenant]);
      expect(JSON.stringify(rows)).not.toMatch(/mallor|gone/i);
    }
    await forget("stays");
    expect(await list({ status: "all" })).toMatchObject([{ key: "stated" }]);
  });
});
