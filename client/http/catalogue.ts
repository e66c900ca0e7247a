/** The routes that look across instances. */
import { Hono } from "hono";
import { z } from "zod";
import { checkingFor, definitionsOf, loadDefinition } from "../../infra/config/processes.ts";
import { bodyOf, paging, parsed } from "./requests.ts";
import type { Services } from "./services.ts";

const tasksQuery = z.strictObject({
  ...paging,
  actor: z.string().optional(),
  instance: z.string().optional(),
  tenant: z.string().optional(),
});
const deployBody = z.strictObject({ definitions: z.array(z.unknown()) });

export function catalogueRoutes({ reader, definitions, configuration }: Services): Hono {
  const routes = new Hono();

  routes.get("/tasks", async (context) => {
    const { after, limit, actor, ...where } = parsed(tasksQuery, context.req.query(), "The query");
    const person =
      actor === undefined ? undefined : { id: actor, roles: (await configuration.directory.get(actor))?.roles ?? [] };
    return context.json<object>(await reader.tasks({ ...where, person }, { after, limit }));
  });

  routes.get("/processes", async (context) => context.json({ items: await definitions.list(), next: null }));

  routes.post("/processes", async (context) => {
    const sources = parsed(deployBody, await bodyOf(context), "The body").definitions;
    // With no way to read text, a `{ file }` is refused: a caller must not get at this machine's files.
    const loaded = sources.map((source, at) =>
      loadDefinition(`definitions[${at}]`, source, checkingFor(configuration)),
    );
    return context.json({ items: await definitions.deploy(definitionsOf(loaded)), next: null });
  });

  return routes;
}
