import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { simulate } from "../../client/authoring/index.ts";
import { compact, structureOf } from "../../workflows/nodes/agent/compact.ts";
import { digest } from "../../workflows/nodes/agent/digest.ts";
import { recall, viewOf } from "../../workflows/nodes/agent/recall.ts";
import { fitTranscript, textResult, turnOf } from "../../workflows/nodes/agent/transcript.ts";
import { calling, toolResults } from "./cast.ts";

const ROOM = 9000;
const REMARK = "I have gone through what came back, and here is what I make of it. ".repeat(3);

const orders = (batch) =>
  Array.from({ length: 12 }, (_, n) => ({
    id: `ORD-${batch}${n}`,
    status: "open",
    placed: `09:${10 + n}:00`,
    total: { net: 1000 * batch + n, currency: "eur" },
  }));

/** Each step is `[result, what the model wrote beside its call, the call's name, its arguments]`. */
function transcriptOf(steps) {
  return {
    turns: steps.map(([, content = "", name = "look", args], at) =>
      turnOf({ text: content }, [{ id: `c${at}`, name, arguments: args ?? `{"page":${at}}`, number: at + 1 }]),
    ),
    results: new Map(
      steps.map(([result], at) => [
        at + 1,
        textResult(at + 1, typeof result === "string" ? result : JSON.stringify(result)),
      ]),
    ),
    loaded: [],
  };
}

function fit(steps, room = ROOM) {
  const fitted = fitTranscript(transcriptOf(steps), room);
  return { ...fitted, shown: toolResults(fitted) };
}

describe("the compact form", () => {
  test.each([
    [
      [
        { id: "A1", status: "open", total: { net: 10, tax: 2 } },
        { status: "open", total: { tax: 4, net: 20 }, id: "A2" },
      ],
      "[each {status=open} columns id total{net tax}\nA1 {10 2}\nA2 {20 4}]",
    ],
    [[[{ a: 1 }, { a: 2 }], [], [{ a: 3 }]], "[columns a\n[1\n2]\n[]\n[3]]"],
    [[{ a: 1 }, { b: 2 }, null], "[{a=1} {b=2} null]"],
    [[{ a: 1 }, { a: 1 }], "[{a=1} {a=1}]"],
    [["007", 7, "true", true, "", "a b", "x=y", "a\nb", "发票"], '["007" 7 "true" true "" "a b" "x=y" "a\\nb" 发票]'],
  ])("of %j", (value, text) => expect(compact(value)).toBe(text));

  test("changes whenever one value does", () => {
    const cell = fc.constantFrom(1, "1", 2, "a", "a b", "", null, "null", [], {}, [1], { x: 1 }, { x: 2 }, { y: 1 });
    const rows = fc.array(fc.tuple(cell, cell), { minLength: 1, maxLength: 4 });
    const textOf = (list) => compact(list.map(([a, b]) => ({ a, b })));
    fc.assert(
      fc.property(rows, fc.nat(), cell, (list, at, other) => {
        const changed = list.with(at % list.length, [other, list[at % list.length][1]]);
        expect(textOf(changed) === textOf(list)).toBe(JSON.stringify(changed) === JSON.stringify(list));
      }),
      { seed: 6, numRuns: 1000 },
    );
  });

  test.each([
    '{"id": 12345678901234567890}',
    "[9007199254740993]",
    "[1e999]",
    '{"cut": ',
    "[".repeat(99) + "]".repeat(99),
  ])("is not made of %s", (text) => expect(structureOf(text)).toBeUndefined());
});

test("a digest has the values that are mentioned nowhere else", () => {
  const value = {
    paid: false,
    note: "leave it at the back door",
    cards: { card_17: { limit: 500 } },
    lines: [
      { id: 7, sku: "B-12", at: "09:30", price: { net: 30 }, stock: { main: 3 } },
      { id: 8, sku: "B-13", at: "09:45", price: { net: 45 }, stock: { main: 4 } },
    ],
  };
  expect(digest(value, new Set(["B-13", "45", "false"]))).toBe(
    'paid=false; note="leave it at the back door"; card_17 B-12; limit=500; id=7 8; price.net=30 …',
  );
});

