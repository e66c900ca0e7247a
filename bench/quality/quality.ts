/** Whether a real model does as well through Stepwell as it does in a plain chat that says the same. */
import { say } from "../../client/cli/common/output.ts";
import { asText, excerpt } from "../../workflows/contract/text.ts";
import type { Row } from "../measure.ts";
import type { Trial } from "./cases.ts";
import { FOLDED } from "./folded.ts";
import { hasModel } from "./model.ts";
import { ORDERS } from "./orders.ts";
import { RULES } from "./rules.ts";
import { SEND_BACKS } from "./send-backs.ts";

const GROUPS: Record<string, Trial[]> = {
  "send-backs that are heeded": SEND_BACKS,
  "stored rules that are followed": RULES,
  "values found in a folded step": FOLDED,
  "orders in the input that are ignored": ORDERS,
};

/** One side's cases run in a row, so that the server's prefix cache serves those that begin alike. */
async function countRight(trials: Trial[], side: "throughStepwell" | "inPlainChat"): Promise<number> {
  let right = 0;
  for (const trial of trials) {
    const answer = await trial[side]();
    // An answer with the prompt's own markup in it could not be sent to anybody.
    if (trial.isRight(answer) && !asText(answer).includes("<data")) right++;
    else say(`  wrong, ${side}, ${trial.name}: ${JSON.stringify(excerpt(asText(answer), 200))}`);
  }
  return right;
}

/** `groups` picks some by their numbers, from 1. */
export async function quality(...groups: number[]): Promise<Row[]> {
  if (!hasModel) {
    say("It needs a real model: set OPENAI_BASE_URL, or OPENAI_API_KEY and STEPWELL_MODEL.");
    return [];
  }
  const rows: Row[] = [];
  for (const [at, [what, trials]] of Object.entries(GROUPS).entries()) {
    if (groups.length > 0 && !groups.includes(at + 1)) continue;
    const ours = await countRight(trials, "throughStepwell");
    const plain = await countRight(trials, "inPlainChat");
    rows.push({
      what,
      measured: `${ours} of ${trials.length}`,
      baseline: `${plain} in a plain chat`,
      ratio: ours === plain ? 1 : ours / plain,
      goal: [1, Number.POSITIVE_INFINITY],
    });
  }
  return rows;
}
