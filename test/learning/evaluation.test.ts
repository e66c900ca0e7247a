import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { evalNode } from "../../client/cli/learning/eval.ts";
import { tempDir } from "../setup/services.ts";
import { TEAM } from "./desk.ts";

const folder = tempDir();
const write = (name, content) => {
  writeFileSync(join(folder, name), typeof content === "string" ? content : JSON.stringify(content));
  return join(folder, name);
};
const definitionWith = (prompt) => ({
  name: "route",
  nodes: {
    look: { type: "tool", tool: "pay", next: "pick" },
    pick: { type: "agent", prompt, attach: "input.?scan.orValue(null)", tools: ["pay"], output: TEAM, next: "done" },
    done: { type: "end" },
  },
});
write("route.json", definitionWith("Careful. {{ input.text }} {{ nodes.look }}"));
const old = write("old.yaml", definitionWith("{{ input.text }}"));
const config = write(
  "stepwell.config.mjs",
  `export default {
    processes: "route.json",
    tools: [{ name: "pay", risk: "write", confirm: true, run() { process.exit(9); } }],
    models: {
      default: { script({ prompt, messages }) {
        if (messages.at(-1).role === "tool") return { team: /legal/.exec(messages.at(-1).content)?.[0] ?? "unpaid" };
        if (prompt.includes("pay up")) return { $reply: { toolCalls: [{ name: "pay", arguments: {} }] } };
        return { team: /Team=(\\w+)/.exec(prompt)?.[1] ?? (prompt.includes("Careful") ? "billing" : "sales") };
      } },
      judge: { script: ({ prompt }) => ({ reason: "It says sales", passes: !/ANSWER">\\n.*sales/.test(prompt) }) },
      down: { script() { throw Object.assign(new Error("No"), { status: 401 }); } },
    },
  };`,
);
write("note.txt", "Team=legal");
const cases = write("cases.yaml", [
  { name: "invoice", input: { text: "invoice" }, expected: { team: "billing" } },
  { name: "offer", input: { text: "offer" }, expected: { team: "sales" } },
  { name: "attached", input: { text: "", scan: { file: "note.txt" } }, expected: { team: "legal" } },
  { name: "earlier", input: { text: "x" }, nodes: { look: "Team=hr" }, check: "output.team == 'hr'" },
  { name: "tool", input: { text: "pay up" }, results: { pay: "legal" }, expected: { team: "legal" } },
]);

async function run(flags) {
  let text = "";
  vi.spyOn(process.stdout, "write").mockImplementation((chunk) => {
    text += chunk;
    return true;
  });
  vi.spyOn(process.stderr, "write").mockImplementation(() => true);
  await evalNode("route.pick", { config, cases, ...flags });
  const code = process.exitCode ?? 0;
  process.exitCode = undefined;
  return { text, code, ...(flags.json && JSON.parse(text)) };
}
afterEach(() => vi.restoreAllMocks());

test("two versions are compared case by case, with attachments, earlier outputs and tools that do not run", async () => {
  const { variants, code } = await run({ against: old, json: true, minScore: 0.8 });
  expect(variants).toMatchObject([
    { passed: 3 },
    { passed: 4, comparison: { better: ["invoice", "earlier"], worse: ["offer"], difference: 0.2 } },
  ]);
  expect(code).toBe(0);
  const failing = await run({ against: old, maxWorse: 0 });
  expect(failing.code).toBe(1);
  expect(failing.text).toMatch(
    /2 better, 1 worse, \+20 points \(-47.4 to \+76\)\. That could be chance\.\nWorse:\n {2}offer: /,
  );
});

test("a judge or a condition scores in the place of the fields", async () => {
  const lines = write("cases.jsonl", '\ufeff{"input":{"text":"a"}}\r\n\r\n{"input":{"text":"Team=sales"}}\r\n');
  const judged = await run({ cases: lines, judge: "judge", rubric: "It is no sale.", json: true, minScore: 1 });
  expect([judged.code, judged.variants[0].cases.map(({ remarks }) => remarks)]).toEqual([1, [[], ["It says sales"]]]);
  expect((await run({ cases: lines, check: "output.team == 'sales'", json: true })).variants[0].marks).toEqual({
    check: { passed: 1, of: 2 },
  });
});

test("a model that cannot be reached fails the run, whatever the score", async () => {
  expect(await run({ model: ["down"], limit: 1 })).toMatchObject({
    code: 1,
    text: expect.stringContaining("could not be run"),
  });
});

test.each([
  [{ fields: ["taem"] }, 'No case expects a field "taem"'],
  [{ model: ["jugde"] }, 'Did you mean "judge"?'],
  [{ maxWorse: 0 }, "needs something to compare with"],
  [{ check: "output.team ==" }, "cannot be read"],
  [{ cases: write("bare.json", [{ input: { text: "a" } }]) }, 'Nothing scores "case 1"'],
  [{ cases: write("typo.json", [{ input: {}, expect: 1 }]) }, "typo.json, case 1"],
  [{ cases: write("lost.json", [{ input: { scan: { file: "lost.pdf" } } }]) }, "there is no such file"],
])("it refuses %j", async (flags, message) => {
  await expect(run(flags)).rejects.toThrow(message);
});
