import type { Configuration } from "../../infra/config/configuration.ts";
import { loadConfiguration } from "../../infra/config/load.ts";
import { openDatabase } from "../../infra/stores.ts";
import { messageOf } from "../../workflows/contract/errors.ts";
import { counted } from "../../workflows/contract/text.ts";
import { connect, type Options, withStepwell } from "./common/connect.ts";
import { print, remark } from "./common/output.ts";

export async function migrate(options: Options & { check?: boolean }): Promise<void> {
  if (options.check) return check(options);
  const configuration = await loadConfiguration(options.config);
  const { database, applied } = await openDatabase(configuration);
  await database.close();
  const onOlderEngines = await countOlder(configuration);
  print(options, { applied, onOlderEngines }, () =>
    [
      ...(applied.length > 0 ? applied.map((name) => `applied ${name}`) : ["The database is up to date."]),
      ...(onOlderEngines === null ? [] : [`${counted(onOlderEngines, "open instance")} on an older engine.`]),
    ].join("\n"),
  );
}

/** The database can be migrated before Temporal is up, so this is null if it cannot be asked. */
async function countOlder(configuration: Configuration): Promise<number | null> {
  const { countOnOlderEngines } = await import("../../workers/chores/hand-over.ts");
  try {
    const stepwell = await connect(configuration);
    return await countOnOlderEngines(stepwell.temporal).finally(() => stepwell.close());
  } catch (error) {
    remark(`The instances on an older engine were not counted. ${configuration.redact(messageOf(error))}`);
    return null;
  }
}

async function check(options: Options): Promise<void> {
  const { replayOpenInstances } = await import("../../workers/replay-check.ts");
  const report = await withStepwell(options, ({ temporal }, configuration) =>
    replayOpenInstances(temporal, configuration),
  );
  const { replayed, failed } = report;
  print(options, report, () =>
    [
      ...failed.map(({ id, error }) => `${id}: ${error}`),
      `Replayed ${replayed} of ${counted(replayed + failed.length, "open instance")} on this release.`,
      ...(failed.length > 0 ? ["Do not deploy it: the others would be stuck."] : []),
    ].join("\n"),
  );
  if (failed.length > 0) process.exitCode = 1;
}
