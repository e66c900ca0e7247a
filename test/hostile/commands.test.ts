import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { definitionFrom, simulate } from "../../client/testing/simulator/simulate.ts";
import { COMMAND_NAMES } from "../../workflows/contract/commands.ts";
import { failureOf } from "../../workflows/contract/errors.ts";
import { claimOf, sign, verify } from "../../workflows/contract/signing.ts";
import { answerOf } from "../../workflows/engine/queries.ts";
import { eventsOf, OK, people, refused } from "../core/cast.ts";
import { damagedValue, expectClear, jsonWith, runs, Tally, TIMEOUT_MS, text } from "./inputs.ts";

const process = definitionFrom(`
name: p
nodes:
  draft: { type: agent, prompt: "Write {{ working }}", next: review }
  review:
    type: human
    assignees: ["role:finance"]
    form: { type: object, properties: { code: { type: string } } }
    decisions: { approve: paid, revise: { back: draft } }
  paid: { type: wait, message: paid, match: message.data.amount > 0, next: done }
  done: { type: end, result: "{{ nodes.review }}" }`);
const start = (limits = {}) => simulate(process, { people, model: () => "text", roundTrips: true, limits });

const task = "t1-sim";
const SAMPLES = {
  decide: { task, decision: "approve", actor: "ann", comment: "Fine", data: { code: "x" }, commandId: "one" },
  routeTo: { to: "done", actor: "ops", data: {}, comment: "Go" },
  routeBack: { to: "draft", task, actor: "ann", then: "return", force: false },
  retract: { task, actor: "ann" },
  reassign: { task, to: "bob", mode: "delegate", from: "ann", actor: "ann" },
  message: { name: "paid", text: "Paid", data: { amount: 1 }, actor: "eve", signature: "v1" },
  retry: { node: "draft", code: "TIMEOUT", actor: "ops" },
  upgrade: { version: 1, map: { draft: "draft" }, dryRun: true, actor: "ops" },
  complete: { result: { a: 1 }, actor: "ops" },
  compensate: { actor: "ops", comment: "Undo" },
  pause: { actor: "ops", comment: "Wait" },
  resume: { actor: "ops", comment: "Go" },
};

test("every command is answered and on record, and a refusal changes nothing", { timeout: TIMEOUT_MS }, async () => {
  expect(Object.keys(SAMPLES).sort()).toEqual(COMMAND_NAMES.toSorted());
  const tally = new Tally();
  const damaged = Object.entries(SAMPLES).map(([name, body]) => fc.tuple(fc.constant(name), damagedValue([body])));
  const command = fc.oneof(...damaged, fc.tuple(fc.oneof(text, fc.constantFrom(...COMMAND_NAMES)), jsonWith()));
  const property = fc.asyncProperty(fc.array(command, { minLength: 5, maxLength: 8 }), async (commands) => {
    const p = await start();
    for (const [name, body] of commands) {
      const [before, events] = [[p.status(), p.context()], p.events.length];
      const isJudged = p.state.status.closedAt === undefined && !answerOf(p.state, body?.commandId);
      const answer = await p.send(name, body);
      tally.add(answer.code ?? "ok");
      if (isJudged) expect(p.events[events].type).toBe(answer.ok ? "command.accepted" : "command.refused");
      if (answer.ok) continue;
      expect(answer.code).not.toBe("INTERNAL");
      expectClear(answer.message);
      expect([p.status(), p.context()]).toEqual(before);
    }
  });
  await fc.assert(property, runs(0.075));
  expect(tally.missing(["ok", "INVALID_COMMAND", "FORBIDDEN", "TASK_CLOSED"])).toEqual([]);
});

test("a value that cannot be made a string is refused like any other", async () => {
  const p = await start();
  expect(await p.send("reassign", { ...SAMPLES.reassign, mode: { toString: 1 } })).toEqual(refused("INVALID_COMMAND"));
});

describe("with a signing key", () => {
  const [key, addressee] = ["k".repeat(32), { tenant: "default", id: "simulated" }];
  const real = { task, decision: "revise", actor: "ann", commandId: "one" };
  const signed = (body, by = key) => ({ ...body, signature: sign(by, addressee, claimOf("decide", body), 4e12) });

  /** Hands in the commands at once, and checks their signatures as a storage worker does. */
  async function send(p, ...bodies) {
    p.holds = ({ type }) => type === "admit";
    const answers = bodies.map((body) => p.post("decide", body));
    await p.settle();
    for (let effect = p.pending.find(p.holds); effect; effect = p.pending.find(p.holds)) {
      try {
        verify([key], addressee, effect.request.proof);
        await p.perform(effect);
      } catch (error) {
        p.pending = p.pending.filter((other) => other !== effect);
        p.feed({ type: "result", effect: effect.id, settled: { failure: failureOf(error) } });
      }
      await p.settle();
    }
    return answers.map((answer) => answer());
  }

  describe.each([
    ["unsigned", real, "FORBIDDEN"],
    ["signed with another key", signed(real, "another"), "FORBIDDEN"],
    ["altered", { ...signed(real), decision: "approve" }, "FORBIDDEN"],
    ["refused before its signature matters", { ...signed(real), task: "t9" }, "TASK_CLOSED"],
    ["malformed", { commandId: "one" }, "INVALID_COMMAND"],
  ])("a command that is %s takes no id from a signed one", (_, forged, code) => {
    test.each(["before", "with"])("sent %s it", async (when) => {
      const p = await start();
      const answers =
        when === "with"
          ? await send(p, forged, signed(real))
          : [...(await send(p, forged)), ...(await send(p, signed(real)))];
      expect(answers).toEqual([refused(code), OK]);
      expect([answerOf(p.state, "one"), eventsOf(p, "routed.back").length]).toEqual([OK, 1]);
    });
  });

  test.each([
    [real, OK],
    [{ ...real, task: "t9" }, refused("TASK_CLOSED")],
    [{ ...real, actor: "dan" }, refused("FORBIDDEN")],
  ])("a signed command is judged once, however many forgeries come before its repeat: %j", async (body, first) => {
    const p = await start({ commandAnswers: 3 });
    expect(await send(p, signed(body), signed(body))).toEqual([first, first]);
    await send(p, ...[1, 2, 3, 4].map((n) => ({ commandId: `junk ${n}` })));
    expect(await send(p, signed(body))).toEqual([first]);
    expect(p.events.filter(({ data }) => data.commandId === "one")).toHaveLength(1);
  });
});
