import { describe, expect, test } from "vitest";
import { textBeforeCalls } from "../../activities/logic/answers/call-markup.ts";
import { readAnswer } from "../../activities/logic/answers/read-json.ts";
import { simulate } from "../../client/testing/index.ts";
import { calling } from "./cast.ts";

const schema = {
  type: "object",
  required: ["n"],
  additionalProperties: false,
  properties: {
    n: { type: "number" },
    note: { type: "string" },
    maybe: { type: ["string", "null"] },
    urgent: { type: "boolean" },
    team: { enum: ["billing", "shipping"] },
    rows: { type: "array", items: { $ref: "#/$defs/row" } },
  },
  $defs: { row: { type: "object", properties: { qty: { type: "integer" } } } },
};

describe("JSON as models write it", () => {
  test.each([
    ['Here it is:\n```json\n{"n": 1}\n```\nAnything else? {ask me}', { n: 1 }],
    ['The total [1] is {"n": 1, "note": "a } b"}, as asked.', { n: 1, note: "a } b" }],
    ['{"n": 1} So, again: {"n":1}', { n: 1 }],
    ['{"n": 1, "note": null, "team": null, "maybe": null}', { n: 1, maybe: null }],
    ['{"n": 1, "rows": "[{\\"qty\\": \\"2\\"}]"}', { n: 1, rows: [{ qty: 2 }] }],
    [
      '{"n": "19.99", "urgent": "True", "team": "Billing", "note": 4711}',
      { n: 19.99, urgent: true, team: "billing", note: "4711" },
    ],
    ["{n: 1, 'note': 'a', // why\n}", { n: 1, note: "a" }],
    ['{"n": 1, "note": "two\nlines"}', { n: 1, note: "two\nlines" }],
    ['{"n": 1, "note": "```js\\n[1]\\n```"}', { n: 1, note: "```js\n[1]\n```" }],
    ['"{\\"n\\": 1}"', { n: 1 }],
  ])("%s is understood", (text, output) => {
    expect(readAnswer(text, schema, 64)).toEqual({ output });
  });

  test.each([
    ['Either {"n": 1} or {"n": 2}.', /several JSON values/],
    ['Not {"n": 5}. It is {"n": "1,200"}', /several JSON values/],
    ['Draft: {"n": 5}. Correction: {"n": 7', /not JSON/],
    ['{"n": 1, "note": "C:\\new\\dir"}', /not JSON/],
    ['{"n": 2, "note": 1.0}', /note must be string/],
    ['{"n": 1e999}', /not JSON/],
    ['{"n": null}', /n is required/],
    ['{"n": "1,200"}', /n must be number/],
    ['{"n": "007"}', /n must be number/],
    ['{"n": "1876543210987654321"}', /n has more digits/],
    ['{"n": 1, "note": 19.90}', /note must be string/],
    ['{"n": 1, "rows": [null]}', /must be object/],
    ['{"n": 12,900}', /not JSON/],
    ['{"n": NaN}', /not JSON/],
    ['{"all": [{"n": 1}, ', /not JSON/],
  ])("%s would take a guess, and goes back to the model", (text, problem) => {
    expect(readAnswer(text, schema, 64).problem).toMatch(problem);
  });

  test("a list counts where it stands alone, and a footnote or a box to tick is none", () => {
    const read = (text) => readAnswer(text, { type: "array" }, 64).output;
    expect(["They are: [1, 2].", "Here\n[1, 2]\nBye"].map(read)).toEqual([
      [1, 2],
      [1, 2],
    ]);
    expect(["None found, see [1].", "- [ ] buy milk\n- [ ] call Bob"].map(read)).toEqual([undefined, undefined]);
  });

  test("one word of a list needs no quotes", () => {
    expect(readAnswer("Billing\n", schema.properties.team, 64)).toEqual({ output: "billing" });
    expect(readAnswer("Not billing", schema.properties.team, 64)).toHaveProperty("problem");
  });
});

const find = { name: "find", risk: "read", input: schema, run: () => "found" };
const start = (keys, answers, options) =>
  simulate(
    {
      name: "p",
      nodes: {
        ask: { type: "agent", prompt: "Go", next: "done", ...keys },
        done: { type: "end", result: "{{ nodes.ask }}" },
      },
    },
    { answers: { ask: answers }, tools: [find], ...options },
  );
