/** Serves the console's files. They hold no data, so they need no sign-in. */
import { type Context, Hono } from "hono";
import { type ConsoleFiles, consoleFiles } from "./console-files.ts";
import type { Services } from "./services.ts";

/** Nothing inline, nothing from another host, no framing. Only an OIDC provider may be called besides ourselves. */
function policyOf(issuer: string | undefined): string {
  return [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "font-src 'self'",
    // An attachment is fetched with the person's token, and shown from memory.
    "img-src 'self' blob:",
    "frame-src blob:",
    `connect-src 'self'${issuer ? ` ${new URL(issuer).origin}` : ""}`,
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
  ].join("; ");
}

export function consoleRoutes({ configuration }: Pick<Services, "configuration">): Hono {
  const policy = policyOf(configuration.auth?.oidc?.issuer);
  let files: Promise<ConsoleFiles> | undefined;
  const serve = async (context: Context, path: string, cacheControl: string): Promise<Response> => {
    files ??= consoleFiles().catch((error) => {
      files = undefined;
      throw error;
    });
    const file = (await files).get(path);
    if (!file) return context.notFound();
    const isZipped = /\bgzip\b/.test(context.req.header("accept-encoding") ?? "");
    return context.body(isZipped ? file.zipped : file.bytes, 200, {
      "content-type": file.mediaType,
      ...(isZipped && { "content-encoding": "gzip" }),
      vary: "accept-encoding",
      "cache-control": cacheControl,
      "content-security-policy": policy,
      "x-content-type-options": "nosniff",
      "referrer-policy": "no-referrer",
    });
  };
  return (
    new Hono()
      // An asset's name holds a hash of its content.
      .get("/assets/*", (context) => serve(context, context.req.path, "public, max-age=31536000, immutable"))
      .get("*", (context, next) => {
        const isPage = context.req.path === "/" || context.req.header("accept")?.includes("text/html");
        return isPage ? serve(context, "/index.html", "no-cache") : next();
      })
  );
}
