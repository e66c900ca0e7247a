/** The routes that take files in and give them out. */

import { z } from "zod";
import { handIn, readThrough } from "../../activities/files/attachments.ts";
import { FileSystem } from "../../activities/files/file-system.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { fileRefSchema, instanceFolder } from "../../workflows/contract/files.ts";
import type { InstanceRow } from "../../workflows/contract/records.ts";
import { mayOpen } from "./access/shown-files.ts";
import { flag, paging } from "./requests.ts";
import { type Route, route } from "./route.ts";
import { pageOf } from "./schemas.ts";
import type { Services } from "./services.ts";
import { checkUpload, FORM_BYTES, fileIn } from "./upload.ts";

/** A file is somebody's data. It must never run as a page of this origin. */
const INERT = { "content-disposition": "attachment", "content-security-policy": "sandbox" };

function absolute({ id }: InstanceRow, path: string): string {
  return path.startsWith("/") ? path : instanceFolder(id) + path;
}

export function fileRoutes(services: Services): Route[] {
  const { stores, configuration } = services;
  const { fileBytes } = configuration.limits;
  return [
    route({
      method: "post",
      path: "/files",
      summary: "Store a file, for an input or a form to refer to",
      access: "tenant",
      query: z.strictObject({ name: z.string().optional(), check: flag.default(true) }),
      takes: "file",
      bodyBytes: fileBytes + FORM_BYTES,
      returns: fileRefSchema,
      status: 201,
      async handle({ caller, context, bytes: body, query }) {
        const file = await fileIn(body, context.req.header("content-type") ?? "", query.name);
        await checkUpload(file, fileBytes, query.check);
        return handIn(stores, caller.tenant, file.name, file.mediaType, file.bytes);
      },
    }),

    route({
      method: "get",
      path: "/instances/{id}/files",
      summary: "An instance's files",
      access: "instance",
      query: z.strictObject({ prefix: z.string().default(""), after: z.string().optional(), limit: paging.limit }),
      returns: pageOf(fileRefSchema),
      async handle({ instance, query: { prefix, after, limit } }) {
        const files = await new FileSystem(stores, instance).list(absolute(instance, prefix), {
          after,
          limit: limit + 1,
        });
        return { items: files.slice(0, limit), next: (files.length > limit && files[limit - 1]?.$file) || null };
      },
    }),

    route({
      method: "get",
      path: "/instances/{id}/file",
      summary: "The bytes of one of its files, or of an upload that it refers to",
      access: "instance",
      showsPart: true,
      query: z.strictObject({ path: z.string() }),
      produces: "application/octet-stream",
      async handle({ instance, view, query: { path } }) {
        const { ref, bytes } = await readThrough(stores, instance, absolute(instance, path));
        if (view !== "all" && !(await mayOpen(services, view, instance, ref)))
          throw new StepwellError("NOT_FOUND", `There is no file ${absolute(instance, path)}.`);
        return new Response(bytes, { headers: { "content-type": ref.mediaType, ...INERT } });
      },
    }),
  ];
}