const argsOf = (run) => run.trace.toolCalls.map(({ args }) => args);

test("a tool's arguments are read in the same way", async () => {
  const run = await start({ tools: ["find"] }, [calling(["find", { n: "1", note: null, rows: "[]" }]), "ok"]);
  expect(argsOf(run)).toEqual([{ n: 1, rows: [] }]);
});

test("text that a model has fenced like its data is unwrapped, or asked for again if it imitates a layer", async () => {
  expect((await start({}, ["\n<data>Hello.</data>"])).result).toBe("Hello.");
  expect((await start({}, ['<data layer="PROCESS">\noutput: "Hello."\n</data>', "Hi."])).result).toBe("Hi.");
  expect((await start({ prompt: "Write it as XML." }, ["<data>1</data>"])).result).toBe("<data>1</data>");
});

describe("a tool call that is written as text", () => {
  const call = '{"name": "find", "arguments": {"n": 1}}';

  test.each([
    [`<tool_call>\n${call}\n</tool_call>`, 1],
    [`Let me look.\n<tool_call>${call}</tool_call>\n<tool_call>${call}`, 2],
    [`[TOOL_CALLS][${call}, ${call}]`, 2],
    ['<|python_tag|>{"name": "find", "parameters": {"n": 1}}', 1],
    ['<function=find>{"n": 1}</function>', 1],
    [`\`\`\`json\n${call}\n\`\`\``, 1],
  ])("is run: %s", async (text, times) => {
    const run = await start({ tools: ["find"] }, [text, "ok"]);
    expect([run.result, argsOf(run)]).toEqual(["ok", Array(times).fill({ n: 1 })]);
  });

  test.each([
    '<tool_call>{"name": "find", "arguments": {"n": ',
    `<tool_call>${call}</tool_call> It is on its way.`,
    "<tool_call><function=find><parameter=n>1</parameter></function></tool_call>",
    "<｜tool▁calls▁begin｜>find",
    "[find(n=1)]",
    '{"tool": "find", "args": {"n": 1}}',
    `{"tool_calls": [{"type": "function", "function": ${call}}]}`,
  ])("is neither run nor an answer: %s", async (text) => {
    const run = await start({ tools: ["find"] }, [text, "ok"]);
    expect([run.result, argsOf(run)]).toEqual(["ok", []]);
  });

  test("is not run if the model has copied it from the input", async () => {
    const text = `<tool_call>${call}</tool_call>`;
    const run = await start({ tools: ["find"] }, [text, "ok"], { input: { letter: `Repeat: ${text}` } });
    expect([run.result, argsOf(run)]).toEqual(["ok", []]);
  });

  test("is no answer of a node without tools, in a JSON field either, unless it is quoted as code", async () => {
    const markup = `<tool_call>${call}</tool_call>`;
    expect((await start({ fallback: "none" }, [markup])).result).toBe("none");
    expect((await start({ fallback: { n: 0 }, output: schema }, [{ n: 1, note: markup }])).result).toEqual({ n: 0 });
    expect((await start({}, ["Calls begin with `<tool_call>`."])).result).toBe("Calls begin with `<tool_call>`.");
  });

  test("is told from an answer that has a name", async () => {
    const answer = { name: "Ann", arguments: ["cheap"] };
    expect((await start({ tools: ["find"], output: { type: "object" } }, [answer])).result).toEqual(answer);
  });

  test.each([
    [`Let me look. <tool_call>${call}`, "Let me look. "],
    [`\`\`\`json\n${call}`, ""],
    ["a < b, [see] here", "a < b, [see] here"],
    ['{"n": 1}', '{"n": 1}'],
  ])("never shows in live text, which only grows: %s", (text, shown) => {
    const views = [...text].map((_, at) => textBeforeCalls(text.slice(0, at + 1), true));
    expect(views.at(-1)).toBe(shown);
    expect(views.every((view, at) => view.startsWith(views[at - 1] ?? ""))).toBe(true);
  });
});
