import { Definitions } from "../activities/records/definitions.ts";
import { Records } from "../client/sdk/records.ts";
import { startHttpServer } from "../client/server/server.ts";
import { configure } from "../infra/config/configuration.ts";
import { createLogger } from "../infra/log.ts";
import { median, type Row, timed } from "./measure.ts";
import type { Rig } from "./rig.ts";

const [SMALL, LARGE] = [1000, 100_000];
const REQUESTS = 100;
const BUDGET_MS = 100;
const PAGE = 100;

/** Who asks for what, and how many items their first page must have. */
const CASES = [
  { what: "inbox, 60% of all tasks", actor: "many", list: "tasks", items: PAGE },
  { what: "inbox, 3 tasks", actor: "few", list: "tasks", items: 3 },
  { what: "inbox, no task", actor: "none", list: "tasks", items: 0 },
  { what: "instances, 60% visible", actor: "many", list: "instances", items: PAGE },
  { what: "instances, 3 visible", actor: "few", list: "instances", items: 3 },
  { what: "instances, all visible by access.view", actor: "viewer", list: "instances", items: PAGE },
  { what: "instances, access.view of an unused process", actor: "idle", list: "instances", items: 0 },
] as const;

/** Each instance waits on one task. The database's own triggers derive the rest, as they do under `sync`. */
async function fill({ stores: { database } }: Rig, from: number, to: number): Promise<void> {
  for (let first = from; first <= to; first += 5000) {
    const range = [first, Math.min(first + 4999, to)];
    await database.query(
      `insert into instances (uid, tenant, id, process, version, status, nodes, started_by, started_at)
       select md5(n::text), 'default', 'po-' || n, 'purchase', 1, 'interrupted', '["review"]', 'starter' || n % 500, now()
       from generate_series($1::integer, $2) as n`,
      range,
    );
    await database.query(
      `insert into tasks (uid, tenant, id, kind, node, visit, state, assignees, excluded, decisions, details, opened_at)
       select md5(n::text), 'default', 't1', 'human', 'review', 1, 'open',
         array[case when n in (1, 500, 1000) then 'few' when n % 5 < 3 then 'role:finance' else 'clerk' || n % 2000 end],
         array['starter' || n % 500], '["approve", "reject"]', json_build_object('previous', repeat(md5(n::text), 16)), now()
       from generate_series($1::integer, $2) as n`,
      range,
    );
  }
  await database.script("analyze");
}

/** The first page of a signed-in person's lists, over HTTP, with 1,000 instances and then with 100,000. */
export async function inbox(rig: Rig): Promise<Row[]> {
  const keyOf = (actor: string): string => actor.padEnd(32, "-");
  const apiKeys = ["many", "few", "none", "viewer", "idle"].map((actor) => ({ actor, key: keyOf(actor) }));
  const configuration = configure({ auth: { apiKeys }, people: { many: { roles: ["finance"] } } }, ".", undefined, {});
  const logger = createLogger(configuration.redact, "error");
  const server = await startHttpServer({ ...rig, configuration, instruments: [] }, { port: 0 }, logger);

  async function measure(): Promise<number[][]> {
    const all: number[][] = [];
    for (const { what, actor, list, items } of CASES) {
      const records = new Records(server.url, { token: keyOf(actor) });
      const found = (await records[list]()).items.length;
      if (found !== items) throw new Error(`${what}: the page has ${found} items, and should have ${items}.`);
      const times: number[] = [];
      for (let n = 0; n < REQUESTS; n++) times.push(await timed(() => records[list]()));
      all.push(times);
    }
    return all;
  }

  try {
    const nodes = { done: { type: "end" } } as const;
    await new Definitions(rig.stores.database).deploy([
      { name: "purchase", access: { view: "viewer" }, nodes },
      { name: "unused", access: { view: "idle" }, nodes },
    ]);
    await fill(rig, 1, SMALL);
    // The first round only warms the code up.
    const small = await measure().then(measure);
    await fill(rig, SMALL + 1, LARGE);
    const large = await measure();
    const slowest = Math.max(...large.flat());
    return [
      ...CASES.map(({ what }, at): Row => {
        const [measured, baseline] = [median(large[at] ?? []), median(small[at] ?? [])];
        return {
          what: `${what}, of 100,000 instances`,
          measured: `${measured.toFixed(1)} ms`,
          baseline: `${baseline.toFixed(1)} ms with 1,000`,
          ratio: measured / baseline,
          goal: [0, 3],
        };
      }),
      {
        what: "the slowest of those requests",
        measured: `${slowest.toFixed(1)} ms`,
        baseline: `${BUDGET_MS} ms allowed`,
        ratio: slowest / BUDGET_MS,
        goal: [0, 1],
      },
    ];
  } finally {
    await server.stop();
  }
}
