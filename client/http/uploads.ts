import { Hono } from "hono";
import { getMimeType } from "hono/utils/mime";
import { z } from "zod";
import { upload } from "../../activities/files/uploads.ts";
import { idSchema } from "../../workflows/contract/commands.ts";
import { DEFAULT_TENANT } from "../../workflows/contract/instance.ts";
import { atMost, parsed } from "./requests.ts";
import type { Services } from "./services.ts";

const query = z.strictObject({ name: z.string().default("file"), tenant: idSchema.default(DEFAULT_TENANT) });

/** What clients send when nobody has told them the type. */
const UNSTATED = /^(application\/(octet-stream|x-www-form-urlencoded))?$/;

function typeByName(name: string): string | undefined {
  return /\.(md|markdown|log|ya?ml|tsv|jsonl)$/i.test(name) ? "text/plain" : getMimeType(name.toLowerCase());
}

export function uploadRoutes({ stores, configuration }: Services): Hono {
  return new Hono().post("/", atMost(configuration.limits.fileBytes), async (context) => {
    const { name, tenant } = parsed(query, context.req.query(), "The query");
    const stated = context.req.header("content-type") ?? "";
    const mediaType = UNSTATED.test(stated) ? (typeByName(name) ?? "application/octet-stream") : stated;
    return context.json(
      await upload(stores, tenant, name, mediaType, new Uint8Array(await context.req.arrayBuffer())),
      201,
    );
  });
}
