/** What every request passes on its way to a handler. */

import type { Context } from "hono";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { noteSignIn } from "../../activities/rights/sign-ins.ts";
import { idSchema } from "../../workflows/contract/commands.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { DEFAULT_TENANT } from "../../workflows/contract/instance.ts";
import { type Json, valueAt, withoutNulls } from "../../workflows/contract/json.ts";
import type { InstanceRow } from "../../workflows/contract/records.ts";
import { onlyForInspectors } from "./access/processes.ts";
import { type View, viewOf } from "./access/view.ts";
import { Allowances } from "./allowances.ts";
import { actingFor, type Caller, signedIn, tenantOf, unproven } from "./caller.ts";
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

  /** `namedInBody` is asked only for an API key that acts for people. */
  async callerOf(context: Context, namedInBody?: () => Promise<string | undefined>): Promise<Caller> {
    const { configuration } = this.#services;
    const claims = parsed(claimsSchema, context.req.query(), "The query");
    const identity = await this.#signIn?.(context.req.header("authorization")).catch((error) => {
      this.allowances.spendStranger(context);
      throw error;
    });
    const named = identity?.actsFor ? (claims.actor ?? (await namedInBody?.()) ?? identity.actor) : identity?.actor;
    this.allowances.spend(context, identity && { tenant: identity.tenant, actor: named });
    let caller: Caller;
    if (!identity || named === undefined) caller = await unproven(configuration, claims);
    else {
      const isOther = named !== identity.actor;
      caller = await (isOther ? actingFor(this.#services, identity, named) : signedIn(this.#services, identity));
      await this.#noteSignIn({ ...identity, actor: named });
    }
    context.set("caller", caller);
    tenantOf(caller, claims.tenant);
    return caller;
  }

  /** If the database is down, a later request tries again. A command must not be judged by roles that have been lost. */
  async #noteSignIn({ tenant, actor, token }: Identity): Promise<void> {
    const key = JSON.stringify([tenant, actor, token]);
    if (this.#noted.has(key)) return;
    await noteSignIn(this.#services.stores.database, tenant, actor, token).then(
      () => this.#noted.set(key, true),
      (error) => (this.#services.configuration.auth?.oidc?.rolesClaim ? Promise.reject(error) : undefined),
    );
  }

  /** No body is read until the caller is known to be allowed, or has a key that names people there. */
  async serve(route: Route, context: Context): Promise<Response> {
    const most = route.bodyBytes ?? this.#services.configuration.http.bodyBytes;
    let read: Promise<Uint8Array> | undefined;
    const readBody = (): Promise<Uint8Array> => {
      read ??= route.body || route.takes ? bytesOf(context, most) : Promise.resolve(new Uint8Array());
      return read;
    };
    const namedInBody = async (): Promise<string | undefined> => {
      if (route.takes === "file" || (await readBody()).length === 0) return undefined;
      return idSchema.safeParse(valueAt(jsonIn(await readBody()) as Json, ["actor"])).data;
    };
    const granted =
      route.access === "public" ? {} : await this.#admit(route, context, await this.callerOf(context, namedInBody));
    const { actor, tenant, ...given } = context.req.query();
    const query = route.query && parsed(route.query, given, "The query");
    const bytes = await readBody();
    const body = route.body && parsed(route.body, withoutNulls(jsonIn(bytes)), "The body");
    const result = await route.handle({ ...granted, context, params: context.req.param(), query, body, bytes });
    return result instanceof Response ? result : context.json(result as object, route.status ?? 200);
  }

  async #admit({ access, showsPart }: Route, context: Context, caller: Caller): Promise<object> {
    const services = this.#services;
    const id = context.req.param("id") ?? "";
    const viewing = async (record: () => Promise<InstanceRow>): Promise<View> => {
      const view = await viewOf(services, caller, record);
      if (view === "all" || showsPart) return view;
      throw onlyForInspectors();
    };
    if (access === "instance") {
      const instance = await recordOf(services, caller, id);
      return { caller, instance, view: await viewing(async () => instance) };
    }
    if (access === "workflow" || access === "sender") {
      const found =
        access === "sender"
          ? await addresseeOf(services, caller, id)
          : { instance: await subjectOf(services, caller, id) };
      return { caller, ...found, view: await viewing(found.instance.record) };
    }
    if (access !== "tenant" && !caller.isAdmin) throw new StepwellError("FORBIDDEN", "Only an admin may do that.");
    if (access === "operator" && caller.signedIn && caller.tenant !== DEFAULT_TENANT)
      throw new StepwellError(
        "FORBIDDEN",
        "That concerns every tenant, so only an admin of the default tenant may do it.",
      );
    return { caller };
  }
}
