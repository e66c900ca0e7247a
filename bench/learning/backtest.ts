/** 1,000 instances run on Temporal, and are then read over HTTP and replayed through a changed definition. */

import { mapAtOnce } from "../../client/sdk/map-at-once.ts";
import { backtestRecent } from "../../client/testing/backtest/recent.ts";
import { definitionFrom, stageOf } from "../../client/testing/simulator/simulate.ts";
import type { DefinitionSource } from "../../workflows/definition/schema.ts";
import { compared, type Row, timed } from "../measure.ts";
import { withRig } from "../rig.ts";

const AT_ONCE = 25;
const GOAL_SECONDS = 60;

const claimOver = (limit: number): DefinitionSource => ({
  name: "claim",
  nodes: {
    read: {
      type: "agent",
      prompt: "Describe claim {{ input.amount }}",
      next: [{ when: `input.amount >= ${limit}`, to: "approve" }, "pay"],
    },
    approve: { type: "human", assignees: "ann", decisions: { yes: "pay", no: "done" } },
    pay: { type: "tool", tool: "work", args: { amount: "{{ input.amount }}" }, next: "letter" },
    letter: { type: "agent", prompt: "Write to the customer", next: "done" },
    done: { type: "end", result: "{{ nodes.pay }}" },
  },
});

export function backtest(count = 1000): Promise<Row[]> {
  return withRig(async ({ stepwell, records }) => {
    const [before, after] = [0.8 * count, 0.7 * count].map(Math.round) as [number, number];
    await records.deploy([definitionFrom(claimOver(before))]);
    const amounts = Array.from({ length: count }, (_, amount) => amount);
    async function runClaim(amount: number): Promise<void> {
      const instance = await stepwell.start("claim", { amount });
      if (amount >= before)
        await instance.decide({ task: (await instance.nextTask("approve")).id, decision: "yes", actor: "ann" });
      await instance.result();
    }
    const running = await timed(() => mapAtOnce(amounts, AT_ONCE, runClaim));
    const { definition, fakes } = stageOf(claimOver(after), { tools: [{ name: "work", risk: "read" }] });
    let verdicts: string[] = [];
    const replaying = await timed(async () => {
      verdicts = (await backtestRecent(records, fakes, definition, { last: count })).instances.map(
        ({ verdict }) => verdict,
      );
    });
    const differing = verdicts.filter((verdict) => verdict !== "same").length;
    return [
      compared(
        `backtest of ${verdicts.length} instances (scripted)`,
        "s",
        replaying / 1000,
        ["running them", running / 1000],
        [0, 1],
      ),
      compared("the same", "s", replaying / 1000, ["the goal", GOAL_SECONDS], [0, 1]),
      compared(
        "found to go another way",
        "instances",
        differing,
        ["lie between the two limits", before - after],
        [1, 1],
      ),
    ];
  });
}
