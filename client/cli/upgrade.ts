/** Moves a process's running instances to a newer version, after a dry run of each. */
import { type Failure, failureOf, isStepwellError, StepwellError } from "../../workflows/contract/errors.ts";
import type { InstanceRow } from "../../workflows/contract/records.ts";
import { suggest } from "../../workflows/contract/text.ts";
import { mapAtOnce } from "../sdk/map-at-once.ts";
import type { Records } from "../sdk/records.ts";
import { type Options, recordsFor, withStepwell } from "./common/connect.ts";
import { print, table } from "./common/output.ts";

const AT_ONCE = 16;

interface Upgrading extends Options {
  actor: string;
  map?: Record<string, string>;
  dryRun?: boolean;
  tenant?: string;
  comment?: string;
}

type Outcome = Pick<InstanceRow, "id" | "tenant" | "version" | "nodes"> & { refusal?: Failure | undefined };

async function versionOf(records: Records, name: string, stated: string | undefined): Promise<number> {
  const { items } = await records.processes();
  const latest = items.find((one) => one.name === name)?.version;
  if (latest === undefined)
    throw new StepwellError(
      "UNKNOWN_PROCESS",
      `No process "${name}" is deployed.${suggest(
        name,
        items.map((one) => one.name),
      )}`,
    );
  const version = Number(stated ?? latest);
  if (Number.isInteger(version) && version >= 1 && version <= latest) return version;
  throw new StepwellError("UNKNOWN_PROCESS", `"${name}" has no version ${stated}. Its latest is ${latest}.`);
}

async function openInstances(records: Records, process: string, tenant: string | undefined): Promise<InstanceRow[]> {
  const rows: InstanceRow[] = [];
  for (let after: string | null | undefined; after !== null; ) {
    const page = await records.instances({ process, tenant, open: true, children: true, limit: 1000, after });
    rows.push(...page.items);
    after = page.next;
  }
  return rows;
}

export function upgrade(target: string, ids: string[], options: Upgrading): Promise<void> {
  const { actor, map, comment, dryRun = false } = options;
  const [name = "", stated] = target.split("@");
  return withStepwell(options, async (stepwell, configuration) => {
    const records = await recordsFor(configuration);
    const version = await versionOf(records, name, stated);
    const older = (await openInstances(records, name, options.tenant)).filter(
      (row) => (row.version ?? version) < version,
    );
    const stranger = ids.find((id) => !older.some((row) => row.id === id));
    if (stranger !== undefined)
      throw new StepwellError(
        "NOT_FOUND",
        `"${stranger}" is no open instance of "${name}" with a version below ${version}.`,
      );
    const items = older
      .filter(({ id }) => ids.length === 0 || ids.includes(id))
      .map(({ id, tenant, version: from, nodes }): Outcome => ({ id, tenant, version: from, nodes }));

    const send = async (item: Outcome, isTrial: boolean): Promise<void> => {
      try {
        const answer = await stepwell
          .instance(item.id, item)
          .send("upgrade", { actor, version, map, comment, dryRun: isTrial });
        if (!answer.ok) item.refusal = { code: answer.code, message: answer.message };
      } catch (error) {
        if (!isStepwellError(error)) throw error;
        item.refusal = failureOf(error);
      }
    };
    for (const isTrial of dryRun ? [true] : [true, false]) {
      const movable = items.filter(({ refusal }) => !refusal);
      await mapAtOnce(movable, AT_ONCE, (item) => send(item, isTrial));
    }

    const stuck = items.filter(({ refusal }) => refusal).length;
    const verb = dryRun ? "can move" : "moved";
    const rows = items.map(({ id, version: from, nodes, refusal }) => [
      id,
      from,
      nodes.join(", "),
      refusal ? `${refusal.code}: ${refusal.message}` : verb,
    ]);
    const total = `${items.length - stuck} ${verb} to ${name}@${version}, ${stuck} cannot`;
    print(
      options,
      { ok: stuck === 0, dryRun, version, items },
      () => `${table(["ID", "FROM", "AT", "OUTCOME"], rows, "No open instance has an older version.")}\n${total}`,
    );
    if (stuck > 0) process.exitCode = 1;
  });
}
