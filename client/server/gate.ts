/** What every request passes on its way to a handler. */

import type { Context } from "hono";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { noteSignIn } from "../../activities/rights/sign-ins.ts";
import { idSchema } from "../../workflows/contract/commands.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { DEFAULT_TENANT } from "../../workflows/contract/instance.ts";
import { withoutNulls } from "../../workflows/contract/json.ts";
import { Allowances } from "./allowances.ts";
import { type Caller, signedIn, tenantOf, unproven } from "./caller.ts";
import { bytesOf, jsonIn, parsed } from "./requests.ts";
import type { Route } from "./route.ts";
import type { Services } from "./services.ts";
import { type Identity, type SignIn, signInBy } from "./sign-in.ts";
import { addresseeOf, recordOf, subjectOf } from "./subject.ts";

const claimsSchema = z.object({ actor: idSchema.optional(), tenant: idSchema.optional() });

export class Gate {
  readonly allowances: Allowances;
  readonly #services: Services;
  readonly #noted = new LRUCache<string, true>({ max: 10_000 });
  readonly #signIn: SignIn | undefined;

  constructor(services: Services) {
    const { configuration } = services;
    this.#services = services;
    this.#signIn = configuration.auth && signInBy(configuration.auth);
    this.allowances = new Allowances(configuration);
  }

  async callerOf(context: Context): Promise<Caller> {
    const { configuration } = this.#services;
    const claims = parsed(claimsSchema, context.req.query(), "The query");
    const identity = await this.#signIn?.(context.req.header("authorization")).catch((error) => {
      this.allowances.spendStranger(context);
      throw error;
    });
    this.allowances.spend(context, identity);
    const caller = identity ? await signedIn(configuration, identity) : await unproven(configuration, claims);
    if (identity) await this.#noteSignIn(identity);
    context.set("caller", caller);
    tenantOf(caller, claims.tenant);
    return caller;
  }

  /** If the database is down, a later request tries again. */
  async #noteSignIn({ tenant, actor }: Identity): Promise<void> {
    const key = JSON.stringify([tenant, actor]);
    if (this.#noted.has(key)) return;
    await noteSignIn(this.#services.stores.database, tenant, actor).then(
      () => this.#noted.set(key, true),
      () => undefined,
    );
  }

  /** No body is read until the caller is known to be allowed. */
  async serve(route: Route, context: Context): Promise<Response> {
    const granted = await this.#admit(route, context);
    const { actor, tenant, ...given } = context.req.query();
    const query = route.query && parsed(route.query, given, "The query");
    const most = route.bodyBytes ?? this.#services.configuration.http.bodyBytes;
    const bytes = route.body || route.takes ? await bytesOf(context, most) : new Uint8Array();
    const body = route.body && parsed(route.body, withoutNulls(jsonIn(bytes)), "The body");
    const result = await route.handle({ ...granted, context, params: context.req.param(), query, body, bytes });
    return result instanceof Response ? result : context.json(result as object, route.status ?? 200);
  }

  async #admit({ access }: Route, context: Context): Promise<object> {
    if (access === "public") return {};
    const caller = await this.callerOf(context);
    const id = context.req.param("id") ?? "";
    if (access === "instance") return { caller, instance: await recordOf(this.#services, caller, id) };
    if (access === "workflow") return { caller, instance: await subjectOf(this.#services, caller, id) };
    if (access === "sender") return { caller, ...(await addresseeOf(this.#services, caller, id)) };
    if (access !== "tenant" && !caller.isAdmin) throw new StepwellError("FORBIDDEN", "Only an admin may do that.");
    if (access === "operator" && caller.signedIn && caller.tenant !== DEFAULT_TENANT)
      throw new StepwellError(
        "FORBIDDEN",
        "That concerns every tenant, so only an admin of the default tenant may do it.",
      );
    return { caller };
  }
}
