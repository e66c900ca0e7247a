/**
 * `npm run bench [-- NAME[=SIZE[,SIZE]]...]`. Each figure stands beside a baseline from the same run. Run it on an idle
 * machine.
 */
import { cpus } from "node:os";
import { say, table } from "../client/cli/common/output.ts";
import { actions } from "./actions.ts";
import { attachments } from "./attachments.ts";
import { batch } from "./batch.ts";
import { checker } from "./checker.ts";
import { commands } from "./commands.ts";
import { contextSize } from "./context-size.ts";
import { dialogues } from "./dialogues.ts";
import { gateways } from "./gateways.ts";
import { inbox } from "./inbox.ts";
import { knowledge } from "./knowledge.ts";
import { backtest } from "./learning/backtest.ts";
import { autonomy, drift, wordsAlone } from "./learning/banking.ts";
import { bound } from "./learning/bound.ts";
import { choosing } from "./learning/choosing.ts";
import { examples } from "./learning/examples.ts";
import type { Row } from "./measure.ts";
import { quality } from "./quality/quality.ts";
import { withRig } from "./rig.ts";
import { scaling } from "./scaling.ts";
import { search } from "./search.ts";
import { longWayBack, reuse } from "./send-back.ts";
import { start } from "./start.ts";
import { longRuns } from "./state-size.ts";
import { localStepTime, stepTime, throughput } from "./step-time.ts";
import { storedBytes } from "./stored-bytes.ts";
import { transcripts } from "./transcripts.ts";
import { tree } from "./tree.ts";
import { waiting } from "./waiting.ts";

const BENCHMARKS: Record<string, (...sizes: number[]) => Promise<Row[]>> = {
  steps: () => withRig(stepTime),
  local: () => withRig(localStepTime),
  throughput: () => withRig(throughput),
  actions,
  commands: () => withRig(commands),
  start,
  gateways: () => withRig(gateways),
  bytes: (longer) => withRig((rig) => storedBytes(rig, longer)),
  reuse: () => withRig(reuse),
  back: (steps, instances) => withRig((rig) => longWayBack(rig, steps, instances)),
  waiting,
  scaling,
  state: () => withRig(longRuns),
  tree,
  batch,
  context: contextSize,
  transcripts,
  knowledge: () => withRig(knowledge),
  autonomy,
  words: wordsAlone,
  drift,
  bound,
  examples,
  choosing,
  backtest,
  dialogues,
  quality,
  inbox: () => withRig(inbox),
  search,
  checker,
  attachments,
};
/** Those that take numbers, as in `tree=6,4`. */
const SIZED = [
  ...["bytes", "back", "waiting", "tree", "batch", "search", "dialogues", "quality"],
  ...["autonomy", "words", "drift", "examples", "backtest"],
];

const isMet = ({ ratio, goal }: Row): boolean => ratio >= goal[0] && ratio <= goal[1];

function goalText([least, most]: Row["goal"]): string {
  if (Number.isFinite(most)) return least > 0 ? `${least} to ${most}` : `at most ${most}`;
  return least > 0 ? `at least ${least}` : "";
}

const asked = (process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS)).map((argument) => {
  const [name = "", sizes] = argument.split("=");
  const [run, numbers] = [BENCHMARKS[name], sizes?.split(",").map(Number) ?? []];
  if (!run) throw new Error(`There is no benchmark "${name}". There are: ${Object.keys(BENCHMARKS).join(", ")}.`);
  if (numbers.length > 0 && !SIZED.includes(name)) throw new Error(`${name} takes no size.`);
  if (!numbers.every((size) => Number.isInteger(size) && size > 0))
    throw new Error(`${argument}: a size is a whole number.`);
  return { name, run: (): Promise<Row[]> => run(...numbers) };
});

say(`${cpus().length} cores (${cpus()[0]?.model}), Node ${process.version}`);
let isAllMet = true;
for (const { name, run } of asked) {
  say(`\n${name}`);
  const rows = await run();
  const cells = rows.map((row) => [
    row.what,
    row.measured,
    row.baseline,
    row.ratio.toFixed(2),
    `${goalText(row.goal)}${isMet(row) ? "" : ": MISSED"}`,
  ]);
  say(table(["WHAT", "MEASURED", "BASELINE", "RATIO", "GOAL"], cells, "Skipped."));
  isAllMet &&= rows.every(isMet);
}
process.exit(isAllMet ? 0 : 1);
