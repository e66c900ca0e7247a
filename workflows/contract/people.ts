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
}

export function directoryOf(people: Record<string, Profile>): Directory {
  return {
    get: (id) => own(people, id),
    members: (role) => Object.keys(people).filter((id) => people[id]?.roles?.includes(role)),
  };
}
