/** Tickets go through examples/triage on the pure core, one after another. Their labels play the dispatcher. */
import type { MemoryLearning } from "../../client/testing/simulator/memory-learning.ts";
import { openOn, stageOf } from "../../client/testing/simulator/simulate.ts";
import { ofType } from "../../workflows/contract/events.ts";
import { valueAt } from "../../workflows/contract/json.ts";
import { type Ticket, TRIAGE } from "./tickets.ts";

/** `isWrong` is about the model's answer, whether or not anybody has put it right. */
export type Routed = { isUnattended: boolean; isWrong: boolean; hasThreshold: boolean };

export async function streamTickets(
  tickets: Ticket[],
  learning: MemoryLearning,
  model: (prompt: string) => { team: string },
): Promise<Routed[]> {
  const { definition, fakes } = stageOf(TRIAGE, {
    people: { dana: { roles: ["dispatcher"] } },
    learning,
    model: ({ prompt }) => model(prompt),
  });
  const routed: Routed[] = [];
  for (const { text, team } of tickets) {
    const run = await openOn(fakes, definition, { input: { text } });
    await run.settle();
    const answer = run.events.find(ofType("node.completed"))?.data.output;
    const isWrong = valueAt(answer, ["team"]) !== team;
    const isUnattended = run.result !== undefined;
    if (!isUnattended)
      await run.decide("check", isWrong ? "correct" : "agree", "dana", isWrong ? { data: { team } } : {});
    if ((valueAt(run.result, ["team"]) !== team) !== (isUnattended && isWrong))
      throw new Error(`The ticket "${text}" did not end as it was routed.`);
    const hasThreshold = run.events.find(ofType("review.assessed"))?.data.threshold !== null;
    routed.push({ isUnattended, isWrong, hasThreshold });
  }
  return routed;
}
