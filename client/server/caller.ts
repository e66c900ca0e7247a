/** Who is calling. Roles come from the directory alone, which is also what the workflow's rights check asks. */
import { type ReadScope, withRepresented } from "../../activities/rights/read-scope.ts";
import type { Configuration } from "../../infra/config/configuration.ts";
import { messageOf, StepwellError } from "../../workflows/contract/errors.ts";
import { DEFAULT_TENANT } from "../../workflows/contract/instance.ts";
import type { Person } from "../../workflows/engine/core/effects.ts";
import { isAdmin } from "../../workflows/engine/core/rights.ts";
import type { Identity } from "./sign-in.ts";

const LOOKUP_MS = 10_000;

export interface Caller {
  /** False on a server without sign-in, where `actor` and `tenant` are claims and everything is allowed. */
  signedIn: boolean;
  actor: string | undefined;
  tenant: string;
  roles: string[];
  isAdmin: boolean;
  /** What lists are narrowed to. Undefined only without sign-in, when no tenant is named. */
  readScope: ReadScope | undefined;
  /** In epoch milliseconds. */
  expiresAt?: number | undefined;
}

/** The `actor` and `tenant` that a request names. */
export type Claims = { actor?: string | undefined; tenant?: string | undefined };

/** Somebody, and then those whom they stand in for. */
export async function peopleFor(
  configuration: Configuration,
  tenant: string,
  id: string,
): Promise<[Person, ...Person[]]> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Error(`it took longer than ${LOOKUP_MS / 1000} s`)), LOOKUP_MS);
  });
  try {
    return await Promise.race([withRepresented(configuration.directoryOf(tenant), id), late]);
  } catch (error) {
    throw new StepwellError("UNAVAILABLE", `The directory of people failed: ${messageOf(error)}`);
  } finally {
    clearTimeout(timer);
  }
}

export async function signedIn(configuration: Configuration, identity: Identity): Promise<Caller> {
  const people = await peopleFor(configuration, identity.tenant, identity.actor);
  const admin = isAdmin(people[0]);
  const readScope = { tenant: identity.tenant, people: admin ? undefined : people };
  return { ...identity, signedIn: true, roles: people[0].roles, isAdmin: admin, readScope };
}

export async function unproven(configuration: Configuration, claims: Claims): Promise<Caller> {
  const { actor, tenant = DEFAULT_TENANT } = claims;
  const roles = actor === undefined ? [] : (await peopleFor(configuration, tenant, actor))[0].roles;
  const readScope = claims.tenant === undefined ? undefined : { tenant, people: undefined };
  return { signedIn: false, actor, tenant, roles, isAdmin: true, readScope };
}

function settled(caller: Caller, key: keyof Claims, claimed: unknown): void {
  if (!caller.signedIn || claimed === undefined || claimed === null || claimed === caller[key]) return;
  throw new StepwellError("FORBIDDEN", `You are signed in with the ${key} "${caller[key]}", and cannot name another.`);
}

export function actorOf(caller: Caller, claimed?: string): string | undefined {
  settled(caller, "actor", claimed);
  return claimed ?? caller.actor;
}

export function tenantOf(caller: Caller, claimed?: string): string {
  settled(caller, "tenant", claimed);
  return claimed ?? caller.tenant;
}
