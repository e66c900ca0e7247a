/** Leaves the crossing cases on an older engine, and finishes them on the current one. */
import { expect } from "vitest";
import { allEvents } from "../../client/testing/scenarios/live.ts";
import { ENGINE, engineMark } from "../../workflows/contract/temporal.ts";
import { cases } from "../fixtures/crossing-cases.mjs";
import { expectNoGap } from "./engine.ts";
import { runsOf, textOf } from "./history.ts";

const ALL = Object.entries(cases);

/** A return that was under way begins again a moment after the hand-over, with a new task. */
const isOvertaken = ({ message = "" }) => message.includes("was withdrawn: sent back");

/** A parent shows a child's task for a moment after it has been answered, so `answered` remembers it. */
async function make(instance, moves = [], answered) {
  for (const move of moves) {
    if (typeof move === "string") {
      expect(await instance.message({ actor: "ann", text: move })).toMatchObject({ ok: true });
      continue;
    }
    const [node, decision, actor = "ann", more] = move;
    const isNext = (task) => task.node === node && !answered.has(`${instance.id} ${task.id} ${actor}`);
    const task = (await instance.waitFor(({ tasks }) => tasks.some(isNext))).tasks.find(isNext);
    answered.add(`${instance.id} ${task.id} ${actor}`);
    const answer = await instance.decide({ task: task.id, decision, actor, ...more });
    if (isOvertaken(answer)) await make(instance, [move], answered);
    else expect(answer).toEqual({ ok: true });
  }
}

/** Starts each case under its own name, and gives what `finishAll` needs. */
export async function leaveAll(stepwell) {
  const answered = new Set();
  await Promise.all(
    ALL.map(async ([id, { before, leftAt, after }]) => {
      const instance = await stepwell.start(id, {}, { id });
      await make(instance, before, answered);
      if (leftAt) await instance.nextTask(leftAt);
      if (!after) await instance.result();
    }),
  );
  return answered;
}

/** Which engine made each run of an instance, as in "old old current". */
export async function enginesOf(stepwell, id) {
  const runs = await runsOf(stepwell.temporal, id);
  return runs.map((events) => (textOf(events).includes(engineMark(ENGINE)) ? "current" : "old")).join(" ");
}

/** `noted` gives what the tools have noted so far, each as `[instanceId, line]`. */
export function finishAll({ stepwell, records }, answered, noted) {
  // An instance that is no case is a child.
  const writesOf = (id) => noted().flatMap(([by, line]) => ((by in cases ? by : "children") === id ? line : []));
  return Promise.all(
    ALL.map(async ([id, { after, result, writes }]) => {
      const instance = stepwell.instance(id);
      await make(instance, after, answered);
      expect([id, (await instance.result()).result]).toEqual([id, result]);
      expect([id, writesOf(id).sort()]).toEqual([id, writes]);
      // An instance that is asked while only old workers run continues as new on the old engine.
      expect(await enginesOf(stepwell, id), id).toMatch(after ? /^(old )+current$/ : /^old( old)*$/);
      expect((await instance.status()).status).toMatch(/^completed/);
      expect((await instance.context()).PROCESS.input).toEqual({});
      const events = await allEvents(records, id);
      const mishaps = events.filter(({ type }) => ["instance.reset", "command.refused"].includes(type));
      expect(mishaps.filter(({ data }) => !isOvertaken(data))).toEqual([]);
      expectNoGap(events);
      const restored = events.filter(({ type }) => type === "context.restored");
      expect(restored.filter(({ data }) => data.level !== 1)).toEqual([]);
    }),
  );
}
