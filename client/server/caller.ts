/** Who is calling. Roles come from the directory and from the token, as they do in the workflow's rights check. */

import { withRepresented } from "../../activities/rights/read-scope.ts";
import { withSignIns } from "../../activities/rights/sign-ins.ts";
import type { Configuration } from "../../infra/config/configuration.ts";
import { messageOf, StepwellError } from "../../workflows/contract/errors.ts";
import { DEFAULT_TENANT } from "../../workflows/contract/instance.ts";
import type { Person } from "../../workflows/engine/core/effects.ts";
import { isAdmin } from "../../workflows/engine/core/rights.ts";
import type { Viewer } from "./access/viewer.ts";
import type { Services } from "./services.ts";
import type { Identity } from "./sign-in.ts";

const LOOKUP_MS = 10_000;

export interface Caller extends Viewer {
  /** False on a server without sign-in, where `actor` and `tenant` are claims and everything is allowed. */
  signedIn: boolean;
  tenant: string;
  /** The actor of the API key that acts for them. */
  via?: string | undefined;
  /** In epoch milliseconds. */
  expiresAt?: number | undefined;
}

/** The `actor` and `tenant` that a request names. */
export type Claims = { actor?: string | undefined; tenant?: string | undefined };

/** Throws `UNAVAILABLE` if the directory of people fails, or takes too long. */
export async function askDirectory<T>(ask: () => Promise<T>): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Error(`it took longer than ${LOOKUP_MS / 1000} s`)), LOOKUP_MS);
  });
  try {
    return await Promise.race([ask(), late]);
  } catch (error) {
    throw new StepwellError("UNAVAILABLE", `The directory of people failed: ${messageOf(error)}`);
  } finally {
    clearTimeout(timer);
  }
}

/** Somebody, and then those whom they stand in for. */
export function peopleFor(configuration: Configuration, tenant: string, id: string): Promise<[Person, ...Person[]]> {
  return askDirectory(() => withRepresented(configuration.directoryOf(tenant), id));
}

export async function signedIn({ configuration, policies }: Services, identity: Identity): Promise<Caller> {
  const { actor, tenant, via, expiresAt, token } = identity;
  const people = await peopleFor(configuration, tenant, actor);
  people[0].roles = [...new Set([...people[0].roles, ...(token?.roles ?? [])])];
  const { roles } = people[0];
  const who = { actor, roles, isAdmin: isAdmin(people[0]), seesAll: isAdmin(people[0]) || roles.includes("auditor") };
  const readScope = who.seesAll
    ? { tenant, people: undefined }
    : { tenant, people, processes: (await policies.current()).viewable(who) };
  return { ...who, tenant, via, expiresAt, signedIn: true, readScope };
}

/** A portal has the rights of the person for whom it acts, but must not make itself an admin by naming one. */
export async function actingFor(services: Services, key: Identity, actor: string): Promise<Caller> {
  const { configuration, stores } = services;
  const directory = withSignIns({ get: () => undefined }, configuration.auth, stores.database, key.tenant);
  const token = { roles: (await directory.get(actor))?.roles ?? [], issuedAt: 0 };
  const caller = await signedIn(services, { actor, tenant: key.tenant, via: key.actor, token });
  if (!caller.seesAll || (await signedIn(services, key)).isAdmin) return caller;
  throw new StepwellError("FORBIDDEN", `${key.actor} is no admin, and so cannot act for an admin or an auditor.`);
}

export async function unproven(configuration: Configuration, claims: Claims): Promise<Caller> {
  const { actor, tenant = DEFAULT_TENANT } = claims;
  const roles = actor === undefined ? [] : (await peopleFor(configuration, tenant, actor))[0].roles;
  const readScope = claims.tenant === undefined ? undefined : { tenant, people: undefined };
  return { signedIn: false, actor, tenant, roles, isAdmin: true, seesAll: true, readScope };
}

function settled(caller: Caller, key: keyof Claims, claimed: unknown): void {
  if (!caller.signedIn || claimed === undefined || claimed === null || claimed === caller[key]) return;
  throw new StepwellError(
    "FORBIDDEN",
    `You are signed in with the ${key} "${caller[key]}", and cannot name another.${key === "actor" ? " An API key with actsFor can." : ""}`,
  );
}

export function actorOf(caller: Caller, claimed?: string): string | undefined {
  settled(caller, "actor", claimed);
  return claimed ?? caller.actor;
}

export function tenantOf(caller: Caller, claimed?: string): string {
  settled(caller, "tenant", claimed);
  return claimed ?? caller.tenant;
}
