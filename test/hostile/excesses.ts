/** Inputs that are far beyond a limit, or that would run away without one. Each gives what the engine said to it. */
import { valueStoreOf } from "../../activities/files/value-store.ts";
import { readEntries } from "../../activities/knowledge/files/formats.ts";
import { pageOf } from "../../activities/logic/documents/html.ts";
import { piecesOf, plainText } from "../../activities/logic/documents/markdown.ts";
import { definitionFrom, simulate } from "../../client/testing/simulator/simulate.ts";
import { DEFAULT_LIMITS } from "../../workflows/contract/limits.ts";
import { render } from "../../workflows/definition/expressions/template.ts";

const MIB = 2 ** 20;
const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const nested = (levels) => JSON.parse("[".repeat(levels) + "]".repeat(levels));
const one = (node, more = {}) => ({
  name: "p",
  nodes: { work: { next: "done", ...node }, done: { type: "end" } },
  ...more,
});
const ending = (result) => `name: p\nnodes:\n  done:\n    type: end\n    result:\n${result.replace(/^/gm, "      ")}`;
const load = (source) => () => definitionFrom(source()) && "loaded";
const compute =
  (template, input = {}) =>
  () =>
    render(template, { input, now: "2030-01-01T00:00:00Z" });
const doubled = (seed, twice, end) =>
  `{{ cel.bind(x, ${seed}, ${`cel.bind(x, ${twice}, `.repeat(40)}${end}${")".repeat(41)} }}`;
const knowledge = (format, text) => () => `${readEntries(text(), format).entries.length} entries`;
const document = (text) => () => {
  const pieces = piecesOf(text());
  return pageOf(pieces) && pieces.map(plainText) && "read";
};

/** The failure or the incident that it comes to, or else what `otherwise` says of it. */
const run =
  (source, options = {}) =>
  async () => {
    const tools = [{ name: "look", risk: "read", run: options.look }];
    const p = await simulate(source, { model: () => "text", tools, ...options, input: options.input?.() });
    const { error, tasks } = p.status();
    return error ?? tasks[0]?.details ?? options.otherwise(p);
  };
const command = (body) => async () => {
  const p = await simulate(one({ type: "wait", message: "go" }));
  return p.send("message", { actor: "ann", ...body() });
};
const atOnce = (source) =>
  run(source, {
    hold: ["work"],
    processes: [{ ...one({ type: "tool", tool: "look", forEach: "range(1000)" }), name: "child" }],
    otherwise: (p) =>
      `${[p, ...p.descendants].flatMap(({ pending }) => pending).filter(({ type }) => type === "tool").length} at once`,
  });
const looping = (node, more) => one({ ...node, next: [{ when: "true", to: "work" }, "done"] }, more);
const calling = { $reply: { toolCalls: [{ name: "look" }] } };
const RUNAWAY = /^EXPRESSION_FAILED: .*too many steps/;
const LONG = "a".repeat(MIB);

/** By name: what must be said, and the attempt. */
export const EXCESSES = {
  "a definition of 20 MiB": [
    /larger than 1048576 bytes/,
    load(() => one({ type: "agent", prompt: "x".repeat(20 * MIB) })),
  ],
  "a definition of 30,000 nodes": [
    /has 30000 nodes/,
    load(() => ({ name: "p", nodes: Object.fromEntries(times(30_000, (n) => [`n${n}`, { type: "end" }])) })),
  ],
  "a definition nested 100,000 deep": [/nested/, load(() => ending("[".repeat(100_000) + "]".repeat(100_000)))],
  "a definition of a million tiny values": [
    /values and punctuation/,
    load(() => ending(`[${"0,".repeat(MIB - 100)}]`)),
  ],
  "a definition with nearly as many as are read": [/^loaded/, load(() => ending(`[${"0,".repeat(199_000)}]`))],
  "YAML aliases that multiply": [
    /aliases/,
    load(() => ending(`a0: &a0 [x]\n${times(40, (n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`).join("\n")}`)),
  ],
  "YAML aliases of a long text": [
    /aliases/,
    load(() => ending(`a: &a ${"x".repeat(500_000)}\nb: [${"*a, ".repeat(4000)}]`)),
  ],
  "YAML merges that multiply": [
    /aliases/,
    load(() =>
      ending(`a0: &a0 { x: 1 }\n${times(40, (n) => `a${n + 1}: &a${n + 1} { <<: [*a${n}, *a${n}] }`).join("\n")}`),
    ),
  ],
  "a YAML alias inside its own anchor": [/aliases/, load(() => ending("a: &a { <<: *a, b: [*a, *a] }"))],
  "a template of open quotes": [
    /no closing/,
    load(() => one({ type: "agent", prompt: `{{ ${'\\"'.repeat(250_000)}` })),
  ],
  "an expression nested 100,000 deep": [
    /^INVALID_DEFINITION: .*(depth|Depth|nested|characters)/,
    load(() => one({ type: "agent", prompt: `{{ ${"(".repeat(100_000)}1${")".repeat(100_000)} }}` })),
  ],
  "a duration of a million digits": [
    /must be a duration/,
    load(() => one({ type: "wait", for: "1".repeat(1_000_000) })),
  ],

  "an input of 20 MiB": [/^TOO_LARGE/, run(one({ type: "choice" }), { input: () => ({ text: "x".repeat(20 * MIB) }) })],
  "an input nested 100,000 deep": [/^TOO_LARGE/, run(one({ type: "choice" }), { input: () => nested(100_000) })],
  "an input that makes its schema's pattern backtrack": [
    /^INVALID_INPUT/,
    run(one({ type: "choice" }, { input: { type: "string", pattern: "^(\\w+\\s?)+$" } }), {
      input: () => `${"a".repeat(100_000)}!`,
    }),
  ],
  "an input of 80,000 items that must differ": [
    /^INVALID_INPUT: .*duplicate/,
    run(one({ type: "choice" }, { input: { type: "array", uniqueItems: true } }), {
      input: () => [[0], ...times(80_000, (n) => [n])],
    }),
  ],
  "an input 50 levels down a recursive schema": [
    /^INVALID_INPUT: .*must be array/,
    run(one({ type: "choice" }, { input: { type: "array", items: { $ref: "#" } } }), {
      input: () => JSON.parse(`${"[".repeat(50)}1${"]".repeat(50)}`),
    }),
  ],
  "an input whose schema is only itself": [
    /^INVALID_INPUT: .*refers to itself/,
    run(one({ type: "choice" }, { input: { $ref: "#" } })),
  ],
  "a command of 20 MiB": [/^TOO_LARGE/, command(() => ({ text: "x".repeat(20 * MIB) }))],
  "a command nested 100,000 deep": [/^TOO_LARGE/, command(() => ({ data: nested(100_000) }))],
  "a value of 65 MiB": [
    /^TOO_LARGE/,
    () => valueStoreOf(undefined, DEFAULT_LIMITS.fileBytes).put("x".repeat(65 * MIB)),
  ],

  "a loop with no end": [/^MAX_VISITS/, run(looping({ type: "choice" }))],
  "a model that never stops calling tools": [
    /^MAX_TURNS/,
    run(one({ type: "agent", prompt: "Go", tools: ["look"] }), { model: () => calling }),
  ],
  "a process that calls itself": [/^TOO_LARGE: .*callDepth/, run(one({ type: "call", process: "p", onError: "fail" }))],
  "a list of 200,000 items": [
    /^TOO_LARGE: .*forEachItems/,
    run(one({ type: "tool", tool: "look", forEach: "range(100000) + range(100000)" })),
  ],
  "a list of 100,000 items": [/^16 at once/, atOnce(one({ type: "tool", tool: "look", forEach: "range(100000)" }))],
  "a tree of a million steps": [/^64 at once/, atOnce(one({ type: "call", process: "child", forEach: "range(1000)" }))],
  "1,100 model calls": [
    /^BUDGET_EXCEEDED/,
    run(one({ type: "agent", prompt: "Go", reads: [], forEach: "range(1100)" })),
  ],
  "a prompt of a million characters": [
    /^TOO_LARGE/,
    run(one({ type: "agent", prompt: "{{ input.text }}" }), {
      input: () => ({ text: "word ".repeat(200_000) }),
      models: { default: { contextTokens: 128_000 } },
    }),
  ],
  "a long history and 500 entries of knowledge": [
    /^HISTORY within 2,000 tokens: true. Entries: 20/,
    run(one({ type: "agent", prompt: "Tell of tea", next: [{ when: "visits.work < 30", to: "work" }, "done"] }), {
      model: () => "A long answer. ".repeat(100),
      knowledge: times(500, (n) => ({ key: `tea ${n}`, value: "Tell of tea" })),
      otherwise(p) {
        const { tokens } = p.events.findLast(({ type }) => type === "context.selected").data;
        return `HISTORY within 2,000 tokens: ${tokens.HISTORY <= 2000}. Entries: ${p.context().KNOWLEDGE.length}`;
      },
    }),
  ],

  "loops within loops": [RUNAWAY, compute("{{ range(100000).map(a, range(100000).map(b, a + b)) }}")],
  "loops that swallow their failures": [
    RUNAWAY,
    compute("{{ input.all(a, input.all(b, input.all(c, a >= 0))) || true }}", times(20_000, Number)),
  ],
  "a text that doubles": [RUNAWAY, compute(doubled("'ab'", "x + x", "size(x)"))],
  "a list that doubles": [RUNAWAY, compute(doubled("[1]", "x + x", "size(x)"))],
  "a list that holds itself twice": [RUNAWAY, compute(doubled("[1]", "[x, x]", "x"))],
  "a comparison of two such lists": [
    RUNAWAY,
    compute(doubled("[[1], [1]]", "[[x[0], x[0]], [x[1], x[1]]]", "x[0] == x[1]")),
  ],
  "a join with a long separator": [RUNAWAY, compute("{{ range(400).map(n, '').join(input) }}", LONG)],
  "a long text that is split again and again": [RUNAWAY, compute("{{ range(1000).map(n, input.split('')) }}", LONG)],
  "a long text that is searched for half of itself": [
    RUNAWAY,
    compute("{{ input.lastIndexOf(input.substring(500000) + 'b') }}", LONG),
  ],
  "a template that repeats a long text": [RUNAWAY, compute("{{ input }} ".repeat(1000), LONG)],
  "a duration from a long text": [/needs a duration/, compute("{{ duration(input) }}", "1".repeat(100_000))],
  "a pattern that backtracks": [/^false/, compute("{{ input.matches('^(a+)+$') }}", `${LONG}!`)],

  "Markdown with emphasis that is never closed": [
    /never closed/,
    () => piecesOf(`${"**a ".repeat(40_000)}b**`).map(plainText),
  ],

  "knowledge in a CSV line of 50,000 columns": [
    /^1 entries/,
    knowledge("csv", () => `key,value${",".repeat(50_000)}\na,b`),
  ],
  "knowledge nested 100,000 deep": [
    /^INVALID_INPUT: .*(nested|deep)/,
    knowledge("jsonl", () => `{"key":"a","value":${"[".repeat(100_000)}${"]".repeat(100_000)}}`),
  ],
  "knowledge in quotes within quotes": [
    /^(TOO_LARGE|INVALID_INPUT): .*nested/,
    knowledge("md", () => `# a\n${">".repeat(100_000)} b`),
  ],
  "knowledge in open emphasis": [/^0 entries/, knowledge("md", () => `- ${"**a ".repeat(100_000)}`)],
  "knowledge with aliases that multiply": [
    /^INVALID_INPUT: .*alias/,
    knowledge(
      "md",
      () => `---\na0: &a0 [x]\n${times(40, (n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`).join("\n")}\n---\n- a: b`,
    ),
  ],
  "a document of quotes within quotes": [/^TOO_LARGE/, document(() => `${">".repeat(500_000)} a`)],
  "a document of lists within lists": [/^TOO_LARGE/, document(() => `${"- ".repeat(250_000)}a`)],
  "a document of emphasis within emphasis": [
    /^TOO_LARGE/,
    document(() => `${"*a **b ".repeat(30_000)}${" b** a*".repeat(30_000)}`),
  ],
  "a document of open emphasis": [/^read/, document(() => "*a ".repeat(100_000))],
  "a document of notes within notes": [/^TOO_LARGE/, document(() => `${"[^a]: ".repeat(100_000)}a`)],
  "a document of open formulas": [/^read/, document(() => `${"$a ".repeat(100_000)}\n\n${"a\n$$ b\n".repeat(20_000)}`)],
  "a document of open links": [/^read/, document(() => "[a](".repeat(50_000))],
  "a document with a wide and empty table": [
    /^TOO_LARGE/,
    document(() => `${"|a".repeat(20_000)}\n${"|-".repeat(20_000)}\n${"a\n".repeat(20_000)}`),
  ],
};
