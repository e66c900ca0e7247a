/** `npm run bench [-- NAME...]`. Each figure stands beside a baseline from the same run. Run it on an idle machine. */

import { cpus } from "node:os";
import { say, table } from "../client/cli/output.ts";
import { checker } from "./checker.ts";
import { contextSize } from "./context-size.ts";
import { knowledge } from "./knowledge.ts";
import type { Row } from "./measure.ts";
import { withRig } from "./rig.ts";
import { stateSize } from "./state-size.ts";
import { stepTime } from "./step-time.ts";
import { transcripts } from "./transcripts.ts";

const BENCHMARKS: Record<string, () => Promise<Row[]>> = {
  checker,
  steps: () => withRig(stepTime),
  state: () => withRig(stateSize),
  context: contextSize,
  transcripts,
  knowledge: () => withRig(knowledge),
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS);
const rows: Row[] = [];
for (const name of names) {
  const run = BENCHMARKS[name];
  if (!run) throw new Error(`There is no benchmark "${name}". There are: ${Object.keys(BENCHMARKS).join(", ")}.`);
  console.error(`running ${name}`);
  rows.push(...(await run()));
}

const isMet = ({ ratio, goal }: Row): boolean => ratio >= goal[0] && ratio <= goal[1];
const cells = rows.map((row) => {
  const [least, most] = row.goal;
  const bounds = [least > 0 && `at least ${least}`, Number.isFinite(most) && `at most ${most}`];
  const goal = bounds.filter(Boolean).join(", ");
  return [row.what, row.measured, row.baseline, row.ratio.toFixed(2), `${goal}${isMet(row) ? "" : ": MISSED"}`];
});
say(`${cpus().length} cores (${cpus()[0]?.model}), Node ${process.version}`);
say(table(["WHAT", "MEASURED", "BASELINE", "RATIO", "GOAL"], cells, ""));
process.exit(rows.every(isMet) ? 0 : 1);
