import { messageOf } from "../../workflows/contract/errors.ts";
import { zipOf } from "./audit/archive.ts";
import { Bundle } from "./audit/bundle.ts";
import { type Route, route } from "./route.ts";
import type { Services } from "./services.ts";

export function exportRoute(services: Services): Route {
  return route({
    method: "get",
    path: "/instances/{id}/export",
    summary: "An audit bundle of the instance and its descendants, as a ZIP file",
    access: "instance",
    produces: "application/zip",
    handle({ caller, instance, context }) {
      const name = `${instance.id.replace(/[^\w-]+/g, "_")}.audit.zip`;
      const headers = { "content-type": "application/zip", "content-disposition": `attachment; filename="${name}"` };
      // Nobody would read the stream, so it would never end.
      if (context.req.method === "HEAD") return new Response(null, { headers });
      const logger = services.logger.child({ actor: caller.actor, tenant: instance.tenant, instance: instance.id });
      async function* bytes(): AsyncGenerator<Uint8Array> {
        try {
          yield* zipOf(new Bundle(services, caller, instance).entries());
          logger.info("An audit bundle was exported");
        } catch (error) {
          logger.warn(`An export broke off: ${messageOf(error)}`);
          // The HTTP library prints what a stream throws, and removes no secrets from it.
          throw new Error("An export broke off.");
        }
      }
      return new Response(ReadableStream.from(bytes()), { headers });
    },
  });
}
