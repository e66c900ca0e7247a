/** Who may see an instance: its tenant's admins and auditors, those whom its process names, and whoever has had a part in its tree. */
import type { TenantDirectory } from "../../infra/config/people.ts";
import type { Person } from "../../workflows/engine/core/effects.ts";
import { absentAmong } from "../logic/effects/people.ts";
import type { Conditions } from "../sql/conditions.ts";

export interface ReadScope {
  tenant: string;
  /** Somebody, and then those whom they now stand in for. Undefined for one who sees the whole tenant. */
  people: [Person, ...Person[]] | undefined;
  /** Those whose `access` lets them see every instance. */
  processes?: string[];
}

/** A user id that reads like a role holds no seat by that name, as in the workflow's own check. */
export function seatsOf({ id, roles }: Person): string[] {
  return [...(id.startsWith("role:") ? [] : [id]), "anyone", ...roles.map((role) => `role:${role}`)];
}

export async function withRepresented(directory: TenantDirectory, id: string): Promise<[Person, ...Person[]]> {
  const { roles = [], substituteFor = [] } = (await directory.get(id)) ?? {};
  return [{ id, roles }, ...(await absentAmong(substituteFor, id, directory, Date.now()))];
}

/**
 * SQL for each way in which a row of `instances` may be seen: by a part in its tree, by its process's `access`, and by
 * its root's, in that order. A substitute sees a tree only while it waits for the absent person.
 */
export function waysToSee(sql: Conditions, { tenant, people, processes = [] }: ReadScope): string[] {
  const inTenant = `tenant = ${sql.bind(tenant)}`;
  if (!people) return [inTenant];
  const [self, ...absent] = people;
  const own = `${sql.bind(seatsOf(self))}::text[]`;
  const roots = [
    `select uid from viewers where ${inTenant} and seat = any(${own}) and not excluded && ${own}`,
    ...absent.map((person) => {
      const theirs = `${sql.bind(seatsOf(person))}::text[]`;
      return `select root from inbox where ${inTenant} and seat = any(${theirs}) and not excluded && (${own} || ${theirs})`;
    }),
  ];
  const root = "coalesce(ancestors[1], uid)";
  const ways = [`(${roots.map((select) => `${root} in (${select})`).join(" or ")})`];
  if (processes.length > 0) {
    const isNamed = `process = any(${sql.bind(processes)})`;
    const isRootNamed = `ancestors <> '{}' and exists (select from instances above where above.uid = instances.ancestors[1] and ${isNamed})`;
    ways.push(isNamed, isRootNamed);
  }
  return ways.map((way) => `${inTenant} and ${way}`);
}

export function isVisible(sql: Conditions, scope: ReadScope): string {
  return `(${waysToSee(sql, scope).join(" or ")})`;
}
