import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { treeOf, treeText } from "../../client/cli/tree-view.ts";
import { decide, eventually, useEngine } from "../setup/engine.ts";
import { stepwell } from "../setup/programs.ts";
import { tempDir } from "../setup/services.ts";

let open: () => void;
const gate = new Promise<void>((resolve) => (open = resolve));

/** The goal `g` has the ideas `g.1` and `g.2`, of two leaves each. Those of `g.1` are blocked until told to "go". */
async function script({ prompt }) {
  const [, role, goal] = /^(Find|Plan|Do|Merge|Review) .*: (g[.\d]*)$/m.exec(prompt);
  const tasks = [1, 2].map((at) => ({ title: `${goal}.${at}`, goal: `${goal}.${at}` }));
  if (role === "Find") return { tasks };
  if (role === "Plan") return { tasks: tasks.map((task) => ({ ...task, split: false })) };
  if (role === "Merge") return `merged ${goal}`;
  if (role === "Review") return { feedback: "", accept: true };
  if (goal === "g.2.2") await gate;
  const blocked = goal.startsWith("g.1") && !/^go$/m.test(prompt);
  return { answer: blocked ? "no key" : "done", blocked };
}

const flat = (node) => [node, ...node.children.flatMap(flat)];
const standing = (root) => Object.fromEntries(flat(root).map(({ name, status, note }) => [name, [status, note]]));

describe.concurrent("on the whole engine", () => {
  const engine = useEngine({ script });

  test("task-tree starts by name, and stepwell tree follows it with its leaves and tokens", async () => {
    const instance = await engine.start("task-tree", { goal: "g" }, { id: "root", actor: "ann" });
    await instance.nextTask("help");
    await eventually(async () => standing(treeOf(await engine.records.tree("root")))).toEqual({
      root: ["in progress", "at delegate"],
      "g.1": ["blocked", "waits for a person"],
      "g.1.1": ["blocked", "no key"],
      "g.1.2": ["blocked", "no key"],
      "g.2": ["in progress", "at work"],
      "g.2.1": ["completed", undefined],
      "g.2.2": ["in progress", undefined],
    });
    const following = stepwell(["tree", "root", "--follow", "--json"], { STEPWELL_URL: engine.records.url });
    await following.says(/no key/);
    open();
    await decide(instance, "help", "retry", { comment: "go" });
    const { result, usage } = await instance.result();
    expect(result).toEqual({ answer: "merged g", accepted: true, blocked: [] });

    const { code, stdout } = await following.ended;
    expect(code).toBe(0);
    const last = JSON.parse(stdout.trim().split("\n").at(-1));
    expect(flat(last).map(({ status }) => status)).toEqual(Array(7).fill("completed"));
    const calls = Object.fromEntries(flat(last).map(({ name, usage }) => [name, usage.calls]));
    expect(calls).toEqual({ root: 15, "g.1": 7, "g.1.1": 2, "g.1.2": 2, "g.2": 5, "g.2.1": 1, "g.2.2": 1 });
    expect(last.usage).toMatchObject({ inputTokens: usage.inputTokens, outputTokens: usage.outputTokens });
  });

  test("a pattern that is copied out validates", async () => {
    const file = join(tempDir(), "survey.yaml");
    writeFileSync(file, (await stepwell(["pattern", "task-tree", "--as", "survey"]).ended).stdout);
    expect(await stepwell(["validate", file]).ended).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("survey,"),
    });
  });
});

describe("on the embedded database", () => {
  const run = ({ n }) => (n === 2 ? Promise.reject(Object.assign(new Error("odd\0one"), { nonRetryable: true })) : n);
  const each = (name, keys) => ({
    name,
    nodes: {
      each: { type: "tool", tool: "pick", args: { n: "{{ item }}" }, forEach: [0, 1, 2, 3], next: "done", ...keys },
      done: { type: "end" },
    },
  });
  const processes = [each("collecting", { onItemError: "collect" }), each("asking", { label: "n\0{{ item }}" })];
  const engine = useEngine({ processes, tools: [{ name: "pick", risk: "read", run }] }, { real: false });
  const rootOf = async ({ id }) => treeOf(await engine.records.tree(id));

  test("items without names are counted, and those that failed are listed with the cause", async () => {
    const instance = await engine.start("collecting");
    await instance.result();
    const text = treeText(await rootOf(instance));
    expect(text).toMatch(
      /└─ each +blocked +3 completed, 1 blocked\n +└─ item 2 +blocked +0 +TOOL_FAILED: .*odd\\u0000one$/,
    );
  });

  test("an item's charges have their estimated part apart", async () => {
    const instance = await engine.start("collecting");
    await instance.result();
    const itemOf = async () => (await engine.records.tree(instance.id))[0].items[0];
    await engine.sql(
      `insert into model_calls select gen_random_uuid(), tenant, uid, '2030-01-01', 'e', 1, 'each', $2, 'm', 'estimated',
         10, 4096, 0.5, now(), now(), null, array[uid] from instances where id = $1`,
      instance.id,
      (await itemOf()).visit,
    );
    const estimated = { calls: 1, inputTokens: 10, outputTokens: 4096, cost: 0.5 };
    expect((await itemOf()).usage).toEqual({ ...estimated, estimated });
  });

  test("an item is blocked while its incident is open, and stays so if the instance is cancelled", async () => {
    const instance = await engine.start("asking");
    await instance.nextTask("each");
    const statuses = async () => (await rootOf(instance)).children.map(({ name, status }) => `${name} ${status}`);
    const expected = ["n\u00000 completed", "n\u00001 completed", "n\u00002 blocked", "n\u00003 completed"];
    await eventually(statuses).toEqual(expected);
    await instance.cancel();
    await eventually(async () => (await rootOf(instance)).note).toBe("cancelled");
    expect(await statuses()).toEqual(expected);
  });
});
