/** The one way to declare a route. `access` has no default, and a handler runs only once it has been checked. */

import type { Context } from "hono";
import type { z } from "zod";
import type { InstanceRow } from "../../workflows/contract/records.ts";
import type { View } from "./access/view.ts";
import type { Caller } from "./caller.ts";
import type { Subject } from "./subject.ts";

/** What each kind of access gives a handler. Without sign-in, all let everybody through. */
interface Granted {
  /** Anybody. */
  public: object;
  /** Anybody who has signed in. The handler keeps to `caller.tenant`. */
  tenant: { caller: Caller };
  /** An admin of `caller.tenant`. */
  admin: { caller: Caller };
  /** An admin of the default tenant, for what all tenants share. */
  operator: { caller: Caller };
  /** Whoever may inspect, or with `showsPart` see, the instance that the path's `{id}` names. */
  instance: { caller: Caller; instance: InstanceRow; view: View };
  /** The same, for a route that asks Temporal. */
  workflow: { caller: Caller; instance: Subject; view: View };
  /** The same, or anybody else in its tenant, for whom it is `unseen`. The handler must give nothing away to those. */
  sender: { caller: Caller; instance: Subject; view: View; unseen?: true };
}

export type Access = keyof Granted;

type ParamsOf<Path> = Path extends `${string}{${infer Name}}${infer Rest}` ? Name | ParamsOf<Rest> : never;

interface Description {
  method: "get" | "post" | "put" | "patch" | "delete";
  summary: string;
  /** Its handler passes all that it answers through `access/`, so it is open to those who see only a part of the instance. */
  showsPart?: true;
  /** Of a success. Default: 200. */
  status?: 200 | 201 | 202;
  /** Default: `http.bodyBytes`. */
  bodyBytes?: number;
  /** For a body that the handler gets as `bytes`: its schema, or "file" for one that is bare or in a form. */
  takes?: z.ZodType | "file";
  /** The media types of a body that the handler reads by itself. */
  reads?: string[];
  /** The media type of a `Response` that is not JSON. */
  produces?: string;
}

export interface Declaration<Who extends Access, Path extends string, Query, Body, Result> extends Description {
  /** Under `/api`. */
  path: Path;
  access: Who;
  /** An object. `actor` and `tenant` are taken out first, and go into the caller. */
  query?: z.ZodType<Query>;
  /** A key whose value is null counts as left out. */
  body?: z.ZodType<Body>;
  returns?: z.ZodType<Result>;
  handle(
    request: Granted[Who] & {
      context: Context;
      params: Record<ParamsOf<Path>, string>;
      query: Query;
      body: Body;
      bytes: Uint8Array;
    },
  ): NoInfer<Result> | Response | Promise<NoInfer<Result> | Response>;
}

export interface Route extends Description {
  path: string;
  access: Access;
  query?: z.ZodType;
  body?: z.ZodType;
  returns?: z.ZodType;
  handle(request: object): unknown;
}

export function route<Who extends Access, Path extends string, Query = unknown, Body = unknown, Result = never>(
  declaration: Declaration<Who, Path, Query, Body, Result>,
): Route {
  const { path, access } = declaration;
  if (path.startsWith("/instances/{id}") !== ["instance", "workflow", "sender"].includes(access))
    throw new Error(
      `${path}: the routes under /instances/{id}, and only those, have the access "instance", "workflow" or "sender".`,
    );
  return declaration as Route;
}
