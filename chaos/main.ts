import { chmod, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command, InvalidArgumentError } from "commander";
import { say } from "../client/cli/common/output.ts";
import { withTeardown } from "../client/hosting/teardown.ts";
import { type Plan, runChaos } from "./run.ts";

function whole(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`);
  };
}

const { down, ...flags } = new Command("npm run chaos --")
  .description("Runs orders while their services are killed, and checks what is left. See docs/chaos.md.")
  .option("--seed <n>", "chooses the orders and the faults", whole(0, 2 ** 32), 1)
  .option("--instances <n>", "orders, not counting their subagents", whole(1, 10_000), 500)
  .option("--at-once <n>", "orders that are open at a time", whole(1, 10_000), 20)
  .option("--rounds <n>", "how often each process is killed", whole(0, 100), 4)
  .option("--down <seconds>", "the longest that a killed process stays down", whole(0, 30), 10)
  .option("--minutes <n>", "what is still open by then has failed", whole(1, 1440), 45)
  .parse()
  .opts<Omit<Plan, "longestDownMs"> & { down: number }>();

const began = Date.now();
const dir = await mkdtemp(join(tmpdir(), "stepwell-chaos-"));
// Under root, PostgreSQL runs as another user, who must be able to reach its folder.
await chmod(dir, 0o711);
say(`${flags.instances} orders with seed ${flags.seed} and a scripted model, in ${dir}`);
const report = await withTeardown((teardown) => runChaos({ ...flags, longestDownMs: 1000 * down }, dir, teardown));
for (const line of report.lines()) say(line);
say(`${report.hasPassed ? "Passed" : "Failed"} in ${Math.round((Date.now() - began) / 1000)} s.`);
if (report.hasPassed) await rm(dir, { recursive: true, force: true, maxRetries: 3 });
else say(`The data and the logs are kept in ${dir}.`);
process.exitCode = report.hasPassed ? 0 : 1;
