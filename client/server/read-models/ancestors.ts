import type { Queryable } from "../../../infra/database/database.ts";
import type { Ancestor } from "./shapes.ts";

/** The root first. */
export function listAncestors(database: Queryable, uid: string): Promise<Ancestor[]> {
  return database.query<Ancestor>(
    `select above.id, above.process from instances one join instances above on above.uid = any(one.ancestors)
     where one.uid = $1 order by cardinality(above.ancestors)`,
    [uid],
  );
}
