/** `stepwell doctor`: checks everything that the configuration names, and says how to mend what fails. */
import { randomUUID } from "node:crypto";
import { probeModel } from "../../activities/model/gateway/probe.ts";
import { searchAttributeCheck } from "../../activities/storage/search-attributes.ts";
import { listMcpTools } from "../../activities/tools/sources/mcp-server.ts";
import type { Configuration } from "../../infra/config/configuration.ts";
import { loadConfiguration } from "../../infra/config/load.ts";
import type { ModelSettings } from "../../infra/config/model.ts";
import { definitionsOf, loadProcesses } from "../../infra/config/processes.ts";
import { openPostgres } from "../../infra/database/postgres.ts";
import { openS3 } from "../../infra/objects/s3.ts";
import { messageOf } from "../../workflows/contract/errors.ts";
import { ROLES, type Role, SEARCH_ATTRIBUTES, TASK_QUEUES } from "../../workflows/contract/temporal.ts";
import { Records } from "../sdk/records.ts";
import { Stepwell } from "../sdk/stepwell.ts";
import { type Options, recordsFor } from "./common/connect.ts";
import { print } from "./common/output.ts";

interface Check {
  name: string;
  status: "ok" | "warning" | "failed" | "skipped";
  detail: string;
}
type Verdict = Omit<Check, "name">;

const PATIENCE_MS = 20_000;
/** A worker renews its poll every minute, and Temporal lists one that has gone for five. */
const LIVE_POLLER_MS = 120_000;
const QUEUE_TYPE = { workflow: 1, activity: 2 };

const ok = (detail: string): Verdict => ({ status: "ok", detail });
const warning = (detail: string): Verdict => ({ status: "warning", detail });
const failed = (detail: string): Verdict => ({ status: "failed", detail });
const skipped = (detail: string): Verdict => ({ status: "skipped", detail });

export async function doctor(options: Options): Promise<void> {
  const checks = await loadConfiguration(options.config).then(examine, (error): Check[] => [
    { name: "configuration", ...failed(messageOf(error)) },
  ]);
  const isWell = checks.every(({ status }) => status !== "failed");
  const width = Math.max(...checks.map(({ name }) => name.length));
  const line = ({ name, status, detail }: Check): string =>
    `${status.padEnd(7)}  ${name.padEnd(width)}  ${detail.replaceAll("\n", `\n${" ".repeat(width + 11)}`)}`;
  print(options, { ok: isWell, checks }, () => checks.map(line).join("\n"));
  if (!isWell) process.exitCode = 1;
}

async function examine(configuration: Configuration): Promise<Check[]> {
  const { file, models, mcp = {} } = configuration;
  const definitions = await check("definitions", "", async () =>
    ok(`${definitionsOf(loadProcesses(configuration)).length} valid`),
  );
  const noModel = warning("None is configured. Agent nodes need OPENAI_API_KEY, OPENAI_BASE_URL or `models`.");
  const groups = await Promise.all([
    { name: "configuration", ...ok(file ?? "from the environment alone") },
    definitions,
    checkTemporal(configuration),
    check("database", "Check DATABASE_URL.", () => checkDatabase(configuration)),
    check("object store", "Check S3_ENDPOINT.", () => checkObjects(configuration)),
    check("HTTP server", "Check STEPWELL_URL.", () => checkHttp(configuration)),
    ...Object.entries(mcp).map(([name, settings]) =>
      check(`MCP ${name}`, `Check mcp.${name}.`, async () =>
        ok(`${(await listMcpTools(name, settings)).length} tools`),
      ),
    ),
    Object.keys(models).length === 0 ? { name: "models", ...noModel } : [],
    ...Object.entries(models).map(([name, settings]) => checkModel(name, settings)),
  ]);
  const redact = configuration.redact;
  return groups.flat().map((one) => ({ ...one, detail: redact(one.detail) }));
}

/** Never throws and never hangs. `advice` is for silence: our errors bring their own. */
async function check(name: string, advice: string, run: () => Promise<Verdict>): Promise<Check> {
  let timer: NodeJS.Timeout | undefined;
  const silence = new Promise<Verdict>((resolve) => {
    timer = setTimeout(() => resolve(failed(`No answer in ${PATIENCE_MS / 1000} s. ${advice}`)), PATIENCE_MS);
  });
  const verdict = await Promise.race([run(), silence]).catch((error) => failed(messageOf(error)));
  clearTimeout(timer);
  return { name, ...verdict };
}

