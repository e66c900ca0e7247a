import { expect, test } from "vitest";
import { desk, TEAM, triage } from "./desk.ts";

const TICKET = { text: "My invoice is wrong" };
const text = { type: "string" };
const correctingWith = (form) => ({ decisions: { agree: "routed", correct: { to: "routed", form } } });

test("a form's own fields do not keep a correction from an output that allows no others", async () => {
  const form = { ...TEAM, properties: { team: text, why: text } };
  const output = { ...TEAM, additionalProperties: false };
  const run = await desk(triage({ classify: { output }, check: correctingWith(form) })).start(TICKET, "sales");
  await run.decide("check", "correct", "dana", { data: { team: "billing", why: "It is about an invoice" } });
  expect(run.result.team).toBe("billing");
});

test("a correction that fits the form and not the output is refused, and the task stays open", async () => {
  const output = { ...TEAM, properties: { team: { enum: ["sales", "billing"] } } };
  const run = await desk(triage({ classify: { output }, check: correctingWith(TEAM) })).start(TICKET, "sales");
  const correct = (team) =>
    run.send("decide", { task: run.task().id, decision: "correct", actor: "dana", data: { team } });
  expect(await correct("Billing")).toMatchObject({ code: "INVALID_INPUT", message: expect.stringContaining("team") });
  await correct("billing");
  expect(run.result).toEqual({ team: "billing" });
});

test("agreeing with a form that has only some of the answer's fields corrects nothing", async () => {
  const output = { ...TEAM, properties: { team: text, reason: text } };
  const check = { form: TEAM, decisions: { agree: "routed" }, autonomy: undefined };
  const answer = { team: "billing", reason: "An invoice" };
  const run = await desk(triage({ classify: { output }, check })).start(TICKET, "", { model: () => answer });
  await run.decide("check", "agree", "dana", { data: { team: "billing" } });
  expect(run.result).toEqual(answer);
});
