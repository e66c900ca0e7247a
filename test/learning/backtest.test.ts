import { expect, test } from "vitest";
import { backtestOne } from "../../client/testing/backtest/backtest.ts";
import { recordingOf } from "../../client/testing/backtest/recording.ts";
import { definitionFrom, simulate, stageOf } from "../../client/testing/simulator/simulate.ts";

const CLAIM = `
name: claim
nodes:
  read:
    type: agent
    prompt: "How much? {{ input.text }}"
    output: { type: object, required: [amount], properties: { amount: { type: number } } }
    next: [{ when: nodes.read.amount > 1000, to: approve }, { to: pay }]
  approve:
    type: human
    assignees: "role:finance"
    timeout: 5d
    onTimeout: refused
    decisions: { yes: pay, no: refused, again: { back: read } }
  pay: { type: tool, tool: pay, args: { amount: "{{ nodes.read.amount }}" }, next: letters }
  letters: { type: agent, forEach: [a, b], onItemError: collect, prompt: "Write {{ item }}", next: paid }
  paid: { type: end, result: { receipt: "{{ nodes.pay }}", letters: "{{ nodes.letters }}", at: "{{ now }}" } }
  refused: { type: end, result: refused }
`;
const people = { ann: { roles: ["finance"] }, ops: { roles: ["admin"] } };

async function recorded(id, amounts, play = async () => {}) {
  let failures = id === "retried" ? 1 : 0;
  const run = () =>
    failures-- > 0 ? Promise.reject(Object.assign(new Error("down"), { nonRetryable: true })) : `receipt of ${id}`;
  const answers = { read: amounts.map((amount) => ({ amount })), letters: ["Dear A", "Dear B"] };
  const instance = await simulate(CLAIM, { people, input: { text: id }, answers, tools: [{ name: "pay", run }] });
  await play(instance);
  return recordingOf(id, instance.events);
}

const recordings = await Promise.all([
  recorded("small", [200]),
  recorded("medium", [700]),
  recorded("retried", [100], (run) => run.decide("pay", "retry", "ops")),
  recorded("slow", [2000], (run) => run.wait("3d").then(() => run.decide("approve", "yes", "ann"))),
  recorded("redone", [9000, 3000], (run) =>
    run.decide("approve", "again", "ann").then(() => run.decide("approve", "yes", "ann")),
  ),
  recorded("expired", [4000], (run) => run.wait("6d")),
  recorded("cancelled", [4000], (run) => run.cancel()),
  recorded("open", [4000]),
]);

/** The stage knows nobody, as where roles come with tokens, and its tool must never run. */
async function differences(from, to, own = CLAIM) {
  const { fakes } = stageOf(CLAIM, { tools: [{ name: "pay", run: () => expect.unreachable() }] });
  const [before, after] = [definitionFrom(own), definitionFrom(CLAIM.replace(from, to))];
  const all = [];
  for (const recording of recordings) all.push(await backtestOne(fakes, recording, before, after));
  return Object.fromEntries(
    all
      .filter(({ verdict }) => verdict !== "same")
      .map((one) => [one.id, one.verdict === "changed" ? one.differences : one.verdict]),
  );
}

test("an unchanged definition, or one that only routes through a new node, changes nothing", async () => {
  expect(await differences("", "")).toEqual({});
  expect(await differences("next: letters }", "next: gate }\n  gate: { type: choice, next: letters }")).toEqual({});
});

test("a lower limit sends one more to approval", async () => {
  expect(await differences("> 1000", "> 500")).toEqual({
    medium: ["after read comes approve, where it was pay, letters, paid", "it is open, where it was completed"],
  });
});

test("a higher limit reaches a write for which nothing is recorded", async () => {
  const found = await differences("> 1000", "> 5000");
  expect(found.slow[0]).toBe("after read comes pay, letters, paid, where it was approve, pay, letters, paid");
  expect(found.open).toContain("nothing is recorded for pay, so the replay stops there");
});

