/** How Stepwell signs in to an HTTP service whose tools it calls. */
import { z } from "zod";
import { hasNoCredentials, httpUrl } from "./forms.ts";

export const serviceUrl = httpUrl.refine(hasNoCredentials, "must hold no user or password. Give them under auth");
export const headerName = z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, "must be the name of an HTTP header");
/** A secret that is read from a file often ends in a line break. */
export const headerValue = z
  .string()
  .trim()
  .regex(/^[ -~]+$/, "must be text that is not empty, and that an HTTP header can carry");

const oauthSchema = z.strictObject({
  tokenURL: serviceUrl,
  clientId: z.string().min(1),
  clientSecret: z.string().trim().min(1),
  scopes: z.array(z.string().min(1)).optional(),
  audience: z.string().min(1).optional(),
  /** For an MCP server, the default is its URL. `false` sends none. */
  resource: z.union([z.string().min(1), z.literal(false)]).optional(),
});
export type OAuthSettings = z.infer<typeof oauthSchema>;

export const serviceAuthSchema = z
  .strictObject({
    bearer: headerValue,
    basic: z.strictObject({ username: z.string(), password: z.string() }),
    oauth: oauthSchema,
    apiKey: headerValue,
    /** Where `apiKey` goes. */
    header: headerName,
    query: z.string().min(1),
  })
  .partial()
  .refine(
    ({ bearer, basic, oauth, apiKey }) => [bearer, basic, oauth, apiKey].filter(Boolean).length === 1,
    "needs exactly one of bearer, basic, apiKey and oauth. Is an environment variable not set?",
  )
  .refine(
    ({ apiKey, header, query }) => [header, query].filter(Boolean).length <= (apiKey ? 1 : 0),
    "may have header or query only with apiKey, and not both",
  );
export type ServiceAuth = z.infer<typeof serviceAuthSchema>;

/** In each form in which they travel, since a service may quote its request. */
export function authSecrets({ bearer, basic, oauth, apiKey }: ServiceAuth = {}): string[] {
  const encoded = (text: string): string => encodeURIComponent(text.toWellFormed());
  const pairs = [
    ...(basic ? [`${basic.username}:${basic.password}`] : []),
    ...(oauth ? [`${encoded(oauth.clientId)}:${encoded(oauth.clientSecret)}`] : []),
  ];
  // Some services take their key as the user's name, with no password.
  const plain = [bearer, apiKey, basic?.password || basic?.username, oauth?.clientSecret].flatMap((one) => one || []);
  return [...plain, ...plain.map(encoded), ...pairs.map((pair) => Buffer.from(pair).toString("base64"))];
}
