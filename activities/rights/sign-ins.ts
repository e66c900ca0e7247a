/** Who has signed in, and what their latest token said. Workers see no token, so they learn its roles from here. */
import type { AuthSettings } from "../../infra/config/access.ts";
import type { Database } from "../../infra/database/database.ts";
import { withoutNulls } from "../../workflows/contract/json.ts";
import type { Directory, Profile } from "../../workflows/contract/people.ts";
import { storable } from "../sql/columns.ts";

export interface TokenProfile extends Pick<Profile, "name" | "email"> {
  roles: string[];
  /** In epoch seconds. */
  issuedAt: number;
}

/** An older token that is still in use does not bring back a role that a newer one has lost. */
export async function noteSignIn(
  database: Database,
  tenant: string,
  actor: string,
  token?: TokenProfile,
): Promise<void> {
  const { name, email, roles = [], issuedAt = null } = token ?? {};
  await database.query(
    `insert into sign_ins (tenant, actor, name, email, roles, issued_at) values ($1, $2, $3, $4, $5, $6)
     on conflict (tenant, actor) do update set name = $3, email = $4, roles = $5, issued_at = $6
     where $6::bigint >= coalesce(sign_ins.issued_at, 0)`,
    [tenant, actor, name ? storable(name) : null, email ? storable(email) : null, roles, issuedAt],
  );
}

/** The directory's word goes first, and roles are those of both. */
export function joined<Listed extends Profile>(listed: Listed | null | undefined, token: Profile): Listed & Profile {
  const roles = [...new Set([...(listed?.roles ?? []), ...(token.roles ?? [])])];
  return { ...(listed as Listed), name: listed?.name ?? token.name, email: listed?.email ?? token.email, roles };
}

export function withSignIns(
  directory: Directory,
  auth: AuthSettings | undefined,
  database: Database,
  tenant: string,
): Directory {
  if (!auth) return directory;
  const { rolesClaim, roles: byGroup } = auth.oidc ?? {};
  const tokenOf = async (id: string): Promise<Profile | undefined> => {
    const sql = "select name, email, roles from sign_ins where tenant = $1 and actor = $2";
    const [row] = await database.query<Profile>(sql, [tenant, storable(id)]);
    return row && { ...(withoutNulls(row) as Profile), ...(!rolesClaim && { roles: [] }) };
  };
  const isFromTokens = (role: string): boolean =>
    rolesClaim !== undefined && (!byGroup || Object.values(byGroup).flat().includes(role));
  const members = async (role: string): Promise<string[]> => {
    const sql = "select actor from sign_ins where tenant = $1 and roles @> array[$2::text] order by actor";
    const rows = isFromTokens(role) ? await database.query<{ actor: string }>(sql, [tenant, storable(role)]) : [];
    return [...new Set([...((await directory.members?.(role)) ?? []), ...rows.map(({ actor }) => actor)])];
  };
  return {
    async get(id) {
      const [listed, token] = await Promise.all([directory.get(id), auth.oidc && tokenOf(id)]);
      return token ? joined(listed, token) : listed;
    },
    knows: async (id) => (await directory.knows?.(id)) || (await tokenOf(id)) !== undefined,
    ...(directory.members && { members, isPartial: isFromTokens }),
  };
}
