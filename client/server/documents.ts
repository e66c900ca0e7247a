import type { Context } from "hono";
import { z } from "zod";
import { documentsOf } from "../../activities/documents/documents.ts";
import { markdownIn } from "../../activities/documents/importing.ts";
import { seatsOf } from "../../activities/rights/read-scope.ts";
import {
  contentSchema,
  creationSchema,
  type DocumentAccess,
  differenceSchema,
  documentActionSchema,
  documentName,
  documentSchema,
  exportSchema,
  mergeRequestSchema,
  mergeSchema,
  type Once,
  patchSchema,
  refSchema,
  releaseSchema,
  reportSchema,
  rewriteSchema,
  rollbackSchema,
  sharingSchema,
  versionSchema,
} from "../../workflows/contract/documents.ts";
import { excerpt } from "../../workflows/contract/text.ts";
import { actorOf, type Caller } from "./caller.ts";
import { listDocumentActions } from "./read-models/document-actions.ts";
import { cursor, paging } from "./requests.ts";
import { type Route, route } from "./route.ts";
import { pageOf } from "./schemas.ts";
import type { Services } from "./services.ts";
import { FORM_BYTES, fileIn, runUnlessBusy } from "./upload.ts";

const version = cursor.min(1).optional();
const pages = { after: z.string().optional(), limit: paging.limit };
const acting = { actor: z.string().min(1).max(200).optional() };

function once(context: Context): Once {
  return { idempotencyKey: context.req.header("idempotency-key") || undefined };
}

