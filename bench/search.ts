/** Searches by signed-in people, over HTTP. They read only the database, so no Temporal server is started. */
import { Client, Connection } from "@temporalio/client";
import { Definitions } from "../activities/records/definitions.ts";
import { type Teardown, withTeardown } from "../client/hosting/teardown.ts";
import { Records } from "../client/sdk/records.ts";
import { Stepwell } from "../client/sdk/stepwell.ts";
import { startHttpServer } from "../client/server/server.ts";
import { configure } from "../infra/config/configuration.ts";
import { createLogger } from "../infra/log.ts";
import { openStores } from "../infra/stores.ts";
import { median, percentile, type Row, timed } from "./measure.ts";
import { claimantOf, fill, keyOf, RARE_CLAIMS } from "./search-data.ts";
import { startStores } from "./stores.ts";

const REQUESTS = 20;
const BUDGET_MS = 100;
const PAGE = 100;
const RARE = RARE_CLAIMS.length;

type Query = NonNullable<Parameters<Records["instances"]>[0] & Parameters<Records["tasks"]>[0]>;

/** Who asks what, and how many items the first page must have. `many` has 60% of the tasks, and `few` has three. */
const CASES: [what: string, actor: string, query: Query, items: number | "some"][] = [
  ["a key", "admin", { key: keyOf(77) }, 1],
  ["a key, as words", "admin", { q: keyOf(77) }, 1],
  ["a name", "viewer", { q: claimantOf(77) }, 1],
  ["a word that all have", "admin", { q: "claim" }, PAGE],
  ["two common words that none has together", "admin", { q: "hail bumper" }, 0],
  ["common Chinese", "viewer", { q: "保险杠" }, PAGE],
  ["rare Chinese", "viewer", { q: "发动机进水" }, RARE],
  ["a common word, 60% visible", "many", { q: "windscreen" }, PAGE],
  ["a name, 60% visible", "many", { q: claimantOf(77) }, 1],
  ["a word that all have, 3 visible", "few", { q: "claim" }, RARE],
  ["where, common", "viewer", { where: "amount >= 5000, region = north" }, PAGE],
  ["where, rare", "viewer", { where: "amount > 19900, region = north" }, "some"],
  ["a word, where and an old month", "admin", { q: "hail", where: "amount < 5000", to: "2030-01-31" }, PAGE],
  ["closed tasks, 60% own", "many", { state: "closed" }, PAGE],
  ["closed tasks, 3 own", "few", { state: "closed" }, RARE],
  ["closed tasks by a comment", "admin", { state: "closed", q: "goodwill" }, RARE],
];

export function search(count: number = 100_000): Promise<Row[]> {
  if (count < 5000) throw new Error("search needs at least 5000 instances.");
  return withTeardown((teardown) => measure(teardown, count));
}

async function measure(teardown: Teardown, count: number): Promise<Row[]> {
  const { data, postgres, minio } = await startStores(teardown);
  const tokenOf = (actor: string): string => actor.padEnd(32, "-");
  const config = {
    auth: { apiKeys: ["admin", "viewer", "many", "few"].map((actor) => ({ actor, key: tokenOf(actor) })) },
    people: { admin: { roles: ["admin"] }, many: { roles: ["finance"] } },
    database: { url: postgres.url },
    s3: minio.settings,
  };
  const configuration = configure(config, data, undefined, {});
  const stores = await openStores(configuration, data);
  teardown.add(() => stores.database.close());
  await new Definitions(stores.database).deploy([
    { name: "claim", access: { view: "viewer" }, nodes: { done: { type: "end" } } },
  ]);
  await fill(stores.database, count);
  const stepwell = new Stepwell(new Client({ connection: Connection.lazy() }));
  const logger = createLogger(configuration.redact, "error");
  const server = await startHttpServer({ configuration, stepwell, stores, instruments: [] }, { port: 0 }, logger);
  teardown.add(server.stop);

  const rows: Row[] = [];
  for (const [what, actor, query, items] of CASES) {
    const records = new Records(server.url, { token: tokenOf(actor) });
    const ask = (): Promise<{ items: unknown[] }> => (query.state ? records.tasks(query) : records.instances(query));
    const found = (await ask()).items.length;
    if (items === "some" ? found === 0 : found !== items)
      throw new Error(`${what}: the page has ${found} items, and should have ${items}.`);
    const times: number[] = [];
    for (let n = 0; n < REQUESTS; n++) times.push(await timed(ask));
    const slow = percentile(times, 0.95);
    rows.push({
      what: `${what}, of ${count.toLocaleString("en")}`,
      measured: `${median(times).toFixed(1)} ms, p95 ${slow.toFixed(1)} ms`,
      baseline: `${BUDGET_MS} ms allowed`,
      ratio: slow / BUDGET_MS,
      goal: [0, 1],
    });
  }
  return rows;
}
