import { z } from "zod";
import { isStepwellError } from "../../workflows/contract/errors.ts";
import type { Gate } from "./gate.ts";
import { type Route, route } from "./route.ts";
import type { Services } from "./services.ts";

const meSchema = z.object({
  signedIn: z.boolean(),
  actor: z.string().nullable(),
  tenant: z.string().nullable(),
  roles: z.array(z.string()),
  signIn: z.object({
    apiKey: z.boolean(),
    oidc: z
      .object({ issuer: z.string(), clientId: z.string().nullable(), scope: z.string(), audience: z.string() })
      .nullable(),
  }),
  temporal: z.object({ ui: z.string().nullable(), namespace: z.string() }).nullable(),
  people: z
    .array(z.object({ id: z.string(), roles: z.array(z.string()) }))
    .describe(
      "Those of the tenant whom the configuration lists by name, up to 1,000. Somebody without a role gets only themselves.",
    ),
  problem: z.string().optional().describe("Why the token that was sent is no good."),
});
export type Me = z.infer<typeof meSchema>;

export function meRoute({ configuration: { auth, temporal, directoryOf } }: Services, gate: Gate): Route {
  const { apiKeys = [], oidc } = auth ?? {};
  const signIn = {
    apiKey: apiKeys.length > 0,
    oidc: oidc
      ? { issuer: oidc.issuer, clientId: oidc.clientId ?? null, scope: oidc.scope, audience: oidc.audience }
      : null,
  };
  return route({
    method: "get",
    path: "/me",
    summary: "Who the caller is, and how to sign in",
    access: "public",
    returns: meSchema,
    async handle({ context }) {
      try {
        const caller = await gate.callerOf(context);
        const { signedIn, actor = null, tenant, roles } = caller;
        const { ui = null, namespace } = temporal;
        const people = directoryOf(tenant)
          .listed()
          .filter((one) => caller.seesAll || roles.length > 0 || one.id === actor)
          .slice(0, 1000);
        return { signedIn, actor, tenant, roles, people, signIn, temporal: caller.seesAll ? { ui, namespace } : null };
      } catch (error) {
        if (!isStepwellError(error) || error.code !== "UNAUTHENTICATED") throw error;
        const problem = context.req.header("authorization") && error.message;
        return { signedIn: false, actor: null, tenant: null, roles: [], people: [], signIn, temporal: null, problem };
      }
    },
  });
}
