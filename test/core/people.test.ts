/** `person(id)`, and who may start a process or speak in its conversation. */
import { expect, test } from "vitest";
import { OK } from "./cast.ts";
import { agent, forbidden, human, made, start, tool, waiting } from "./office.ts";

const people = {
  ann: {
    name: "Ann Abel",
    email: "ann@example.com",
    manager: "mgr",
    costCentre: "CC-1",
    away: { until: "2000-01-01", substitute: "cfo" },
  },
  mgr: { name: "Max Meier", manager: "cfo", roles: ["manager"] },
  cfo: { name: "Cy Fox" },
  ops: { roles: ["admin"] },
};
const STARTER = "person(instance.startedBy)";

test("person() gives profiles to assignees, guards, arguments, items and prompts", async () => {
  const run = await start(
    {
      check: human(`{{ person(${STARTER}.manager).manager }}`, [
        { when: `${STARTER}.costCentre == "CC-1"`, to: "book" },
        "done",
      ]),
      book: tool("book", ["{{ ['mgr', 'cfo'].map(id, person(id).name) }}", `{{ ${STARTER} }}`], "each"),
      each: tool("look", "{{ person(item).name }}", "write", { forEach: ["cfo", "nobody"], key: "person(item).id" }),
      write: agent("done", { prompt: `Greet {{ ${STARTER}.name }}` }),
    },
    { people },
  );
  await run.decide("check", "ok", "cfo");
  const { away, ...ann } = people.ann;
  expect(made(run, "book")).toEqual([[["Max Meier", "Cy Fox"], { ...ann, id: "ann", roles: [] }]]);
  expect(made(run, "look")).toEqual(["Cy Fox", null]);
  expect(run.trace.modelCalls[0].prompt).toContain("Ann Abel");
});

test("a requester without a manager leaves an incident", async () => {
  const run = await start({ check: human(`{{ ${STARTER}.manager }}`, "done") }, { people, actor: "cfo" });
  expect(waiting(run)).toEqual(["NO_ASSIGNEE at check"]);
});

test.each([
  ["mgr", undefined],
  ["ops", undefined],
  ["ann", "FORBIDDEN"],
])("access.start lets %s start: %s", async (actor, code) => {
  const run = await start({ a: agent("done") }, { people, actor, top: { access: { start: "role:manager" } } });
  expect(run.status().error?.code).toBe(code);
});

test.each([
  [undefined, "ann", OK],
  [undefined, "mgr", forbidden("It has to come from ann")],
  [undefined, "ops", forbidden("It has to come from ann")],
  ["role:manager", "mgr", OK],
  ["role:manager", "ann", OK],
])("a conversation with from: %s answers %s with %j", async (from, actor, answer) => {
  const chat = { type: "conversation", from, rooms: { talk: { purpose: "Talk", topic: "anything" } } };
  const options = { people, model: () => ({ offTopic: true }) };
  const run = await start({ chat: { ...chat, timeout: "1d", onTimeout: "done" } }, options);
  expect(await run.send("message", { actor, text: "Hello" })).toMatchObject(answer);
});
