import { z } from "zod";
import { KnowledgeEditor } from "../../activities/knowledge/editor.ts";
import { KnowledgeReader } from "../../activities/knowledge/reader.ts";
import {
  entryDetailSchema,
  entryFilterSchema,
  entrySchema,
  feedbackSchema,
  IMPORT_BYTES,
  importedSchema,
  importSchema,
  reviewSchema,
  statementSchema,
  undoSchema,
} from "../../workflows/contract/knowledge-entries.ts";
import type { Caller } from "./caller.ts";
import { knowledgeImportRoute } from "./knowledge-import.ts";
import { paging } from "./requests.ts";
import { type Route, route } from "./route.ts";
import { pageOf } from "./schemas.ts";
import type { Services } from "./services.ts";

export function knowledgeRoutes(services: Services): Route[] {
  const { database } = services.stores;
  const readerFor = ({ tenant, seesAll }: Caller): KnowledgeReader =>
    new KnowledgeReader(database, tenant, { publicOnly: !seesAll });
  const editorFor = ({ tenant, actor }: Caller): KnowledgeEditor => new KnowledgeEditor(database, tenant, actor);
  return [
    route({
      method: "get",
      path: "/knowledge",
      summary: "List or search knowledge, newest first. Only admins and auditors see private entries",
      access: "tenant",
      query: entryFilterSchema.extend(paging),
      returns: pageOf(entrySchema),
      handle: ({ caller, query: { after, limit, ...filter } }) => readerFor(caller).list(filter, { after, limit }),
    }),
    route({
      method: "post",
      path: "/knowledge",
      summary: "State an entry, in place of any other value on its key",
      access: "admin",
      body: statementSchema,
      returns: entrySchema,
      status: 201,
      handle: ({ caller, body }) => editorFor(caller).add(body),
    }),
    route({
      method: "post",
      path: "/knowledge/import",
      summary: "State many entries: all of them, or none",
      access: "admin",
      body: importSchema,
      bodyBytes: IMPORT_BYTES,
      returns: importedSchema,
      handle: ({ caller, body }) => editorFor(caller).import(body.entries),
    }),
    knowledgeImportRoute(services),
    route({
      method: "get",
      path: "/knowledge/{id}",
      summary: "One entry. For admins, with a page of the history of its confidence",
      access: "tenant",
      query: z.strictObject(paging),
      returns: entryDetailSchema,
      handle: ({ caller, params, query }) => readerFor(caller).detail(params.id, query),
    }),
    route({
      method: "delete",
      path: "/knowledge/{id}",
      summary: "Delete an entry and its history, for good",
      access: "admin",
      returns: z.object({ ok: z.literal(true) }),
      handle: ({ caller, params }) =>
        editorFor(caller)
          .delete(params.id)
          .then(() => ({ ok: true as const })),
    }),
    route({
      method: "post",
      path: "/knowledge/{id}/feedback",
      summary: "Score an entry. Answers the entry, or its successor if it now has one",
      access: "admin",
      body: feedbackSchema,
      returns: entrySchema,
      handle: ({ caller, params, body }) => editorFor(caller).feedBack(params.id, body),
    }),
    route({
      method: "post",
      path: "/knowledge/{id}/review",
      summary:
        "Keep, replace, retire, restore or promote an entry. Answers the entry, or its successor if it now has one",
      access: "admin",
      body: reviewSchema,
      returns: entrySchema,
      handle: ({ caller, params, body }) => editorFor(caller).review(params.id, body),
    }),
    route({
      method: "post",
      path: "/knowledge/{id}/undo",
      summary: "Take back a person's latest change of an entry. Answers the entry that stood before it, if any did",
      access: "admin",
      body: undoSchema,
      returns: entrySchema,
      handle: ({ caller, params, body }) => editorFor(caller).undo(params.id, body),
    }),
  ];
}
