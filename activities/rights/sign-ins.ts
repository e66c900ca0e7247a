/** Who has signed in. Such a person can be given a task although no directory lists them. */
import type { Database } from "../../infra/database/database.ts";
import type { Directory } from "../../workflows/contract/people.ts";

export async function noteSignIn(database: Database, tenant: string, actor: string): Promise<void> {
  await database.query("insert into sign_ins (tenant, actor) values ($1, $2) on conflict do nothing", [tenant, actor]);
}

export function withSignIns(directory: Directory, database: Database, tenant: string): Directory {
  const hasSignedIn = async (id: string): Promise<boolean> =>
    (await database.query("select from sign_ins where tenant = $1 and actor = $2", [tenant, id])).length > 0;
  return { ...directory, knows: async (id) => (await directory.knows?.(id)) || hasSignedIn(id) };
}