describe("before the budget binds", () => {
  test("a short conversation is untouched, and more room makes a longer one short", () => {
    expect(fit([[{ id: "A1" }], [orders(1), REMARK]]).shown).toEqual(['{"id":"A1"}', JSON.stringify(orders(1))]);
    const { shown, recallable } = fit([[orders(1)], [orders(2), REMARK]], 100_000);
    expect([shown, recallable]).toEqual([[orders(1), orders(2)].map((list) => JSON.stringify(list)), []]);
  });

  test("results that are gathered with hardly a word keep every value in its place", () => {
    const batches = [1, 2, 3, 4, 5, 6].map(orders);
    const { shown, recallable } = fit(batches.map((list) => [list, "Now the next page."]));
    expect([shown, recallable]).toEqual([batches.map(compact), []]);
  });

  test("a remark turns the JSON before it into digests, and leaves prose and what was recalled alone", () => {
    const [prose, again] = ["A long letter. ".repeat(100), JSON.stringify(orders(1))];
    const { shown, recallable } = fit([[orders(1)], [prose], [again, "", "recall"], [orders(2), REMARK]]);
    expect(shown).toEqual([
      expect.stringMatching(/^\[Digest of result:1] ORD-10 .*1011/),
      prose,
      again,
      compact(orders(2)),
    ]);
    expect(recallable).toEqual([1]);
  });

  test("a repeated result is shown once, unless it is the newest or the first has become a digest", () => {
    const waiting = "The job is still waiting for a free machine. ".repeat(30);
    const poll = (result, content = "") => [result, content, "poll", "{}"];
    const polled = fit([poll(waiting), poll(waiting), poll("running"), poll(waiting), poll(waiting)]);
    expect(polled.shown).toEqual([
      waiting,
      expect.stringContaining("result:2 is the same"),
      "running",
      waiting,
      waiting,
    ]);
    expect(polled.recallable).toEqual([2]);
    expect(fit([poll(orders(1)), poll(orders(1), REMARK), ["ok"]]).shown[1]).toBe(compact(orders(1)));
  });

  test("a turn changes nothing before the previous remark, and without a remark of its own nothing at all", () => {
    const steps = Array.from({ length: 12 }, (_, at) => [orders(at + 1), at % 3 === 2 ? `${REMARK} ORD-13` : ""]);
    for (let count = 4; count <= steps.length; count++) {
      const [before, after] = [count - 1, count].map((length) => fit(steps.slice(0, length)).shown);
      const stable = count % 3 === 0 ? count - 4 : count - 1;
      expect(after.slice(0, stable)).toEqual(before.slice(0, stable));
    }
  });

  test("recall is offered with the first digest, and gives the result as the tool did", async () => {
    const page = (n, content = "") => ({ $reply: { ...calling(["page", { n }]).$reply, content } });
    const nodes = { agent: { type: "agent", prompt: "Help.", tools: ["page"], next: "done" }, done: { type: "end" } };
    const { trace } = await simulate(
      { name: "p", nodes },
      {
        tools: [{ name: "page", risk: "read", run: ({ n }) => orders(n) }],
        answers: { agent: [page(1), page(2), page(3, REMARK), calling(["recall", { ref: "result:1" }]), "done"] },
      },
    );
    expect(trace.modelCalls.map(({ tools }) => tools.length)).toEqual([1, 1, 1, 2, 2]);
    expect(JSON.parse(toolResults(trace.modelCalls[4]).at(-1))).toEqual(orders(1));
  });
});

describe("recall", () => {
  const view = (...steps) => viewOf(transcriptOf(steps), new Map(), undefined);
  const search = async (within, args) => JSON.parse(await recall(within, args));

  test("reads 200 of 5,000 references in one search, newest first, and can go on to the oldest", async () => {
    let reads = 0;
    const read = (n) => async () => (++reads && n % 4999 === 0 ? `needle ${n}` : "hay");
    const many = new Map(Array.from({ length: 5000 }, (_, n) => [`visit ${n}`, read(n)]));
    expect([await search(many, { search: "needle" }), reads]).toEqual([
      [{ ref: "visit 4999", offset: 0, text: "needle 4999" }, { more: expect.stringMatching(/^4800 .*offset 200\.$/) }],
      200,
    ]);
    expect(await search(many, { search: "needle", offset: 4800 })).toMatchObject([{ ref: "visit 0" }]);
  });

  test("lets no long result hide the others, and does not find its own answers", async () => {
    const within = view(["a needle"], [`needle${" ".repeat(400)}`.repeat(50)], ["needle", "", "recall"]);
    const found = await search(within, { ref: "", search: "needle" });
    expect(found.map(({ ref, more }) => ref ?? more)).toEqual([
      ...Array(3).fill("result:2"),
      'Search ref "result:2" with offset 1218.',
      "result:1",
    ]);
  });

  test("finds a field as a table showed it, and takes a search for text", async () => {
    const within = view(['{"status": "open", "sum": "(1+2)"}']);
    const counts = await Promise.all(["status=open", "(1+2", "st.tus"].map((text) => search(within, { search: text })));
    expect(counts.map(({ length }) => length)).toEqual([1, 1, 0]);
  });

  test("ends a page after a whole character", async () => {
    const page = await recall(view([`${"a".repeat(5999)}😀b`]), { ref: "result:1", search: "" });
    expect(page).toMatch(/a😀 \[1 more characters from offset 6001\.]$/);
  });

  test.each([
    [{}, /Give ref, search or both/],
    [{ ref: "result:1", offset: -1 }, /0 or more/],
    [{ ref: "result:1", offset: 9 }, /only 4 characters/],
    [{ search: "x".repeat(501) }, /500 characters/],
  ])("says what is wrong with bad arguments (%#)", (args, message) =>
    expect(recall(view(["text"]), args)).rejects.toThrow(message),
  );
});
