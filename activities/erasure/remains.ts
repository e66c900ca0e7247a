/** Where the words of a tree stay after it has been erased, because they have become part of something else. */
import type { Queryable } from "../../infra/database/database.ts";
import type { Remains } from "../../workflows/contract/records.ts";
import { entriesLeftBy } from "../knowledge/forget.ts";

/** Ask before the rows are removed. `uids` are those of whole trees. */
export async function remainsOf(database: Queryable, uids: string[]): Promise<Remains> {
  const ids = async (sql: string): Promise<string[]> =>
    (await database.query<{ id: string }>(`${sql} order by 1`, [uids])).map(({ id }) => id);
  return {
    // Those that were shown what it learned may have passed that on, to anywhere in their trees.
    instances: await ids(
      `select distinct root.id from knowledge_shown shown join instances root on root.uid = root_of(shown.uid)
       where source = any($1) and shown.uid <> all($1)`,
    ),
    knowledge: await entriesLeftBy(database, uids),
    documents: await ids("select distinct document as id from document_origins where uid = any($1)"),
    uploads: await ids(
      `select distinct folder as id from attachments own where uid = any($1) and (
         exists (select from attachments where tenant = own.tenant and folder = own.folder and uid <> all($1))
         or exists (
           select from uploads where tenant = own.tenant and folder = own.folder
             and uploaded_at > (select closed_at from instances where uid = root_of(own.uid))
         )
       )`,
    ),
  };
}
