/** Which pages in a browser may call the server. */
import type { MiddlewareHandler } from "hono";
import { cors } from "hono/cors";
import type { Configuration } from "../../infra/config/configuration.ts";
import { isLoopback } from "../../infra/config/forms.ts";
import { refuse } from "./requests.ts";

const CODEC_PATH = "/api/codec/";
/** A delivery has a signature of its own, so it may come through a tunnel to a server without sign-in. */
const TRIGGER_PATH = /^\/api\/hooks\/[\w-]+$/;

/**
 * With sign-in, a token is sent only on purpose, so another site's page gains nothing by calling. Without it, a page
 * that somebody on this machine has open must be kept out, also under a name that it has pointed at loopback.
 */
export function originGuard({ auth, http, temporal }: Configuration): MiddlewareHandler {
  const webUi = temporal.ui === undefined ? [] : withLocalhost(new URL(temporal.ui).origin);
  const allowed = (origin: string, path: string): boolean =>
    http.origins.includes(origin) || (path.startsWith(CODEC_PATH) && webUi.includes(origin));
  const sharing = cors({ origin: (origin) => origin, exposeHeaders: ["retry-after"], maxAge: 600 });
  return async (context, next) => {
    const { host = "", origin } = context.req.header();
    const isListed = origin !== undefined && allowed(origin, context.req.path);
    const isNear =
      isLoopback(host.replace(/:\d+$/, "")) && (isListed || [undefined, `http://${host}`].includes(origin));
    if (auth || isNear || TRIGGER_PATH.test(context.req.path)) return isListed ? sharing(context, next) : next();
    return refuse(context, {
      code: "FORBIDDEN",
      message: "This server has no sign-in, and answers only on loopback and to its own origin.",
    });
  };
}

function withLocalhost(origin: string): string[] {
  return [origin, origin.replace(/\/\/127\.0\.0\.1(?=:|$)/, "//localhost")];
}
