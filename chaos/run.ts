/** One chaos run, from starting the services to the verdict. */
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Definitions } from "../activities/records/definitions.ts";
import { connect } from "../client/cli/common/connect.ts";
import { say } from "../client/cli/common/output.ts";
import type { Teardown } from "../client/hosting/teardown.ts";
import { configure } from "../infra/config/configuration.ts";
import { definitionsOf, loadProcesses } from "../infra/config/processes.ts";
import { poll } from "../infra/local/poll.ts";
import { openStores } from "../infra/stores.ts";
import { messageOf } from "../workflows/contract/errors.ts";
import type { Definition } from "../workflows/definition/schema.ts";
import { earnedDuringRun, seedReviews } from "./autonomy.ts";
import { Cluster, VICTIMS } from "./cluster.ts";
import { type Evidence, gather } from "./evidence.ts";
import { type KillPlan, killInTurn, type Outage } from "./kills.ts";
import { Office } from "./office.ts";
import { type Order, ordersOf } from "./orders.ts";
import { startProvider } from "./provider.ts";
import { startReceiver } from "./receiver.ts";
import { Report } from "./report.ts";
import { blindChecks } from "./sabotage.ts";
import { bundleSealedEngine, olderOrder, onSealedEngine } from "./sealed.ts";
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
/** For the orders on the sealed engine to get under way, and for the last webhooks, whose sender may have been killed. */
const PATIENCE_MS = 180_000;

export async function runChaos(plan: Plan, dir: string, teardown: Teardown): Promise<Report> {
  const orders = ordersOf(plan.seed, plan.instances);
  const world = join(dir, "world.jsonl");
  const provider = await startProvider(orders);
  teardown.add(provider.stop);
  const receiver = await startReceiver();
  teardown.add(receiver.stop);
  const cluster = new Cluster(dir, {
    OPENAI_BASE_URL: provider.baseURL,
    CHAOS_WORLD: world,
    CHAOS_RECEIVER: receiver.url,
  });
  teardown.add(() => cluster.stop());
  const [sealedEngine] = await Promise.all([bundleSealedEngine(), cluster.start()]);

  const configuration = configure(config, fileURLToPath(new URL(".", import.meta.url)), undefined, cluster.env);
  const definitions = definitionsOf(loadProcesses(configuration));
  const orderDefinition = definitions.find(({ name }) => name === "order") as Definition;
  definitions.push(olderOrder(orderDefinition));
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
  await seedReviews(stores.database, orderDefinition);
  const stepwell = await connect(configuration);
  teardown.add(() => stepwell.close());

  const over = new AbortController();
  const deadline = setTimeout(() => over.abort(), plan.minutes * 60_000).unref();
  teardown.add(() => over.abort());
  const office = new Office(stepwell, stores.database, world, cluster.serverUrl, over.signal);
  const sealed = orders.filter(({ begins }) => begins === "sealed");
  await onSealedEngine(String(cluster.env.TEMPORAL_ADDRESS), sealedEngine, async () => {
    await Promise.all(sealed.map((order) => office.start(order)));
    // Each is then in its parallel region with its first write made, or waits at an incident.
    const areUnderWay = async (): Promise<boolean> => {
      const waiting = await stores.database.query<{ id: string }>(
        "select id from instances where status = 'interrupted'",
      );
      const reached = new Set([...waiting.map(({ id }) => id), ...deedsIn(world).map(({ order }) => order)]);
      return sealed.every(({ id }) => reached.has(id));
    };
    await poll(areUnderWay, PATIENCE_MS);
  });
  await cluster.revive("workflow worker");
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

  const isAllSent = (): Promise<boolean> =>
    stores.database.query("select 1 from deliveries limit 1").then(
      (rows) => rows.length === 0,
      () => false,
    );
  await poll(isAllSent, PATIENCE_MS);

  const { sent, ids } = office;
  const sources = {
    stores,
    stepwell,
    outages,
    sent,
    ids,
    heard: receiver.heard,
    requests: provider.requests,
    deeds: deedsIn(world),
  };
  const look = (order: Order): Promise<Evidence> => gather(order, expected.get(order.id) as Ending, sources);
  const report = new Report();
  report.countKills(outages);
  for (let at = 0; at < orders.length; at += LOOKS_AT_ONCE)
    await Promise.all(orders.slice(at, at + LOOKS_AT_ONCE).map(async (order) => report.judge(await look(order))));
  const missed = plan.rounds * VICTIMS.length - outages.length;
  report.note("every kill struck while orders were open", missed > 0 ? [`${missed} did not`] : []);
  report.note("autonomy was earned during the run", earnedDuringRun(report.outcomes));
  report.note("no process ended by itself", cluster.crashes());
  if (report.hasPassed) {
    // The first order is approved, has its case reviewed, and is paid.
    const victim = orders[0] as Order;
    const blind = await blindChecks(sources, () => look(victim)).catch((error) => [messageOf(error)]);
    await cluster.kill("MinIO", false);
    if (cluster.crashes().length === 0) blind.push("no process ended by itself");
    report.note("each check fails on damaged records", blind);
  }
  return report;
}
