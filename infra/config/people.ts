/** The configuration's `people`, as each tenant has them. Both the HTTP server and the rights check ask here. */

import { z } from "zod";
import { idSchema } from "../../workflows/contract/commands.ts";
import { DEFAULT_TENANT } from "../../workflows/contract/instance.ts";
import { isObject, own } from "../../workflows/contract/json.ts";
import { directoryOf, type Profile } from "../../workflows/contract/people.ts";
import { type Problem, parseWith } from "../../workflows/contract/problems.ts";
import { timeZoneSchema } from "../../workflows/definition/time/calendar-schema.ts";
import { parseInstant } from "../../workflows/definition/time/instant.ts";

export interface Member extends Profile {
  /** The only tenant in which this profile counts. */
  tenant?: string | undefined;
  /** Who may have named this person as their substitute. Each one's own `away` decides. */
  substituteFor?: string[] | undefined;
}

type Answer<T> = T | Promise<T>;

/** A directory of one's own. */
export interface People {
  get(id: string, tenant: string): Answer<Member | null | undefined>;
  members?(role: string, tenant: string): Answer<string[]>;
}

export interface TenantDirectory {
  get(id: string): Promise<Member | undefined>;
  members?(role: string): Promise<string[]>;
  /** Whether it has this person. With nobody listed and no sign-in, any name may be somebody's. */
  knows(id: string): Promise<boolean>;
  /** Those whom the configuration lists by name. */
  listed(): { id: string; roles: string[] }[];
}

const until = z.union(
  [z.date(), z.string().refine((text) => parseInstant(text) !== undefined, "must be an ISO 8601 date or time")],
  "must be a date",
);
const profilesSchema = z.record(
  z.string(),
  z.looseObject({
    name: z.string().min(1).optional(),
    email: z.string().min(1).optional(),
    language: z.string().min(1).optional(),
    manager: idSchema.optional(),
    roles: z.array(z.string().min(1)).optional(),
    timeZone: timeZoneSchema.optional(),
    tenant: idSchema.optional(),
    away: z.strictObject({ until, substitute: z.string().min(1) }).optional(),
  }),
);

export type PeopleSetting = z.input<typeof profilesSchema> | People | People["get"];

function isDirectory(people: unknown): people is People {
  return typeof people === "object" && people !== null && "get" in people && typeof people.get === "function";
}

export function peopleProblems(people: unknown): Problem[] {
  const profiles = isObject(people) && !isDirectory(people) ? parseWith(profilesSchema, people) : { value: {} };
  return ("problems" in profiles ? profiles.problems : []).map(({ path, message }) => ({
    path: ["people", ...path],
    message,
  }));
}

function fromProfiles(profiles: Record<string, Member>): People {
  const absent = Object.keys(profiles).filter((id) => profiles[id]?.away);
  return {
    ...directoryOf(profiles),
    get: (id) => ({
      ...own(profiles, id),
      substituteFor: absent.filter((one) => profiles[one]?.away?.substitute === id),
    }),
  };
}

/**
 * With sign-in, a profile that names no tenant is the default tenant's, so a directory that knows nothing of tenants
 * cannot make an admin in another. Without it, actors are only claims, and such a profile counts everywhere.
 */
export function directories(setting: PeopleSetting, hasSignIn: boolean): (tenant: string) => TenantDirectory {
  const people =
    typeof setting === "function" ? { get: setting } : isDirectory(setting) ? setting : fromProfiles(setting);
  const named = typeof setting === "function" || isDirectory(setting) ? [] : Object.entries(setting);
  const { members }: People = people;
  return (tenant) => {
    const counts = (member: Member): boolean => (member.tenant ?? (hasSignIn ? DEFAULT_TENANT : tenant)) === tenant;
    const get = async (id: string): Promise<Member | undefined> => {
      const member = await people.get(id, tenant);
      if (!member || counts(member)) return member ?? undefined;
      return member.substituteFor && { substituteFor: member.substituteFor };
    };
    const listed = (): { id: string; roles: string[] }[] =>
      named.flatMap(([id, member]) => (counts(member) ? { id, roles: member.roles ?? [] } : []));
    const knows = async (id: string): Promise<boolean> => {
      const isListed = typeof setting !== "function" && !isDirectory(setting);
      if (isListed && named.length === 0) return !hasSignIn;
      const member = isListed ? own(setting, id) : await people.get(id, tenant);
      return Boolean(member && counts(member));
    };
    if (!members) return { get, knows, listed };
    return {
      get,
      knows,
      listed,
      async members(role) {
        const ids = await members.call(people, role, tenant);
        const profiles = await Promise.all(ids.map((id) => people.get(id, tenant)));
        return ids.filter((_, at) => counts(profiles[at] ?? {}));
      },
    };
  };
}
