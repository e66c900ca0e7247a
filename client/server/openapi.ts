/** The OpenAPI document, from the routes' own declarations. */
import { OpenAPIHono, type RouteConfig } from "@hono/zod-openapi";
import { z } from "zod";
import type { Access, Route } from "./route.ts";
import { failureSchema } from "./schemas.ts";

const WHO: Record<Access, string> = {
  public: "Open to anybody.",
  tenant: "For anybody who has signed in, within their tenant.",
  admin: "For a tenant's admins.",
  operator: "For the admins of the default tenant.",
  instance: "For those who may see the instance. Others get 404.",
  workflow: "For those who may see the instance. Others get 404.",
  sender: "For those who may see the instance, and those whom a wait's `from` names. Others get 404.",
};

const FOR_INSPECTORS = "For admins, auditors, and those whom `access.inspect` names.";

const claims = {
  actor: z
    .string()
    .optional()
    .describe("Without sign-in, or with a key that acts for people, who is asking. In /tasks, whose tasks."),
  tenant: z.string().optional().describe("Without sign-in, the tenant."),
};

type Content = NonNullable<NonNullable<RouteConfig["request"]>["body"]>["content"];

const FILE_BODY: Content = {
  "application/octet-stream": { schema: {} },
  "multipart/form-data": {
    schema: { type: "object", properties: { file: { type: "string", format: "binary" } }, required: ["file"] },
  },
};

export function openApiDocument(routes: readonly Route[]): object {
  const app = new OpenAPIHono();
  const registry = app.openAPIRegistry;
  registry.registerComponent("securitySchemes", "bearer", { type: "http", scheme: "bearer" });

  // The library's own converter throws on `z.custom`, which is how JSON values are declared. Zod's gives "any value".
  const content = (schema: z.ZodType, io: "input" | "output", type: string = "application/json"): Content => {
    const whole = z.toJSONSchema(z.object({ schema }), { io, unrepresentable: "any" });
    const { $defs = {}, properties } = JSON.parse(
      JSON.stringify(whole).replaceAll("#/$defs/", "#/components/schemas/"),
    );
    for (const [name, { id, ...shape }] of Object.entries<{ id?: string }>($defs))
      registry.registerComponent("schemas", name, shape);
    return { [type]: { schema: properties.schema } };
  };

  for (const route of routes) {
    const {
      method,
      path,
      summary,
      access,
      showsPart,
      query,
      body,
      takes = body,
      returns,
      produces,
      status = 200,
    } = route;
    const names = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => name as string);
    const untyped = route.reads && Object.fromEntries(route.reads.map((type) => [type, { schema: {} }]));
    const taken = takes === "file" ? FILE_BODY : takes ? content(takes, "input") : untyped;
    const given = returns ? content(returns, "output", produces) : { [produces ?? "application/json"]: { schema: {} } };
    registry.registerPath({
      method,
      path: `/api${path}`,
      operationId: method + path.replace(/\{(\w+)\}/g, "by/$1").replace(/\W+(\w)/g, (_, first) => first.toUpperCase()),
      tags: [path.split(/\W/)[1] ?? ""],
      summary,
      description: path.startsWith("/instances/{id}") && !showsPart ? FOR_INSPECTORS : WHO[access],
      security: access === "public" ? [] : [{ bearer: [] }],
      request: {
        params: z.object(Object.fromEntries(names.map((name) => [name, z.string()]))),
        query: z.object({ ...(query instanceof z.ZodObject && query.shape), ...(access !== "public" && claims) }),
        ...(taken && { body: { content: taken } }),
      },
      responses: {
        [status]: { description: summary, content: given },
        default: { description: "A refusal or a failure.", content: content(failureSchema, "output") },
      },
    });
  }
  return app.getOpenAPI31Document({ openapi: "3.1.0", info: { title: "Stepwell", version: "1" } });
}
