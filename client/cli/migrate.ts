import type { Configuration } from "../../infra/config/configuration.ts";
import { loadConfiguration } from "../../infra/config/load.ts";
import { openDatabase } from "../../infra/stores.ts";
import { hasCode, messageOf, StepwellError } from "../../workflows/contract/errors.ts";
import { counted } from "../../workflows/contract/text.ts";
import type { Stepwell } from "../sdk/stepwell.ts";
import { connect, type Options } from "./common/connect.ts";
import { print, remark } from "./common/output.ts";

export async function migrate(options: Options & { check?: boolean }): Promise<void> {
  if (options.check) return check(options);
  const configuration = await loadConfiguration(options.config);
  if (configuration.databaseUrl === undefined)
    throw new StepwellError(
      "INVALID_CONFIG",
      "DATABASE_URL is not set. A `.stepwell` folder needs no such step: `stepwell dev` migrates it as it starts.",
    );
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

/** The usual advice, to start `stepwell dev`, would upgrade the instances before they are checked. */
async function connectToRunningRelease(configuration: Configuration): Promise<Stepwell> {
  try {
    return await connect(configuration);
  } catch (error) {
    if (!hasCode(error, "UNAVAILABLE")) throw error;
    const advice = "with the release that you are upgrading from, since this one would take the instances over";
    throw new StepwellError("UNAVAILABLE", error.message.replace("with `stepwell dev`", advice), { cause: error });
  }
}

async function check(options: Options): Promise<void> {
  const { replayOpenInstances } = await import("../../workers/replay-check.ts");
  const configuration = await loadConfiguration(options.config);
  const stepwell = await connectToRunningRelease(configuration);
  const report = await replayOpenInstances(stepwell.temporal, configuration).finally(() => stepwell.close());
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
