/** The code flow with PKCE. It is loaded only where the server names a provider. */
import { UserManager } from "oidc-client-ts";
import { go } from "../shell/address.tsx";

export interface Provider {
  issuer: string;
  /** Null where the provider serves only programs. */
  clientId: string | null;
  scope: string;
  audience: string;
}

function managerFor({ issuer, clientId, scope, audience }: Provider): UserManager {
  return new UserManager({
    authority: issuer,
    client_id: clientId ?? "",
    redirect_uri: `${location.origin}/`,
    scope,
    extraQueryParams: { audience },
    automaticSilentRenew: false,
  });
}

export function leaveToSignIn(provider: Provider): Promise<void> {
  return managerFor(provider).signinRedirect({ state: location.pathname + location.search });
}

/** From the provider's answer if the browser has just come back with one, else by the refresh token if there is one. */
export async function freshToken(provider: Provider): Promise<string | undefined> {
  const manager = managerFor(provider);
  const { href, search } = location;
  if (!new URLSearchParams(search).has("state"))
    return (await manager.getUser())?.refresh_token ? (await manager.signinSilent())?.access_token : undefined;
  go("/", { replace: true });
  const { state, access_token } = await manager.signinRedirectCallback(href);
  if (typeof state === "string") go(state, { replace: true });
  return access_token;
}
