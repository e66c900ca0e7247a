/** From a bearer token to a person in a tenant. */

import type { JWTPayload, JWTVerifyGetKey } from "jose";
import { sha256Of } from "../../activities/files/file-system.ts";
import { patientFetch } from "../../activities/patient-fetch.ts";
import type { TokenProfile } from "../../activities/rights/sign-ins.ts";
import { type AuthSettings, type OidcSettings, providerUrl } from "../../infra/config/access.ts";
import { idSchema } from "../../workflows/contract/commands.ts";
import { messageOf, StepwellError } from "../../workflows/contract/errors.ts";
import { DEFAULT_TENANT } from "../../workflows/contract/instance.ts";
import { type JsonObject, own, valueAt } from "../../workflows/contract/json.ts";
import { excerpt } from "../../workflows/contract/text.ts";

export interface Identity {
  actor: string;
  tenant: string;
  /** In epoch milliseconds. An API key does not expire. */
  expiresAt?: number | undefined;
  token?: TokenProfile;
  actsFor?: boolean | undefined;
  via?: string;
}

/** Takes the `Authorization` header. Throws `UNAUTHENTICATED`, or `UNAVAILABLE` while the provider's keys cannot be had. */
export type SignIn = (header: string | undefined) => Promise<Identity>;

const DISCOVERY_MS = 5000;
const CLOCK_TOLERANCE_SECONDS = 30;
/** What jose says of a token for which the provider has no key, as opposed to a provider that has failed. */
const NO_SUCH_KEY = ["ERR_JWKS_NO_MATCHING_KEY", "ERR_JWKS_MULTIPLE_MATCHING_KEYS", "ERR_JOSE_NOT_SUPPORTED"];

function refused(why: string): StepwellError {
  return new StepwellError("UNAUTHENTICATED", why);
}

export function signInBy({ apiKeys, oidc }: AuthSettings): SignIn {
  // Looking up a hash tells nothing of how much of a guess was right.
  const byHash = new Map(
    apiKeys.map(({ key = "", sha256, ...identity }) => [sha256?.toLowerCase() ?? sha256Of(key), identity]),
  );
  const verify = oidc && tokenVerifier(oidc);
  return async (header) => {
    const token = /^Bearer +(\S+)$/i.exec(header ?? "")?.[1];
    if (!token)
      throw refused(
        "Sign in: send `Authorization: Bearer` with an API key or a token. The CLI sends STEPWELL_API_KEY.",
      );
    const known = byHash.get(sha256Of(token));
    if (known) return known;
    if (verify && token.split(".").length === 3) return verify(token);
    throw refused("That API key is not known.");
  };
}

function tokenVerifier(settings: OidcSettings): (token: string) => Promise<Identity> {
  const { issuer, audience, actorClaim, tenantClaim } = settings;
  let keys: Promise<JWTVerifyGetKey> | undefined;
  const keyFor: JWTVerifyGetKey = async (header, token) => {
    try {
      keys ??= keySetOf(settings).catch((error) => {
        keys = undefined;
        throw error;
      });
      return await (await keys)(header, token);
    } catch (error) {
      if (NO_SUCH_KEY.includes((error as { code?: string }).code ?? "")) throw error;
      throw new StepwellError(
        "UNAVAILABLE",
        `The keys of ${issuer} cannot be fetched: ${messageOf(error)}. Check auth.oidc.issuer, and any HTTPS_PROXY.`,
      );
    }
  };
  return async (token) => {
    const { jwtVerify } = await import("jose");
    const options = { issuer, requiredClaims: ["exp"], clockTolerance: CLOCK_TOLERANCE_SECONDS };
    const { payload } = await jwtVerify(token, keyFor, options).catch((error) => {
      throw error instanceof StepwellError ? error : refused(`The token is not valid: ${messageOf(error)}.`);
    });
    requireAudience(payload, audience);
    const text = (claim: string): string | undefined => idSchema.safeParse(payload[claim]).data;
    return {
      token: {
        name: text("name"),
        email: String(payload.email_verified) === "false" ? undefined : text("email"),
        roles: rolesIn(payload, settings),
        issuedAt: Math.floor(payload.iat ?? 0),
      },
      actor: idIn(payload, actorClaim),
      tenant: tenantClaim === undefined ? DEFAULT_TENANT : idIn(payload, tenantClaim),
      expiresAt: ((payload.exp ?? 0) + CLOCK_TOLERANCE_SECONDS) * 1000,
    };
  };
}

/** Cognito's access tokens have no `aud`, and name the client that they were issued to. */
function requireAudience(payload: JWTPayload, audience: string): void {
  const meant = [payload.aud ?? (payload.token_use === "access" ? payload.client_id : undefined) ?? []].flat();
  if (meant.includes(audience)) return;
  throw refused(
    `The token is not valid: its "aud" is ${excerpt(JSON.stringify(meant), 200)}, and auth.oidc.audience is "${audience}".`,
  );
}

/** The claim's name may hold dots, as Auth0's URLs do, or be a path, as Keycloak's `realm_access.roles`. */
function rolesIn(payload: JWTPayload, { rolesClaim, roles }: OidcSettings): string[] {
  if (rolesClaim === undefined) return [];
  const claims = payload as JsonObject;
  const given = own(claims, rolesClaim) ?? valueAt(claims, rolesClaim.split("."));
  // Going on without them would also pass over an `exclude` of one of their roles.
  if (
    given === undefined &&
    (valueAt(claims, ["_claim_names", rolesClaim]) || (rolesClaim === "groups" && claims.hasgroups))
  )
    throw refused(
      `The token leaves "${rolesClaim}" out, since there are too many. Have the provider send only this application's.`,
    );
  const groups = [given ?? []].flat().flatMap((group) => idSchema.safeParse(group).data ?? []);
  return [...new Set(roles ? groups.flatMap((group) => own(roles, group) ?? []) : groups)].sort();
}

function idIn(payload: JWTPayload, claim: string): string {
  if (claim === "email" && String(payload.email_verified) === "false")
    throw refused("The token's email address has not been verified.");
  const id = idSchema.safeParse(own(payload, claim)).data;
  if (id === undefined)
    throw refused(`The token's "${claim}" claim is missing, or is not a text of 1 to 200 characters.`);
  return id;
}

async function keySetOf({ issuer, jwksUrl }: OidcSettings): Promise<JWTVerifyGetKey> {
  const { createRemoteJWKSet, customFetch } = await import("jose");
  const options = { [customFetch]: patientFetch };
  if (jwksUrl) return createRemoteJWKSet(new URL(jwksUrl), options);
  const where = `${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`;
  const response = await patientFetch(where, { redirect: "error", signal: AbortSignal.timeout(DISCOVERY_MS) });
  if (!response.ok) throw new Error(`${where} answered ${response.status}`);
  const found = (await response.json()) as { issuer?: unknown; jwks_uri?: unknown };
  if (found.issuer !== issuer)
    throw new Error(`it calls itself ${JSON.stringify(found.issuer)}; set auth.oidc.issuer to that`);
  const url = providerUrl.safeParse(found.jwks_uri).data;
  if (!url) throw new Error(`${where} gives no https jwks_uri`);
  return createRemoteJWKSet(new URL(url), options);
}