export function documentRoutes({ stores: { database }, configuration, definitions, policies }: Services): Route[] {
  const settings = configuration.documents;
  const as = (caller: Caller, claimed?: string): DocumentAccess => {
    const { tenant, roles, isAdmin } = caller;
    const actor = actorOf(caller, claimed);
    return documentsOf(
      database,
      { tenant, actor, seats: isAdmin ? undefined : seatsOf({ id: actor ?? "", roles }) },
      settings,
    );
  };
  /** An auditor reads as an admin does. */
  const reading = (caller: Caller): DocumentAccess => as({ ...caller, isAdmin: caller.seesAll });
  // The text and the sources, with room for JSON's escapes.
  const writing = {
    method: "post",
    access: "tenant",
    bodyBytes: 4 * settings.maxBytes + 65_536,
    returns: versionSchema,
    status: 201,
  } as const;
  return [
    route({
      method: "get",
      path: "/formats",
      summary: "The formats in which a document can be exported",
      access: "tenant",
      returns: pageOf(z.string()),
      handle: () => ({ items: [...new Set(["markdown", "html", ...Object.keys(settings.formats)])], next: null }),
    }),
    route({
      method: "get",
      path: "/document-actions",
      summary: "The processes that the caller may start from the page of documents",
      access: "tenant",
      returns: pageOf(documentActionSchema),
      async handle({ caller }) {
        const [actions, policy] = await Promise.all([listDocumentActions(definitions), policies.current()]);
        return { items: actions.filter(({ process }) => policy.mayStart(caller, process)), next: null };
      },
    }),
    route({
      method: "get",
      path: "/documents",
      summary: "The documents that the caller owns or may edit, newest first. For an admin, all of the tenant's",
      access: "tenant",
      query: z.strictObject({ folder: z.string().optional(), search: z.string().max(200).optional(), ...pages }),
      returns: pageOf(documentSchema),
      handle: ({ caller, query }) => reading(caller).list(query),
    }),
    route({
      ...writing,
      path: "/documents",
      summary: "Make a document from Markdown. Like each write, it honours the header Idempotency-Key",
      body: creationSchema.extend(acting),
      handle: ({ caller, context, body: { actor, ...creation } }) => as(caller, actor).create(creation, once(context)),
    }),
    route({
      ...writing,
      path: "/documents/import",
      summary: "Make a document from a Markdown, text, Word or HTML file",
      query: z.strictObject({ name: z.string().optional(), folder: documentName.optional() }),
      takes: "file",
      bodyBytes: configuration.limits.fileBytes + FORM_BYTES,
      async handle({ caller, context, bytes, query: { name, folder } }) {
        const file = await fileIn(bytes, context.req.header("content-type") ?? "", name);
        const markdown = await markdownIn(runUnlessBusy, file, settings.maxBytes);
        return as(caller).create({ folder, markdown, comment: excerpt(file.name, 200) }, once(context));
      },
    }),
    route({
      method: "get",
      path: "/documents/{id}",
      summary: "A document's blocks, at its latest version or another",
      access: "tenant",
      query: z.strictObject({ version }),
      returns: contentSchema,
      handle: ({ caller, params, query }) => reading(caller).read(params.id, query.version),
    }),
    route({
      method: "delete",
      path: "/documents/{id}",
      summary: "Delete it with all of its versions, as its owner or an admin",
      access: "tenant",
      returns: z.object({ ok: z.literal(true) }),
      handle: ({ caller, params }) =>
        as(caller)
          .delete(params.id)
          .then(() => ({ ok: true as const })),
    }),
    route({
      method: "put",
      path: "/documents/{id}/editors",
      summary: "Say who else may see and change it, as its owner or an admin",
      access: "tenant",
      body: sharingSchema.extend(acting),
      returns: documentSchema,
      handle: ({ caller, params, body }) => as(caller, body.actor).share(params.id, body.editors),
    }),
    route({
      method: "get",
      path: "/documents/{id}/versions",
      summary: "Its versions, newest first",
      access: "tenant",
      query: z.strictObject(pages),
      returns: pageOf(versionSchema),
      handle: ({ caller, params, query }) => reading(caller).versions(params.id, query),
    }),
    route({
      ...writing,
      path: "/documents/{id}/versions",
      summary: "Write a whole new version. 409 if somebody has written since the base",
      body: rewriteSchema.extend(acting),
      handle: ({ caller, context, params, body: { actor, ...rewrite } }) =>
        as(caller, actor).write(params.id, rewrite, once(context)),
    }),
    route({
      method: "post",
      path: "/documents/{id}/merge",
      summary: "Lay edits over the latest version, block by block, and list the conflicts. It changes nothing",
      access: "tenant",
      body: mergeRequestSchema,
      bodyBytes: writing.bodyBytes,
      returns: mergeSchema,
      handle: ({ caller, params, body }) => as(caller).merge(params.id, body),
    }),
    route({
      ...writing,
      path: "/documents/{id}/patch",
      summary: "Change blocks: all of the edits, or none",
      body: patchSchema.extend(acting),
      handle: ({ caller, context, params, body: { actor, ...patch } }) =>
        as(caller, actor).patch(params.id, patch, once(context)),
    }),
    route({
      ...writing,
      path: "/documents/{id}/rollback",
      summary: "Bring back an earlier version, as a new one",
      body: rollbackSchema.extend(acting),
      handle: ({ caller, context, params, body: { actor, ...rollback } }) =>
        as(caller, actor).rollback(params.id, rollback, once(context)),
    }),
    route({
      method: "get",
      path: "/documents/{id}/difference",
      summary: "Block by block, between two versions. Default: what the latest changed",
      access: "tenant",
      query: z.strictObject({ from: cursor.optional(), to: version }),
      returns: differenceSchema,
      handle: ({ caller, params, query }) => reading(caller).difference(params.id, query),
    }),
    route({
      method: "get",
      path: "/documents/{id}/check",
      summary: "What the gates say of a version",
      access: "tenant",
      query: z.strictObject({ version }),
      returns: reportSchema,
      handle: ({ caller, params, query }) => reading(caller).check(params.id, query.version),
    }),
    route({
      method: "post",
      path: "/documents/{id}/release",
      summary: "Release a version. 409 if a gate blocks it, whoever asks",
      access: "tenant",
      body: z.strictObject({ ...refSchema.shape, ...acting }),
      returns: releaseSchema,
      handle: ({ caller, params, body: { actor, ...ref } }) => as(caller, actor).release(params.id, ref),
    }),
    route({
      method: "get",
      path: "/documents/{id}/export",
      summary: "A released version in a format. 409 without a release, or if a gate now blocks it",
      access: "tenant",
      query: z.strictObject({ version, format: z.string().max(128).optional() }),
      returns: exportSchema,
      handle: ({ caller, params, query }) => reading(caller).export(params.id, query),
    }),
  ];
}
