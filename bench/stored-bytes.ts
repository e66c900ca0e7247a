/** What a loop of 1 KB outputs leaves behind, everywhere. */
import { ANY, compared, type Row } from "./measure.ts";
import type { Rig } from "./rig.ts";
import { runsOf } from "./runs.ts";

const STEPS = 1000;

/** With indexes and TOAST. LangGraph's tables are in the same database. */
async function tableMegabytes({ stores }: Rig): Promise<number> {
  const [row] = await stores.database.query<{ size: number }>(
    "select sum(pg_total_relation_size(relid))::float8 / 1e6 as size from pg_stat_user_tables",
  );
  return row?.size ?? Number.NaN;
}

async function growthBy(rig: Rig, work: () => Promise<unknown>): Promise<number> {
  const before = await tableMegabytes(rig);
  await work();
  return (await tableMegabytes(rig)) - before;
}

async function storedBy(rig: Rig, steps: number): Promise<{ all: number; parts: string }> {
  const { objects, database } = rig.stores;
  let id = "";
  const tables = await growthBy(rig, async () => {
    id = await rig.run("toolLoop", { steps });
  });
  const history = (await runsOf(rig.stepwell.temporal, id)).reduce((sum, { bytes }) => sum + bytes / 1e6, 0);
  const [row] = await database.query<{ uid: string }>("select uid from instances where id = $1", [id]);
  let files = 0;
  for (const key of await objects.list("default/"))
    if (row && key.includes(row.uid)) files += ((await objects.get(key))?.length ?? 0) / 1e6;
  if (files === 0) throw new Error("The instance's objects were not found.");
  const parts = Object.entries({ history, tables, objects: files }).map(([name, size]) => `${name} ${size.toFixed(1)}`);
  return { all: history + tables + files, parts: parts.join(", ") };
}

export async function storedBytes(rig: Rig, longer: number = 10 * STEPS): Promise<Row[]> {
  const langGraph = await rig.langGraph();
  const rows: Row[] = [];
  const perStep: number[] = [];
  for (const steps of [STEPS, longer]) {
    const { all, parts } = await storedBy(rig, steps);
    perStep.push((all * 1000) / steps);
    for (const channel of ["delta", "tuned", "default"] as const) {
      // It grows with the square: the longer loop would take 50 GB.
      if (channel === "default" && steps > STEPS) continue;
      const theirs = await growthBy(rig, () => langGraph.loop(channel, steps));
      const goal: Row["goal"] = channel === "delta" ? [0, 1.5] : ANY;
      rows.push(compared(`stored by ${steps} steps (${parts})`, "MB", all, [`LangGraph, ${channel}`, theirs], goal));
    }
  }
  const [few = 0, many = 0] = perStep;
  return [...rows, compared(`stored per step, of ${longer}`, "KB", many, [`of ${STEPS}`, few], [0, 1.1])];
}
