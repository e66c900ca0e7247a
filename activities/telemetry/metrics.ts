/** Prometheus metrics. No label holds a tenant, an instance or a person, so the number of series stays small. */
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import type { Database } from "../../infra/database/database.ts";
import { errorTypeOf, type Instrument } from "./instrument.ts";

const SECONDS = [0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30, 120, 600];

/** Counted in the database at each scrape: the name, what it is, its label, and the query. */
const BACKLOGS = [
  [
    "open_instances",
    "Instances that have not ended.",
    "status",
    "select status as label, count(*) from instances where closed_at is null group by 1",
  ],
  [
    "open_tasks",
    "Tasks that wait for a person.",
    "kind",
    "select kind as label, count(*) from tasks where state = 'open' group by 1",
  ],
  [
    "waiting_webhooks",
    "Webhooks and notifications that have not been taken yet.",
    "retrying",
    "select (attempts > 0)::text as label, count(*) from deliveries group by 1",
  ],
] as const;

type Description = { name: string; help: string; labelNames: string[]; registers: Registry[] };

/** With a database, it also counts what is open there. */
export function startMetrics(database: Database | undefined): Instrument & { registry: Registry } {
  const registry = new Registry();
  const about = (name: string, help: string, ...labelNames: string[]): Description => ({
    name: `stepwell_${name}`,
    help,
    labelNames,
    registers: [registry],
  });
  const timer = (name: string, help: string, ...labels: string[]): Histogram =>
    new Histogram({ ...about(`${name}_duration_seconds`, help, ...labels), buckets: SECONDS });
  const activities = timer("activity", "Attempts at Temporal activities.", "role", "activity", "outcome");
  const tools = timer("tool_call", "Attempts at tool calls.", "tool", "outcome");
  const chats = timer("model_call", "Requests to models.", "model", "outcome");
  const requests = timer("http_request", "HTTP requests, up to their answer's headers.", "method", "route", "status");
  const tokens = new Counter(about("model_tokens_total", "Tokens that models have read and written.", "model", "type"));
  const cost = new Counter(about("model_cost_total", "What models have cost, by their configured price.", "model"));
  const embeddings = new Counter(about("embedding_requests_total", "Requests for embeddings.", "model", "outcome"));
  collectDefaultMetrics({ register: registry });
  for (const [name, help, label, sql] of database ? BACKLOGS : []) {
    new Gauge({
      ...about(name, help, label),
      async collect() {
        // The other metrics matter most when the database is down.
        const rows = await database?.query<{ label: string; count: number }>(sql).catch(() => []);
        this.reset();
        for (const row of rows ?? []) this.labels(row.label).set(row.count);
      },
    });
  }

  return {
    registry,
    activity({ role, type, request }, run) {
      const ends = [activities.startTimer({ role, activity: type })];
      if (type === "tool") ends.push(tools.startTimer({ tool: request.tool }));
      const running = run();
      void running.then(() => "ok", errorTypeOf).then((outcome) => ends.map((end) => end({ outcome })));
      return running;
    },
    chat({ endpoint: { name: model }, reply }) {
      const end = chats.startTimer({ model });
      reply.then(
        ({ usage }) => {
          end({ outcome: "ok" });
          tokens.inc({ model, type: "input" }, Math.max(0, usage.inputTokens));
          tokens.inc({ model, type: "output" }, Math.max(0, usage.outputTokens));
          cost.inc({ model }, Math.max(0, usage.cost));
        },
        (error) => end({ outcome: errorTypeOf(error) }),
      );
    },
    embedding({ model, inputTokens, cost: paid, error }) {
      embeddings.inc({ model, outcome: error === undefined ? "ok" : errorTypeOf(error) });
      tokens.inc({ model, type: "embedding" }, inputTokens);
      cost.inc({ model }, paid);
    },
    async request({ method, route }, run) {
      const end = requests.startTimer({ method, route });
      const status = await run();
      end({ status });
      return status;
    },
  };
}
