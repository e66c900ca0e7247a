/** A real OIDC server on loopback, whose access tokens are soon refused. Everybody who logs in is in finance. */
import { once } from "node:events";
import { createServer } from "node:http";
import { exportJWK, generateKeyPair } from "jose";
import Provider from "oidc-provider";

/** Stepwell allows 30 s for clocks that differ, so the tokens are dated back to be refused after this long. */
const GOOD_FOR_SECONDS = 12;
const LOGIN = '<!doctype html><form><label>User <input name="user"></label><button>Log in</button></form>';

export async function startProvider(consoleUrl: () => string) {
  const { privateKey } = await generateKeyPair("RS256", { extractable: true });
  const jwks = { keys: [await exportJWK(privateKey)] };
  const grants: string[] = [];
  let grant: { save(): Promise<string>; destroy(): Promise<void> };
  let provider: Provider;

  /** The console's address is known only once the engine runs. */
  function create() {
    const resource = { scope: "", audience: "stepwell", accessTokenFormat: "jwt" };
    const client = { client_id: "console", token_endpoint_auth_method: "none", redirect_uris: [`${consoleUrl()}/`] };
    const made = new Provider(url, {
      jwks,
      clients: [{ ...client, grant_types: ["authorization_code", "refresh_token"] }],
      cookies: { keys: ["only for this test"] },
      claims: { openid: ["sub"], profile: ["name"] },
      ttl: { AccessToken: 60, IdToken: 600, RefreshToken: 600, Grant: 600, Session: 600, Interaction: 600 },
      findAccount: (_context, sub) => ({ accountId: sub, claims: () => ({ sub }) }),
      clientBasedCORS: () => true,
      issueRefreshToken: () => true,
      features: {
        devInteractions: { enabled: false },
        resourceIndicators: {
          defaultResource: () => "urn:stepwell",
          useGrantedResource: () => true,
          getResourceServerInfo: () => resource,
        },
      },
      extraTokenClaims: () => ({ name: "Fay Finance", groups: ["finance"] }),
      formats: {
        customizers: {
          jwt: (_context, _token, { payload }) => Object.assign(payload, { exp: payload.iat - 30 + GOOD_FOR_SECONDS }),
        },
      },
    });
    return made.on("grant.success", ({ oidc }) => grants.push(oidc.params.grant_type));
  }

  const server = createServer(async (request, response) => {
    provider ??= create();
    const { pathname, searchParams } = new URL(request.url, url);
    if (!pathname.startsWith("/interaction/")) return provider.callback()(request, response);
    const accountId = searchParams.get("user");
    if (!accountId) return response.writeHead(200, { "content-type": "text/html" }).end(LOGIN);
    grant = new provider.Grant({ accountId, clientId: "console" });
    grant.addOIDCScope("openid profile offline_access");
    await provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  return { url, server, grants, revoke: () => grant.destroy() };
}
