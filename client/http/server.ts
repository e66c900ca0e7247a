import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { Hono, type MiddlewareHandler } from "hono";
import { Definitions } from "../../activities/records/definitions.ts";
import { RecordReader } from "../../activities/records/reader.ts";
import type { Logger } from "../../infra/log.ts";
import { isStepwellError, messageOf, StepwellError } from "../../workflows/contract/errors.ts";
import { catalogueRoutes } from "./catalogue.ts";
import { instanceRoutes } from "./instances.ts";
import { knowledgeRoutes } from "./knowledge.ts";
import { atMost, refuse } from "./requests.ts";
import type { Services } from "./services.ts";
import { uploadRoutes } from "./uploads.ts";

const LOOPBACK = "127.0.0.1";
const BODY_BYTES = 16 * 1024 * 1024;

export interface HttpServer {
  url: string;
  stop(): Promise<void>;
}

/** There is no sign-in, so a web page that somebody on this machine has open must not be able to call us. */
const sameMachineOnly: MiddlewareHandler = async (context, next) => {
  const host = context.req.header("host") ?? "";
  const origin = context.req.header("origin");
  if (/^(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/.test(host) && (origin === undefined || origin === `http://${host}`))
    return next();
  return refuse(context, {
    code: "FORBIDDEN",
    message: "This server has no sign-in, and answers only on loopback and to its own origin.",
  });
};

/** Port 0 takes any that is free. */
export async function startHttpServer(
  given: Pick<Services, "configuration" | "stepwell" | "stores">,
  port: number,
  logger: Logger,
): Promise<HttpServer> {
  const { database } = given.stores;
  const services: Services = { ...given, definitions: new Definitions(database), reader: new RecordReader(database) };
  const redact = given.configuration.redact;
  const app = new Hono()
    .use(sameMachineOnly)
    // An upload has a limit of its own.
    .route("/api/files", uploadRoutes(services))
    .use(atMost(BODY_BYTES))
    .route("/api/instances", instanceRoutes(services))
    .route("/api/knowledge", knowledgeRoutes(services))
    .route("/api", catalogueRoutes(services))
    .notFound((context) =>
      refuse(context, { code: "NOT_FOUND", message: `There is no route ${context.req.method} ${context.req.path}.` }),
    )
    .onError((error, context) => {
      if (isStepwellError(error)) return refuse(context, { code: error.code, message: redact(error.message) });
      logger.error({ stack: error.stack }, `${context.req.method} ${context.req.path} failed`);
      return refuse(context, { code: "INTERNAL", message: "The request failed. The server's log has the cause." });
    });

  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false })).listen(port, LOOPBACK);
  await once(server, "listening").catch((error) => {
    throw new StepwellError(
      "BUSY",
      `The HTTP server cannot listen on port ${port} (${messageOf(error)}). Choose another with --port.`,
    );
  });
  return {
    url: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`,
    async stop() {
      server.close();
      // An event stream lasts as long as its instance. Its reader resumes where it was cut.
      server.closeAllConnections();
      await once(server, "close");
    },
  };
}
