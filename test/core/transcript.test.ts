import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { fitTranscript, turnsToSummarize } from "../../activities/logic/agent/fit-transcript.ts";
import { recall, viewOf } from "../../activities/logic/agent/recall.ts";
import { textResult, turnOf } from "../../activities/logic/agent/transcript.ts";
import { simulate } from "../../client/testing/index.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { calling, toolResults } from "./cast.ts";

const ROOM = { tokens: 9000, mostTokens: 45_000 };
const REMARK = "I have gone through what came back, and here is what I make of it. ".repeat(3);

const order = (id) => ({
  id,
  lines: Array.from({ length: 30 }, (_, n) => ({ sku: `SKU-${n}`, qty: (n % 7) + 2, at: `09:${10 + n}`, note: null })),
});
/** About one token a word. */
const words = (count) => `${"word ".repeat(count)}END`;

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

/** An agent that calls a tool once for each of `results`, and then answers. */
async function reading(results, { prompt = "Help.", context, ...options } = {}) {
  const page = (_, n) => ({ $reply: { ...calling(["page", { n }]).$reply, content: REMARK } });
  const nodes = { agent: { type: "agent", prompt, tools: ["page"], next: "done" }, done: { type: "end" } };
  const run = await simulate(
    { name: "p", nodes, ...(context && { context }) },
    {
      tools: [{ name: "page", risk: "read", run: ({ n }) => results[n] }],
      answers: { agent: [...results.map(page), "done"] },
      ...options,
    },
  );
  expect(run.status().status).toBe("completed");
  return run.trace.modelCalls;
}

const offersRecall = ({ tools }) => tools.some(({ name }) => name === "recall");
const startsWith = (messages, earlier) => JSON.stringify(messages.slice(0, earlier.length)) === JSON.stringify(earlier);

describe("while there is room", () => {
  test("each prompt starts with the one before it, and every result is as the tool gave it", async () => {
    const results = [order("A"), "A long letter. ".repeat(100), order("B"), order("B"), order("C")];
    const calls = await reading(results);
    for (const [at, { messages }] of calls.slice(1).entries())
      expect(startsWith(messages, calls[at].messages)).toBe(true);
    expect(toolResults(calls.at(-1)).map((text, at) => (at === 1 ? text : JSON.parse(text)))).toEqual(results);
    expect(calls.some(offersRecall)).toBe(false);
  });

  test("no value of any JSON result is changed", () =>
    fc.assert(
      fc.asyncProperty(fc.array(fc.jsonValue({ maxDepth: 3 }), { maxLength: 4 }), async (values) => {
        const spaced = JSON.stringify(values, null, 1).replaceAll("\n", "");
        expect(toolResults((await reading([spaced, "ok"])).at(-1))[0]).toBe(JSON.stringify(values));
      }),
      { seed: 6, numRuns: 30 },
    ));

  test.each([
    [
      '{"id": 12345678901234567890, "sum": 1.50, "a \\" b": " "}',
      '{"id":12345678901234567890,"sum":1.50,"a \\" b":" "}',
    ],
    ['{\n  "name": "a file"\n}', '{\n  "name": "a file"\n}'],
    ["[1] is a footnote", "[1] is a footnote"],
  ])("the text %j is shown as %j", async (text, shown) =>
    expect(toolResults((await reading([text])).at(-1))).toEqual([shown]),
  );

  test("a prompt that takes the whole budget does not push the results out", async () => {
    const calls = await reading([order("A"), order("B"), "ok"], { prompt: words(13_000) });
    expect(toolResults(calls.at(-1))).toEqual([JSON.stringify(order("A")), JSON.stringify(order("B")), "ok"]);
  });

  test("a very long result stays whole under a budget that holds it", async () => {
    const calls = await reading([words(20_000), "ok"], { context: { maxTokens: 50_000 } });
    expect([toolResults(calls[2])[0] === words(20_000), offersRecall(calls[2])]).toEqual([true, false]);
  });
});

