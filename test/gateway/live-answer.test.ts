import { asyncLocalStorage } from "@temporalio/activity";
import { expect, test } from "vitest";
import { Draft } from "../../activities/model/apis/draft.ts";
import { observeChats } from "../../activities/model/gateway/observers.ts";
import { LiveAnswer, splitReasoning } from "../../activities/model/gateway/reasoning-tags.ts";
import { delta, model, streams } from "./provider.ts";

/** What a watcher has been shown after each character, and at the end. */
function views(written, expects = {}) {
  const draft = new Draft();
  const live = new LiveAnswer(draft, { closingTag: false, json: false, ...expects });
  const seen = [...written].map((character) => {
    draft.content += character;
    return live.content;
  });
  live.finish(splitReasoning(draft).text);
  seen.push(live.content);
  for (const [at, view] of seen.entries()) expect(view.startsWith(seen[at - 1] ?? ""), "it only grows").toBe(true);
  return seen;
}

test.each([
  ["<think>Hm.</think>\nYes", {}, "Yes"],
  ["\n<reasoning>Hm.</reasoning><reasoning> So.</reasoning>Yes", {}, "Yes"],
  ["<think>Hm, and", {}, ""],
  ["Hm.</think>\n\nYes", { closingTag: true }, "Yes"],
  ['Hm.</think>{"a":1}', { json: true }, '{"a":1}'],
  ['{"tag":"</think>"}', { json: true }, '{"tag":"</think>"}'],
  ["<b>1 < 2</b>", {}, "<b>1 < 2</b>"],
  ["Write <think> and </think>.", {}, "Write <think> and </think>."],
])("%j with %j shows %j while it arrives, and nothing else", (written, expects, answer) => {
  expect(views(written, expects).slice(-2)).toEqual([answer, answer]);
});

test.each([
  ["Yes", { closingTag: true }],
  ["1 <", {}],
])("%j with %j is shown whole once it has ended", (written, expects) => {
  const [before, last] = views(written, expects).slice(-2);
  expect([before === written, last]).toEqual([false, written]);
});

test("a closing tag that nothing foretold is not shown, and the answer follows", () => {
  expect(views("Hm.</think>Yes").at(-1)).toBe("Hm.\n\nYes");
});

test.each([
  ["main", ["Hm.", ""]],
  ["Qwen3-4B-Thinking", ["", ""]],
])("of the model %s, which sends only the closing tag, observers see %j", async (name, expected) => {
  const thinks = delta({ content: "Hm." });
  const answers = streams(thinks, delta({ content: "</think>Yes" }, "stop"));
  const cut = streams(thinks);
  // A stream that is cut leaves the draft as a watcher saw it at that moment.
  const { ask } = await model({ model: name }, cut, answers, cut);
  const [activity, drafts] = [{}, []];
  observeChats(activity, ({ draft }) => drafts.push(draft));
  for (let call = 0; call < 3; call++) await asyncLocalStorage.run(activity, () => ask().catch(() => {}));
  expect(drafts.map(({ content }) => content)).toEqual([expected[0], "Yes", expected[1]]);
});
