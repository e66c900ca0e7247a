/** One chaos run, from starting the services to the verdict. */
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Definitions } from "../activities/records/definitions.ts";
import { connect } from "../client/cli/common/connect.ts";
import { say } from "../client/cli/common/output.ts";
import type { Teardown } from "../client/hosting/teardown.ts";
import { configure } from "../infra/config/configuration.ts";
import { definitionsOf, loadProcesses } from "../infra/config/processes.ts";
import { openStores } from "../infra/stores.ts";
import { messageOf } from "../workflows/contract/errors.ts";
import { Cluster, VICTIMS } from "./cluster.ts";
import { type Evidence, gather } from "./evidence.ts";
import { type KillPlan, killInTurn, type Outage } from "./kills.ts";
import { Office } from "./office.ts";
import { ordersOf } from "./orders.ts";
import { startProvider } from "./provider.ts";
import { Report } from "./report.ts";
import { blindChecks } from "./sabotage.ts";
import config from "./stepwell.config.ts";
import { type Ending, undisturbed } from "./undisturbed.ts";
import { deedsIn } from "./world.ts";

export interface Plan extends KillPlan {
  instances: number;
  atOnce: number;
  /** What is still open by then has failed. */
  minutes: number;
}

const PROGRESS_MS = 15_000;
const LOOKS_AT_ONCE = 8;

export async function runChaos(plan: Plan, dir: string, teardown: Teardown): Promise<Report> {
  const orders = ordersOf(plan.seed, plan.instances);
  const world = join(dir, "world.jsonl");
  const provider = await startProvider(orders);
  teardown.add(provider.stop);
  const cluster = new Cluster(dir, { OPENAI_BASE_URL: provider.baseURL, CHAOS_WORLD: world });
  teardown.add(() => cluster.stop());
  await cluster.start();

  const configuration = configure(config, fileURLToPath(new URL(".", import.meta.url)), undefined, cluster.env);
  const definitions = definitionsOf(loadProcesses(configuration));
  const expected = new Map<string, Ending>();
  let modelCalls = 0;
  for (const order of orders) {
    const ending = await undisturbed(order, definitions);
    expected.set(order.id, ending);
    modelCalls += ending.modelCalls;
  }
  const stores = await openStores(configuration);
  teardown.add(() => stores.database.close());
  await new Definitions(stores.database).deploy(definitions);
  const stepwell = await connect(configuration);
  teardown.add(() => stepwell.close());

  const over = new AbortController();
  const deadline = setTimeout(() => over.abort(), plan.minutes * 60_000).unref();
  teardown.add(() => over.abort());
  const office = new Office(stepwell, stores.database, world, over.signal);
  const outages: Outage[] = [];
  const progress = (): number => provider.requests.filter(({ fault }) => fault === null).length / modelCalls;
  const telling = setInterval(() => say(`${office.ended} ended, ${outages.length} kills`), PROGRESS_MS).unref();
  await Promise.all([
    office.work(orders, plan.atOnce, plan.seed).then(() => over.abort()),
    killInTurn(cluster, plan, progress, outages, over.signal),
  ]);
  clearTimeout(deadline);
  clearInterval(telling);
  if (office.ended < orders.length)
    say(`Time is up. The last request that was repeated: ${office.lastTrouble || "none"}`);

  const sources = { stores, stepwell, outages, sent: office.sent, requests: provider.requests, deeds: deedsIn(world) };
  const look = (id: string): Promise<Evidence> => gather(id, expected.get(id) as Ending, sources);
  const report = new Report();
  report.countKills(outages);
  for (let at = 0; at < orders.length; at += LOOKS_AT_ONCE)
    await Promise.all(orders.slice(at, at + LOOKS_AT_ONCE).map(async ({ id }) => report.judge(await look(id))));
  const missed = plan.rounds * VICTIMS.length - outages.length;
  report.note("every kill struck while orders were open", missed > 0 ? [`${missed} did not`] : []);
  report.note("no process ended by itself", cluster.crashes());
  if (report.hasPassed) {
    // The first order is approved and paid.
    const victim = String(orders[0]?.id);
    const blind = await blindChecks(sources, () => look(victim)).catch((error) => [messageOf(error)]);
    await cluster.kill("MinIO", false);
    if (cluster.crashes().length === 0) blind.push("no process ended by itself");
    report.note("each check fails on damaged records", blind);
  }
  return report;
}
