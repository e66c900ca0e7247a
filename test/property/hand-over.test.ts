/** Begins on the sealed engine's pure core, hands over after each number of moves in turn, and ends on the current one. */
import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { simulate } from "../../client/testing/index.ts";
import * as fixed from "../fixtures/crossing-cases.mjs";
import { tokenOf } from "./model.ts";
import { blocks, definitionOf, tableOf } from "./processes.ts";
import { handOver, useSealedEngine } from "./sealed-engine.ts";
import { CASES, PARAMETERS, TIMEOUT_MS } from "./settings.ts";

const copy = (value) => JSON.parse(JSON.stringify(value));
const MOST_MOVES = 2000;

afterEach(() => vi.restoreAllMocks());

/** `move` does one thing, and gives false once there is nothing left to do. */
async function play(engines, start, move, handOverAt) {
  engines.areOld = handOverAt !== "never old";
  const run = await start();
  const members = () => [run, ...run.descendants];
  let [moves, handedOver] = [0, 0];
  do {
    await catchUp(members);
    if (moves >= handOverAt) {
      engines.areOld = false;
      handedOver += members().filter(handOver).length;
      await catchUp(members);
    }
    if (moves > MOST_MOVES) throw new Error("The instance does not end.");
  } while (await move(run, members(), moves++));
  const { toolCalls, compensations, modelCalls } = run.trace;
  // The sealed engine does not announce whom it awaits.
  const events = members().map((member) =>
    member.events
      .filter(({ type }) => type !== "task.assigned")
      .map(({ type, node, visit }) => `${type} ${node} ${visit}`),
  );
  const outcome = { result: run.result, events, toolCalls, compensations, modelCalls };
  const returns = run.events.some(({ type, data }) => type === "routed.back" && data.then === "return");
  return { moves, handedOver, returns, outcome: copy(outcome) };
}

/** The engines look things up at different times, so a look-up is no move. Nor is the timer that wakes a migrated instance. */
async function catchUp(members) {
  for (const member of members()) {
    while (member.store());
    const lookUp = member.pending.find(
      ({ type, request }) => type === "people" || type === "calls" || request.at === 0,
    );
    if (!lookUp) continue;
    await member.perform(lookUp);
    return catchUp(members);
  }
}

/** It ends, no write is compensated twice, and none that the result names has been compensated. */
function expectSound({ result, compensations }, where) {
  expect(result, where).toBeDefined();
  const undone = compensations.map((call) => call.result);
  expect([...new Set(undone)], where).toEqual(undone);
  for (const output of Object.values(result.nodes ?? {})) expect(undone, where).not.toContain(output);
}

/**
 * Where both engines do the same, a run that crosses does that too. They differ on `then: return` and on the writes of
 * a branch that is given up. Gives how many hand-overs it has compared.
 */
async function expectUndisturbed(engines, start, newMove, isGenerated = false) {
  const undisturbed = await play(engines, start, newMove(), "never old");
  expect(undisturbed.outcome.result).toBeDefined();
  const old = await play(engines, start, newMove(), Number.POSITIVE_INFINITY);
  const agree = !old.returns && isDeepStrictEqual(old.outcome, undisturbed.outcome);
  let handedOver = 0;
  for (let at = 0; at <= undisturbed.moves; at++) {
    const crossed = await play(engines, start, newMove(), at);
    const where = `handed over after ${at} moves`;
    expectSound(crossed.outcome, where);
    if (agree) expect(crossed.outcome, where).toEqual(undisturbed.outcome);
    else if (!isGenerated) expect(crossed.outcome.result, where).toEqual(undisturbed.outcome.result);
    if (agree || !isGenerated) handedOver += crossed.handedOver;
  }
  return handedOver;
}

/** The dice choose among running effects and people's moves. Once they are used up, everything is done in order. */
const movesBy = (dice) => () => async (run, _members, count) => {
  const roll = dice[count] ?? 0;
  const pick = (list) => list[Math.floor(roll / 10) % list.length];
  const { tasks, backTargets } = run.status();
  const task = pick(tasks);
  if (roll % 10 >= 8 && backTargets.length > 0) {
    const back = { to: pick(backTargets).node, actor: "ops" };
    run.post("routeBack", roll % 10 === 9 && task ? { ...back, task: task.id, then: "return" } : back);
  } else if (run.pending.length > 0) await run.perform(pick(run.pending));
  else if (task?.kind === "conflict")
    run.post("decide", { task: task.id, decision: "resolve", actor: "ops", data: { last: "settled" } });
  else if (task)
    run.post("decide", { task: task.id, decision: roll % 10 > 4 ? "revise" : "ok", actor: "ann", comment: "c" });
  else return false;
  return true;
};

test("a generated process ends as if undisturbed, wherever it is handed over", { timeout: TIMEOUT_MS }, async () => {
  const engines = useSealedEngine();
  const options = {
    people: fixed.people,
    model: tokenOf,
    tools: [
      { name: "read", risk: "read", run: (_args, place) => tokenOf(place) },
      { name: "write", run: (_args, place) => tokenOf(place), compensate: () => {} },
    ],
    hold: () => true,
  };
  let handedOver = 0;
  const dice = fc.array(fc.nat(999), { maxLength: 25, size: "max" });
  await fc.assert(
    fc.asyncProperty(fc.noBias(blocks), fc.noBias(dice), async (body, rolls) => {
      const start = () => simulate(definitionOf(tableOf(body), 200), options);
      handedOver += await expectUndisturbed(engines, start, movesBy(rolls), true);
    }),
    { ...PARAMETERS, numRuns: Math.ceil(CASES / 100), endOnFailure: true },
  );
  expect(handedOver).toBeGreaterThan(CASES / 20);
});

test.each(Object.entries(fixed.cases))(
  "so does the case %s",
  async (name, { nodes, others, before = [], after = [] }) => {
    const options = { people: fixed.people, model: fixed.script, tools: fixed.toolsFor(() => {}), hold: () => true };
    const start = () => simulate({ name, nodes }, { ...options, processes: others });
    const newMove = () => {
      const left = [...before, ...after];
      return async (run, members) => {
        const busy = members.find(({ pending }) => pending.some(({ type }) => type !== "timer"));
        const [next] = left;
        if (busy) await busy.perform(busy.pending.find(({ type }) => type !== "timer"));
        else if (typeof next === "string") run.post("message", { actor: "ann", text: left.shift() });
        else if (next) {
          const [node, decision, actor = "ann", more] = left.shift();
          run.post("decide", {
            task: run.status().tasks.find((one) => one.node === node).id,
            decision,
            actor,
            ...more,
          });
        } else if (run.nextTimer()) await run.perform(run.nextTimer());
        else return false;
        return true;
      };
    };
    expect(await expectUndisturbed(useSealedEngine(), start, newMove)).toBeGreaterThan(0);
  },
);
