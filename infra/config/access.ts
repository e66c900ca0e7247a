/** Who may call the HTTP server, from where, and how much. */
import { z } from "zod";
import { idSchema } from "../../workflows/contract/commands.ts";
import { DEFAULT_TENANT } from "../../workflows/contract/instance.ts";
import { httpUrl, isLoopback, secretKey } from "./forms.ts";

/** For a sign-in provider, whose keys nobody must change on their way here, and for a chat, whose URL is a secret. */
export const providerUrl = httpUrl.refine(
  (text) => !URL.canParse(text) || text.startsWith("https:") || isLoopback(new URL(text).hostname),
  "must be https, unless it is on loopback",
);

const apiKey = z
  .strictObject({
    key: secretKey.regex(/^[!-~]*$/, "must be ASCII without spaces").optional(),
    sha256: z
      .string()
      .regex(/^[0-9a-f]{64}$/i, "must be 64 hex digits")
      .optional(),
    actor: idSchema,
    tenant: idSchema.default(DEFAULT_TENANT),
    /** It may name, as `actor`, the person for whom it acts. */
    actsFor: z.boolean().optional(),
  })
  .refine(({ key, sha256 }) => (key === undefined) !== (sha256 === undefined), "needs either key or sha256");

const oidc = z
  .strictObject({
    issuer: providerUrl,
    audience: z.string().min(1),
    clientId: z.string().min(1).optional(),
    scope: z.string().min(1).default("openid profile"),
    jwksUrl: providerUrl.optional(),
    actorClaim: z.string().min(1).default("sub"),
    tenantClaim: z.string().min(1).optional(),
    rolesClaim: z.string().min(1).optional(),
    /** By group, the roles that it gives. Default: each group is the role of its name. */
    roles: z.record(z.string(), z.union([idSchema, z.array(idSchema)])).optional(),
  })
  .refine(({ roles, rolesClaim }) => !roles || rolesClaim, "has roles, and needs a rolesClaim to find the groups in");
export type OidcSettings = z.infer<typeof oidc>;

export const authSchema = z
  .strictObject({ apiKeys: z.array(apiKey).default([]), oidc: oidc.optional() })
  .refine(({ apiKeys, oidc }) => apiKeys.length > 0 || oidc, "needs apiKeys or oidc")
  .refine(
    ({ apiKeys }) => new Set(apiKeys.map(({ key, sha256 }) => key ?? sha256)).size === apiKeys.length,
    "lists one API key twice",
  );
export type AuthSettings = z.infer<typeof authSchema>;

export const httpSchema = z.strictObject({
  /** Other sites whose pages may call the API. */
  origins: z.array(httpUrl.transform((text) => new URL(text).origin)).default([]),
  bodyBytes: z
    .int()
    .min(1024)
    .default(2 * 1024 * 1024),
  requestsPerMinute: z.int().min(1).optional(),
  streams: z.int().min(1).optional(),
});
export type HttpSettings = z.infer<typeof httpSchema>;
