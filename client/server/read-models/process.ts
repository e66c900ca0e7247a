import type { Definitions } from "../../../activities/records/definitions.ts";
import type { Database } from "../../../infra/database/database.ts";
import { DEFAULT_TENANT } from "../../../workflows/contract/instance.ts";
import type { JsonObject } from "../../../workflows/contract/json.ts";
import { arcsOf, handlerArcsOf } from "../../../workflows/definition/graph.ts";
import { startOf } from "../../../workflows/definition/lookup.ts";
import type { ProcessView } from "./shapes.ts";

const MOST_VERSIONS = 100;

/** `process` reads `name` or `name@version`. Throws `UNKNOWN_PROCESS`. */
export async function viewProcess(
  database: Database,
  definitions: Definitions,
  process: string,
): Promise<Omit<ProcessView, "mayStart">> {
  const { name, version, hash } = await definitions.find(process);
  const definition = await definitions.load(hash);
  const versions = await database.query<{ version: number; deployed_at: Date }>(
    "select version, deployed_at from definitions where tenant = $1 and name = $2 order by version desc limit $3",
    [DEFAULT_TENANT, name, MOST_VERSIONS],
  );
  return {
    name,
    version,
    versions: versions.map((row) => ({ version: row.version, deployedAt: row.deployed_at.toISOString() })),
    definition: definition as JsonObject,
    start: startOf(definition),
    arcs: [...arcsOf(definition).values(), handlerArcsOf(definition).filter(({ kind }) => kind !== "back")]
      .flat()
      .map(({ from, to, kind, label }) => ({ from, to, kind, label })),
  };
}