describe("when room runs short", () => {
  const growing = (steps, room) => steps.map((_, at) => fit(steps.slice(0, at + 1), room));
  const rewritesIn = (prompts) =>
    prompts.slice(1).filter((next, at) => !startsWith(next.messages, prompts[at].messages));

  test("half of it is freed at once, so that few turns change what was sent", () => {
    const prompts = growing(Array(60).fill([words(400)]));
    const rewrites = rewritesIn(prompts);
    expect(rewrites).toHaveLength(4);
    for (const { tokens } of rewrites) expect(tokens).toBeLessThan(0.55 * ROOM.tokens);
    expect(Math.max(...prompts.map(({ tokens }) => tokens))).toBeLessThanOrEqual(ROOM.tokens);
  });

  test("turns that references cannot shorten are due for a summary before they are left out, many at once", () => {
    const steps = Array(80).fill(["ok", words(300)]);
    const prompts = growing(steps);
    expect(rewritesIn(prompts)).toHaveLength(4);
    const lastWhole = prompts.findIndex(({ dropped }) => dropped > 0);
    expect(turnsToSummarize(transcriptOf(steps.slice(0, lastWhole)), ROOM)).toBeGreaterThan(10);
    expect(turnsToSummarize(transcriptOf(steps.slice(0, 20)), ROOM)).toBe(0);
  });

  test("a result is whole or says how to recall it, and one that was shortened never comes back", () => {
    const sizes = fc.array(fc.oneof(fc.nat(150), fc.nat(3000)), { minLength: 1, maxLength: 15 });
    fc.assert(
      fc.property(sizes, fc.constantFrom(1000, 2500), (counts, mostTokens) => {
        let before = [];
        const steps = counts.map((count) => [words(count)]);
        for (const { shown, dropped, recallable, tokens } of growing(steps, { tokens: 1000, mostTokens })) {
          for (const [at, text] of shown.entries()) {
            const number = dropped + at + 1;
            expect(text).toContain(
              recallable.includes(number) ? `recall, ref "result:${number}"` : steps[number - 1][0],
            );
          }
          expect(recallable).toEqual(expect.arrayContaining(before));
          expect(tokens).toBeLessThanOrEqual(mostTokens);
          before = recallable;
        }
      }),
      { seed: 6, numRuns: 100 },
    );
  });

  test("a result beyond the budget is read whole once, and costs the others nothing", async () => {
    const calls = await reading([order("A"), words(20_000), "ok"]);
    const [small, huge] = toolResults(calls[2]);
    expect([JSON.parse(small), huge === words(20_000)]).toEqual([order("A"), true]);
    expect(toolResults(calls[3])).toEqual([small, expect.stringMatching(/^word.{0,60}\[Shortened.*"result:2"/), "ok"]);
    expect(calls.map(offersRecall)).toEqual([false, false, false, true]);
  });

  const refusing = ({ messages }) => {
    if (JSON.stringify(messages).length > 50_000) throw new StepwellError("CONTEXT_OVERFLOW", "Too long.");
    return messages.at(-1).role === "tool" ? "done" : calling(["page", { n: 0 }]);
  };
  test.each([
    ["four times the budget", { context: { maxTokens: 2000 } }],
    ["the model's window", { models: { default: { contextTokens: 8000 } } }],
    ["what the provider turns out to take", { answers: undefined, model: refusing }],
  ])("a result beyond %s says where recall goes on", async (_, options) => {
    const last = (await reading([words(20_000)], options)).at(-1);
    const [, start, offset] = /^(.*)… \[Shortened.*"result:1", offset (\d+)\.]$/.exec(toolResults(last)[0]);
    expect(start.length).toBeGreaterThan(20_000);
    expect([start.length, words(20_000).startsWith(start), offersRecall(last)]).toEqual([Number(offset), true, true]);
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

  test("finds a field however it is punctuated, and takes a search for text", async () => {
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
