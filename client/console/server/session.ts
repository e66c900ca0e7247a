import { keepPreviousData, type UseQueryResult, useQuery } from "@tanstack/react-query";
import { createContext, use } from "react";
import { messageOf, StepwellError } from "../../../workflows/contract/errors.ts";
import { kept, useKept } from "../shell/kept.ts";
import { cache } from "./cache.ts";
import type { Provider } from "./oidc.ts";
import { get, request, token } from "./request.ts";

/** The answer of `GET /api/me`. */
export interface Me {
  signedIn: boolean;
  actor: string | null;
  tenant: string | null;
  roles: string[];
  people: { id: string; roles: string[] }[];
  signIn: { apiKey: boolean; oidc: Provider | null };
  temporal: { ui: string | null; namespace: string } | null;
  problem?: string;
}

/** The name that was chosen, on a server without sign-in. */
export const actingAs = kept<string>("actor", "");

export const MeContext = createContext<Me | undefined>(undefined);

export function useMe(): Me {
  return use(MeContext) as Me;
}

export function hasSignIn({ signIn }: Me): boolean {
  return signIn.apiKey || signIn.oidc !== null;
}

export function isAdmin({ roles }: Me): boolean {
  return roles.includes("admin");
}

/** Each way in which a list of assignees or editors can name this person, the most direct first. */
export function seatsOf({ actor, roles }: Me): string[] {
  return [...(actor ? [actor] : []), ...roles.map((role) => `role:${role}`), "anyone"];
}

/** Without sign-in everybody may read everything. */
export function seesAll(me: Me): boolean {
  return mayChangeAll(me) || me.roles.includes("auditor");
}

export function mayChangeAll(me: Me): boolean {
  return isAdmin(me) || !hasSignIn(me);
}

async function whoAmI(chosen: string): Promise<Me> {
  const me = await get<Me>(["me"]);
  if (!hasSignIn(me)) return chosen ? get<Me>(["me"], { actor: chosen }) : me;
  if (me.signedIn || !me.signIn.oidc?.clientId) return me;
  try {
    const fresh = await (await import("./oidc.ts")).freshToken(me.signIn.oidc);
    if (!fresh) return me;
    token.set(fresh);
    return await get<Me>(["me"]);
  } catch (error) {
    return { ...me, problem: messageOf(error) };
  }
}

export function useMeQuery(): UseQueryResult<Me> {
  const chosen = useKept(actingAs);
  return useQuery({ queryKey: ["me", chosen], queryFn: () => whoAmI(chosen), placeholderData: keepPreviousData });
}

export async function signIn(key: string): Promise<void> {
  if (!/^[\x21-\x7e]+$/.test(key))
    throw new StepwellError("UNAUTHENTICATED", "An API key has only ASCII letters, digits and signs.");
  const me: Me = await (await request(["me"], {}, { headers: { authorization: `Bearer ${key}` } })).json();
  if (!me.signedIn) throw new StepwellError("UNAUTHENTICATED", me.problem ?? "");
  token.set(key);
  await cache.resetQueries();
}

export function signOut(): void {
  sessionStorage.clear();
  location.assign("/");
}
