import { type JsonObject, own } from "./json.ts";

/** It may have further attributes, which `person(id)` gives too. */
export interface Profile {
  name?: string | undefined;
  email?: string | undefined;
  /** A tag such as `en` or `zh-CN`, for notifications. */
  language?: string | undefined;
  /** A user id. */
  manager?: string | undefined;
  roles?: string[] | undefined;
  /** The zone in which `away.until` is read. Default: UTC. */
  timeZone?: string | undefined;
  /** Until that time, or through that day, the substitute may act for this person. */
  away?: { until: string | Date; substitute: string } | undefined;
}

export interface Directory {
  get(id: string): Promise<Profile | null | undefined> | Profile | null | undefined;
  /** Needed for votes among a role, and for substitutes of a role's members. */
  members?(role: string): Promise<string[]> | string[];
  /** Whether the role may have members that `members` does not list. */
  isPartial?(role: string): boolean;
  /** Whether there is such a person. Default: whether `get` has a profile. */
  knows?(id: string): Promise<boolean> | boolean;
}

/** What `person(id)` gives. For somebody whom nobody knows, all but the id is empty. */
export function publicProfile(id: string, profile: Profile | null | undefined): JsonObject {
  const { away, tenant, substituteFor, ...attributes }: JsonObject = JSON.parse(JSON.stringify(profile ?? {}));
  return { name: null, email: null, manager: null, roles: [], ...attributes, id };
}

export function directoryOf(people: Record<string, Profile>): Directory {
  return {
    get: (id) => own(people, id),
    // With nobody listed, there is nothing to hold a name against.
    knows: (id) => Object.hasOwn(people, id) || Object.keys(people).length === 0,
    members: (role) => Object.keys(people).filter((id) => people[id]?.roles?.includes(role)),
  };
}
