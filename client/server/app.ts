/** Every route, behind the gate. */

import { type Context, Hono } from "hono";
import { learningStores } from "../../activities/learning/stores.ts";
import { readinessOf } from "../../activities/telemetry/health.ts";
import { COMMAND_NAMES } from "../../workflows/contract/commands.ts";
import { isStepwellError } from "../../workflows/contract/errors.ts";
import { suggest } from "../../workflows/contract/text.ts";
import { catalogueRoutes } from "./catalogue.ts";
import { codecRoutes } from "./codec.ts";
import { commandRoutes } from "./commands.ts";
import { consoleRoutes } from "./console.ts";
import { documentRoutes } from "./documents.ts";
import { eventsRoute } from "./events.ts";
import { exportRoute } from "./export.ts";
import { fileRoutes } from "./files.ts";
import { Gate } from "./gate.ts";
import { insightRoutes } from "./insights.ts";
import { instanceRoutes } from "./instances.ts";
import { knowledgeRoutes } from "./knowledge.ts";
import { libraryRoutes } from "./libraries.ts";
import { listRoutes } from "./lists.ts";
import { meRoute } from "./me.ts";
import { messagesRoute } from "./messages.ts";
import { healthRoutes } from "./monitor.ts";
import { observing } from "./observing.ts";
import { originGuard } from "./origins.ts";
import { peopleRoute } from "./people.ts";
import { refuse } from "./requests.ts";
import { reviewRoutes } from "./reviews.ts";
import { type Route, route } from "./route.ts";
import { shaped } from "./schemas.ts";
import type { Services } from "./services.ts";
import { triggerRoute } from "./triggers.ts";

function routesOf(services: Services, gate: Gate): Route[] {
  let document: object | undefined;
  const learningFor = learningStores(services.stores.database, services.configuration, (line) =>
    services.logger.warn(line),
  );
  const routes: Route[] = [
    meRoute(services, gate),
    peopleRoute(services),
    ...listRoutes(services),
    ...catalogueRoutes(services),
    ...commandRoutes(services),
    messagesRoute(services),
    ...instanceRoutes(services),
    triggerRoute(services, gate.allowances),
    eventsRoute(services, gate.allowances),
    ...fileRoutes(services),
    exportRoute(services),
    ...codecRoutes(services),
    ...knowledgeRoutes(services),
    ...reviewRoutes(services, learningFor),
    ...libraryRoutes(services, learningFor),
    ...documentRoutes(services),
    ...insightRoutes(services),
    route({
      method: "get",
      path: "/openapi.json",
      summary: "This document",
      access: "public",
      returns: shaped<object>("OpenAPI 3.1"),
      async handle() {
        document ??= (await import("./openapi.ts")).openApiDocument(routes);
        return document;
      },
    }),
  ];
  const names = routes.map(({ method, path }) => `${method} ${path}`);
  const twice = names.find((name, at) => names.indexOf(name) !== at);
  if (twice) throw new Error(`The route ${twice} is declared twice.`);
  return routes;
}

function noRoute(context: Context): Response {
  const { method, path } = context.req;
  const command = method === "POST" ? /^\/api\/instances\/[^/]+\/([^/]+)$/.exec(path)?.[1] : undefined;
  const message = command
    ? `"${command}" is not a command.${suggest(command, [...COMMAND_NAMES, "cancel"])}`
    : `There is no route ${method} ${path}.`;
  return refuse(context, { code: "NOT_FOUND", message });
}

export function appOf(services: Services): Hono {
  const { configuration, logger } = services;
  const gate = new Gate(services);
  const app = new Hono()
    .route("/", healthRoutes(readinessOf(services.stepwell.temporal, services.stores)))
    .use(originGuard(configuration))
    .use("/api/*", async (context, next) => {
      await next();
      context.header("cache-control", "no-store");
      context.header("x-content-type-options", "nosniff");
    });
  for (const one of routesOf(services, gate))
    app.on(
      one.method,
      `/api${one.path.replace(/\{(\w+)\}/g, ":$1")}`,
      observing(services, `/api${one.path}`),
      (context) => gate.serve(one, context),
    );
  return app
    .all("/api/*", noRoute)
    .route("/", consoleRoutes(services))
    .notFound(noRoute)
    .onError((error, context) => {
      if (isStepwellError(error))
        return refuse(context, { code: error.code, message: configuration.redact(error.message) });
      logger.error({ stack: error.stack }, `${context.req.method} ${context.req.path} failed`);
      return refuse(context, { code: "INTERNAL", message: "The request failed. The server's log has the cause." });
    });
}
