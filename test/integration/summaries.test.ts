import { expect, test } from "vitest";
import { calling, toolResults } from "../core/cast.ts";
import { eventually, ofType, useEngine } from "../setup/engine.ts";

const failing = () => {
  throw Object.assign(new Error("The server had an error."), { status: 500 });
};
const summaries = [
  // The first summary gets two attempts.
  failing,
  failing,
  () => "",
  () => ({ $reply: { content: "BAD and then", finishReason: "length" } }),
];
const prompts = [];

function script({ prompt, messages }) {
  if (prompt.includes('<data layer="RECORD">')) return summaries.shift()?.() ?? "A good account.";
  prompts.push(prompt);
  if (prompt.endsWith("Go.")) return `${"And so on. ".repeat(30)}<part ${prompts.length}>`;
  return toolResults({ messages })[0] ?? calling(["recall", { search: "<part 1>" }]);
}

const engine = useEngine({
  script,
  processes: [
    {
      name: "long",
      context: { historyTokens: 300 },
      nodes: {
        work: { type: "agent", prompt: "Go.", next: "check" },
        check: { type: "human", assignees: ["ann"], decisions: { again: "work", read: "reader" } },
        reader: { type: "agent", prompt: "Read.", tools: ["recall"], next: "done" },
        done: { type: "end", result: "{{ nodes.reader }}" },
      },
    },
  ],
});

test("summaries run on their own queue, and a 500, a blank and a cut-off one lose nothing", async () => {
  const instance = await engine.start("long");
  const answer = async (decision) => {
    const task = await instance.nextTask("check");
    await instance.decide({ task: task.id, decision, actor: "ann" });
  };
  const problems = async () =>
    ofType(await engine.events(instance), "context.summarized").map(({ data }) => data.problem);
  const scheduled = async () =>
    (await engine.runs(instance))
      .flat()
      .flatMap((event) => event.activityTaskScheduledEventAttributes ?? [])
      .filter(({ activityType }) => activityType.name === "summarize");

  // Each round waits for its summary, so that the outcome does not depend on which worker is quicker.
  while ((await problems()).length < 4) {
    await answer("again");
    await instance.nextTask("check");
    await eventually(async () => (await scheduled()).length - (await problems()).length).toBe(0);
  }
  await answer("read");

  expect(JSON.parse((await instance.result()).result)).toMatchObject([
    { ref: "summary", text: expect.stringContaining("<part 1>") },
  ]);
  expect((await problems()).slice(0, 4)).toEqual([
    ...[/500/, /blank/, /length/].map((problem) => expect.stringMatching(problem)),
    undefined,
  ]);
  expect(new Set((await scheduled()).map(({ taskQueue }) => taskQueue.name))).toEqual(
    new Set(["stepwell-compression"]),
  );
  expect(prompts.at(-1)).toContain("A good account.");
  expect(prompts.join()).not.toContain("BAD");
});
