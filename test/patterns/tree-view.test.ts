import { expect, test } from "vitest";
import { adviceFor, fittedTo, foldedAt, treeOf, treeText } from "../../client/cli/tree-view.ts";

const usage = (inputTokens) => ({ calls: 1, inputTokens, outputTokens: 5, cost: 0 });
const row = (id, parent, status, more = {}) => ({
  ...{ id, parent, status, label: null, node: "delegate", nodes: [], progress: {}, items: [], usage: usage(95) },
  ...more,
});
const leaf = (label, status, reason = null) => ({ node: "work", label, status, reason, usage: usage(5) });
const tree = treeOf([
  row("root", null, "running", {
    nodes: ["delegate"],
    usage: usage(12_340),
    progress: { delegate: { pending: 4, running: 1, completed: 0, blocked: 1 } },
  }),
  row("a", "root", "interrupted", {
    label: "市场",
    items: [leaf("prices", "completed"), leaf("two\nlines\x1b[2J", "blocked", "no key")],
  }),
  row("b", "root", "queued"),
]);

test("a tree is one line for each node, in which a model's text stays text", () => {
  expect(treeText(tree).split("\n")).toEqual([
    "TASK                      STATUS       TOKENS",
    "root                      in progress  12,345  at delegate",
    "├─ 市场                   blocked      100     waits for a person",
    "│  ├─ prices              completed    10",
    "│  └─ two lines\\u001b[2J  blocked      10      no key",
    "├─ b                      pending      100     queued",
    "└─ 4 more                 pending",
  ]);
});

test("levels that are left out are counted", () => {
  expect(foldedAt(tree, 0)).toMatchObject({ children: [], folded: { blocked: 2, completed: 1, pending: 2 } });
  expect(treeText(foldedAt(tree, 1))).toContain("waits for a person; below: 1 completed, 1 blocked");
});

test("a live frame takes as many whole levels as fit the screen", () => {
  const lines = (most, depth = Number.POSITIVE_INFINITY) => treeText(fittedTo(tree, most, depth)).split("\n").length;
  expect([lines(4), lines(5), lines(6), lines(7), lines(50, 1)]).toEqual([2, 5, 5, 7, 5]);
});

test("a tree says where to look only while a part of it waits for a person", () => {
  const advice = (status) => adviceFor([row("root", null, "running"), row("a", "root", status)]);
  expect([advice("interrupted"), advice("running")]).toEqual([expect.stringContaining("stepwell status root"), ""]);
});