test("other arguments, assignees, deadlines and checks are differences", async () => {
  expect(
    (await differences('amount: "{{ nodes.read.amount }}"', 'amount: "{{ nodes.read.amount * 0.9 }}"')).small,
  ).toEqual(['pay calls pay with {"amount":180}, where it was {"amount":200}']);
  expect((await differences("role:finance", "ops")).slow).toEqual(
    expect.arrayContaining([
      "approve asks ops, where it was role:finance",
      "decide by ann at approve is refused: FORBIDDEN",
    ]),
  );
  expect(Object.keys(await differences("timeout: 5d", "timeout: 2d"))).toEqual(["slow"]);
  expect(Object.keys(await differences("    output:", "    check: output.amount < 5000\n    output:"))).toEqual([
    "redone",
  ]);
});

test("an instance that its own version does not repeat is not judged", async () => {
  expect(await differences("", "", CLAIM.replace("> 1000", "> 500"))).toEqual({ medium: "unrepeatable" });
});

const ORDER = `
name: order
on:
  amended: { from: anyone, back: vet }
nodes:
  vet: { type: call, process: vetting, next: approve }
  approve: { type: human, assignees: ann, timeout: 2d, onTimeout: late, decisions: { yes: ship } }
  ship: { type: tool, tool: ship, forEach: [a, b], args: { part: "{{ item }}" }, next: sign }
  sign: { type: human, assignees: ops, decisions: { ok: done } }
  done: { type: end }
  late: { type: end }
`;
const VETTING = "{ name: vetting, nodes: { slow: { type: wait, for: 3d, next: done }, done: { type: end } } }";
const TALK = `
name: talk
nodes:
  chat: { type: conversation, timeout: 1h, onTimeout: gone, rooms: { bye: { purpose: Leave, next: done } } }
  done: { type: end }
  gone: { type: end }
`;

/** Plays one instance, and gives what a changed definition makes of it. */
async function played(text, play) {
  const options = { people, processes: [VETTING], tools: [{ name: "ship", run: () => 1, compensate: "none" }] };
  const run = await simulate(text, options);
  await play(run);
  const [{ fakes }, recording] = [stageOf(text, options), recordingOf("one", run.events)];
  return async (from = "", to = "") => {
    const found = await backtestOne(fakes, recording, definitionFrom(text), definitionFrom(text.replace(from, to)));
    return found.verdict === "changed" ? found.differences : found.verdict;
  };
}

async function approveOnDayFour(run) {
  await run.wait("4d");
  await run.decide("approve", "yes", "ann");
}

test("a deadline counts from the real end of the slow step before it", async () => {
  const under = await played(ORDER, approveOnDayFour);
  expect(await under()).toBe("same");
  expect(await under("timeout: 2d", "timeout: 30h")).toBe("same");
  expect(await under("timeout: 2d", "timeout: 20h")).toContain("after approve comes late, where it was ship, sign");
});

test("a forEach that makes fewer calls is a difference", async () => {
  const under = await played(ORDER, approveOnDayFour);
  expect(await under("[a, b]", "[a]")).toEqual(["ship makes 1 call, where it was 2"]);
});

test("a decision that was taken back is replayed", async () => {
  const under = await played(ORDER, async (run) => {
    await run.wait("4d");
    const { id } = run.task("approve");
    await run.decide("approve", "yes", "ann");
    expect(await run.send("retract", { task: id, actor: "ann" })).toEqual({ ok: true });
    await run.decide("approve", "yes", "ann");
  });
  expect(await under()).toBe("same");
});

test("a step that a handler restarted is replayed", async () => {
  const under = await played(ORDER, async (run) => {
    await run.wait("1d");
    expect(await run.send("message", { name: "amended", actor: "ann" })).toMatchObject({ ok: true });
    await approveOnDayFour(run);
  });
  expect(await under()).toBe("same");
});

test("a conversation that timed out is replayed", async () => {
  expect(await (await played(TALK, (run) => run.wait("2h")))()).toBe("same");
});
