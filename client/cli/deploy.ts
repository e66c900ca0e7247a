import { Definitions } from "../../activities/records/definitions.ts";
import { loadConfiguration } from "../../infra/config/load.ts";
import { definitionsOf } from "../../infra/config/processes.ts";
import { openDatabase } from "../../infra/stores.ts";
import type { Deployment } from "../../workflows/contract/records.ts";
import { type Options, recordsFor } from "./common/connect.ts";
import { loadNamed } from "./common/load-named.ts";
import { print } from "./common/output.ts";

/** Straight into the database for whoever has its URL, and otherwise through the HTTP server. */
export async function deploy(files: string[], options: Options): Promise<void> {
  const configuration = await loadConfiguration(options.config);
  const definitions = definitionsOf(loadNamed(files, configuration));
  let deployed: Deployment[];
  if (configuration.databaseUrl === undefined) deployed = await (await recordsFor(configuration)).deploy(definitions);
  else {
    const { database } = await openDatabase(configuration);
    deployed = await new Definitions(database).deploy(definitions).finally(() => database.close());
  }
  print(options, { items: deployed }, () =>
    deployed.map(({ name, version, changed }) => `${changed ? "deployed" : "unchanged"} ${name}@${version}`).join("\n"),
  );
}
