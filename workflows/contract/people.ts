import { own } from "./json.ts";

export interface Profile {
  roles?: string[] | undefined;
  /** Until that time, the substitute may act for this person. */
  away?: { until: string | Date; substitute: string } | undefined;
}

export interface Directory {
  get(id: string): Promise<Profile | null | undefined> | Profile | null | undefined;
  /** Needed for votes among a role, and for substitutes of a role's members. */
  members?(role: string): Promise<string[]> | string[];
  /** Whether there is such a person. Default: whether `get` has a profile. */
  knows?(id: string): Promise<boolean> | boolean;
}

export function directoryOf(people: Record<string, Profile>): Directory {
  return {
    get: (id) => own(people, id),
    // With nobody listed, there is nothing to hold a name against.
    knows: (id) => Object.hasOwn(people, id) || Object.keys(people).length === 0,
    members: (role) => Object.keys(people).filter((id) => people[id]?.roles?.includes(role)),
  };
}