async function checkTemporal({ temporal }: Configuration): Promise<Check[]> {
  const { namespace } = temporal;
  const advice = "Check TEMPORAL_ADDRESS.";
  const connecting = Stepwell.connect(temporal);
  const server = await check("Temporal", advice, async () =>
    (await connecting).temporal.workflowService.describeNamespace({ namespace }).then(
      () => ok(`namespace "${namespace}"`),
      (error) =>
        failed(
          `The namespace "${namespace}" cannot be used (${messageOf(error)}). Check TEMPORAL_NAMESPACE and ` +
            `TEMPORAL_API_KEY, or run \`temporal operator namespace create --namespace ${namespace}\`.`,
        ),
    ),
  );
  const stepwell = await connecting.catch(() => undefined);
  try {
    if (!stepwell || server.status === "failed") return [server];
    const rest = await Promise.all([
      check("search attributes", advice, () => checkAttributes(stepwell, namespace)),
      ...ROLES.map((role) => check(`worker ${role}`, advice, () => checkPollers(stepwell, namespace, role))),
    ]);
    return [server, ...rest];
  } finally {
    await stepwell?.close();
  }
}

async function checkAttributes({ temporal }: Stepwell, namespace: string): Promise<Verdict> {
  const names = Object.keys(SEARCH_ATTRIBUTES);
  if (await searchAttributeCheck(temporal, names)()) return ok(names.join(", "));
  const flags = Object.entries(SEARCH_ATTRIBUTES).map(([name, type]) => `--name ${name} --type ${type}`);
  return warning(
    "Instances run without them, but Temporal cannot filter by process, status, node, key or title. " +
      `Run \`temporal operator search-attribute create --namespace ${namespace} ${flags.join(" ")}\`.`,
  );
}

async function checkPollers({ temporal }: Stepwell, namespace: string, role: Role): Promise<Verdict> {
  const name = TASK_QUEUES[role];
  const { pollers } = await temporal.workflowService.describeTaskQueue({
    namespace,
    taskQueue: { name },
    taskQueueType: role === "workflow" ? QUEUE_TYPE.workflow : QUEUE_TYPE.activity,
  });
  const live = pollers.filter((one) => Date.now() - Number(one.lastAccessTime?.seconds) * 1000 < LIVE_POLLER_MS);
  if (live.length > 0) return ok(`${live.length} polling ${name}`);
  return failed(`Nothing polls the task queue ${name}. Run \`stepwell worker --role ${role}\`, or \`stepwell dev\`.`);
}

/** The embedded stores serve one process, which may be running. */
function embedded(setting: string): Verdict {
  return skipped(`${setting} is not set. \`stepwell dev\` uses an embedded one, which is not opened here.`);
}

async function checkDatabase({ databaseUrl }: Configuration): Promise<Verdict> {
  if (databaseUrl === undefined) return embedded("DATABASE_URL");
  const database = openPostgres(databaseUrl);
  const [table] = await database
    .query<{ found: boolean }>("select to_regclass('stepwell_migrations') is not null as found")
    .finally(() => database.close());
  return table?.found ? ok("PostgreSQL answers") : warning("It has no tables yet. Run `stepwell migrate`.");
}

async function checkObjects({ s3 }: Configuration): Promise<Verdict> {
  if (!s3) return embedded("S3_ENDPOINT");
  const objects = await openS3(s3);
  const key = `doctor/${randomUUID()}`;
  await objects.put(key, Buffer.from(key));
  const found = await objects.get(key).finally(() => objects.remove(key));
  if (found) return ok(`the bucket ${s3.bucket} can be written and read`);
  return failed(`The bucket ${s3.bucket} did not give back what was put in it. Check S3_ENDPOINT and S3_BUCKET.`);
}

async function checkHttp(configuration: Configuration): Promise<Verdict> {
  const records = await recordsFor(configuration).catch(
    () => new Records(configuration.url, { token: configuration.apiKey }),
  );
  const page = await records
    .processes()
    .catch((error) => (error instanceof SyntaxError ? null : Promise.reject(error)));
  if (Array.isArray(page?.items)) return ok(records.url);
  return failed(`${records.url} answered, but not as Stepwell does. Check STEPWELL_URL.`);
}

async function checkModel(name: string, settings: ModelSettings): Promise<Check[]> {
  // A script knows only its own process's prompts, so probing it would show nothing.
  if (settings.script)
    return [{ name: `model ${name}`, ...skipped("scripted: its answers come from the configuration") }];
  return (await probeModel(name, settings)).map(({ name: ability, works, detail }) => ({
    name: `model ${name}: ${ability}`,
    ...(works ? ok : ability === "reachable" ? failed : warning)(detail),
  }));
}
