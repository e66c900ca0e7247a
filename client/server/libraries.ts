/** Libraries of reference documents. Admins keep them, and everybody else opens only the passages that are cited to them. */
import { z } from "zod";
import { FileSystem } from "../../activities/files/file-system.ts";
import { readableForm } from "../../activities/files/readable.ts";
import { valueStoreOf } from "../../activities/files/value-store.ts";
import type { StoresFor } from "../../activities/learning/stores.ts";
import { passagesOf } from "../../activities/logic/learning/passages.ts";
import { DEFAULT_PASSAGES, findPassages } from "../../activities/logic/learning/retrieval.ts";
import { embedMissing } from "../../activities/logic/learning/search.ts";
import { resolve } from "../../workflows/context/values.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { kindOf, type NamedFile } from "../../workflows/contract/file-kinds.ts";
import { citationOf, citationsIn, LIBRARY_NAME } from "../../workflows/contract/learning.ts";
import {
  type AddedDocument,
  addedDocumentSchema,
  libraryDocumentSchema,
  passageSchema,
} from "../../workflows/contract/learning-shapes.ts";
import type { InstanceRow } from "../../workflows/contract/records.ts";
import type { Part } from "./access/view.ts";
import type { Caller } from "./caller.ts";
import { cursor, parsed } from "./requests.ts";
import { type Route, route } from "./route.ts";
import { pageOf } from "./schemas.ts";
import type { Services } from "./services.ts";
import { checkUpload, FORM_BYTES, fileIn, runUnlessBusy } from "./upload.ts";

const MOST_PASSAGES = 5000;
const MOST_TEXT_CHARS = 4_000_000;
/** Some providers take no more in one request. */
const EMBEDDED_AT_ONCE = 10;

const openedSchema = passageSchema.extend({
  isCurrent: z.boolean().describe("False once its document has changed there."),
});

function libraryNamed(name: string): string {
  if (LIBRARY_NAME.test(name)) return name;
  throw new StepwellError(
    "INVALID_INPUT",
    "A library's name must start with a letter and hold at most 40 of A-Z, 0-9, _ and -.",
  );
}

function requireReader({ seesAll }: Caller): void {
  if (!seesAll) throw new StepwellError("FORBIDDEN", "Only admins and auditors may browse libraries.");
}

export function libraryRoutes({ configuration, stores }: Services, learningFor: StoresFor): Route[] {
  const { fileBytes } = configuration.limits;

  async function add({ tenant, actor }: Caller, library: string, file: NamedFile): Promise<AddedDocument> {
    const { name } = file;
    await checkUpload(file, fileBytes, false);
    const { text } = await readableForm(file, false, () => runUnlessBusy("convert", { ...file, takesPdfs: false }));
    if (text === undefined)
      throw new StepwellError("INVALID_INPUT", `"${name}" is a picture, and a library holds only text.`);
    const passages =
      text.length > MOST_TEXT_CHARS ? undefined : passagesOf(text, kindOf(file) === "pdf" || /\.txt$/i.test(name));
    if (!passages || passages.length > MOST_PASSAGES)
      throw new StepwellError(
        "TOO_LARGE",
        `"${name}" has more than ${MOST_TEXT_CHARS} characters or ${MOST_PASSAGES} passages. Split it into several documents.`,
      );
    if (passages.length === 0) throw new StepwellError("INVALID_INPUT", `"${name}" has no text.`);
    const { libraries, embedder } = learningFor(tenant);
    const { changed } = await libraries.add({ tenant, library, name }, passages, actor);
    const all = await libraries.passagesOf(tenant, library);
    while (all && embedder && (await embedMissing(all, embedder, EMBEDDED_AT_ONCE)) > 0);
    const unembedded = embedder ? await libraries.countUnembedded(tenant, library, embedder.name) : 0;
    return { library, name, passages: passages.length, changed, unembedded };
  }

  async function open(
    tenant: string,
    params: { library: string; number: string },
  ): Promise<z.infer<typeof openedSchema>> {
    const number = parsed(cursor.max(999_999_999), params.number, "The passage's number");
    const passage = await learningFor(tenant).libraries.passage(tenant, libraryNamed(params.library), number);
    if (passage) return passage;
    throw noPassage(citationOf(params.library, number));
  }

  /** It stands in one of this person's tasks, or in a result that they see. */
  async function isCitedTo(view: Part, instance: InstanceRow, citation: string): Promise<boolean> {
    const seen = [(await view.ownTasks()).map(({ details }) => details), (view.seesRequest && instance.result) || null];
    const whole = await resolve(seen, valueStoreOf(new FileSystem(stores, instance), fileBytes));
    return citationsIn(whole, [citation.replace(/#.*/, "")]).includes(citation);
  }

  return [
    route({
      method: "get",
      path: "/libraries",
      summary: "The documents in the tenant's libraries. For admins and auditors",
      access: "tenant",
      query: z.strictObject({ library: z.string().regex(LIBRARY_NAME).optional() }),
      returns: pageOf(libraryDocumentSchema),
      async handle({ caller, query }) {
        requireReader(caller);
        return {
          items: await learningFor(caller.tenant).libraries.documents(caller.tenant, query.library),
          next: null,
        };
      },
    }),
    route({
      method: "post",
      path: "/libraries/{library}",
      summary: "Add a document to a library, in the place of one with the same name",
      access: "admin",
      takes: "file",
      bodyBytes: fileBytes + FORM_BYTES,
      query: z.strictObject({ name: z.string().optional() }),
      returns: addedDocumentSchema,
      status: 201,
      handle: async ({ caller, params, query, bytes, context }) =>
        add(
          caller,
          libraryNamed(params.library),
          await fileIn(bytes, context.req.header("content-type") ?? "", query.name),
        ),
    }),
    route({
      method: "delete",
      path: "/libraries/{library}",
      summary: "Remove the document `name`, or without one the whole library",
      access: "admin",
      query: z.strictObject({ name: z.string().optional() }),
      returns: z.object({ removed: z.int() }),
      handle: async ({ caller: { tenant }, params, query }) => ({
        removed: await learningFor(tenant).libraries.remove(tenant, libraryNamed(params.library), query.name),
      }),
    }),
    route({
      method: "post",
      path: "/libraries/{library}/search",
      summary: "The passages that `retrieve` would find. For admins and auditors",
      access: "tenant",
      body: z.strictObject({ query: z.string().min(1), limit: z.int().min(1).max(20).default(DEFAULT_PASSAGES) }),
      returns: pageOf(passageSchema.extend({ similarity: z.number() })),
      async handle({ caller, params, body }) {
        requireReader(caller);
        const { libraries, search, embedder } = learningFor(caller.tenant);
        const name = libraryNamed(params.library);
        const passages = await libraries.passagesOf(caller.tenant, name);
        if (!passages) throw new StepwellError("NOT_FOUND", `There is no library "${name}".`);
        return {
          items: await findPassages(search, embedder, { libraries: { [name]: passages }, ...body }),
          next: null,
        };
      },
    }),
    route({
      method: "get",
      path: "/libraries/{library}/passages/{number}",
      summary: "The passage that `library#number` cites. For admins and auditors",
      access: "tenant",
      returns: openedSchema,
      handle({ caller, params }) {
        requireReader(caller);
        return open(caller.tenant, params);
      },
    }),
    route({
      method: "get",
      path: "/instances/{id}/passages/{library}/{number}",
      summary:
        "A passage that the instance was shown. Without the right to inspect it, one that is cited to the caller",
      access: "instance",
      showsPart: true,
      returns: openedSchema,
      async handle({ instance, view, params }) {
        const citation = citationOf(params.library, Number(params.number));
        const answers = await stores.database.query<{ data: { passages?: string[]; citations?: string[] } }>(
          "select data from events where uid = $1 and type = 'model.answered'",
          [instance.uid],
        );
        const key = view === "all" ? "passages" : "citations";
        const isUsed = answers.some(({ data }) => data[key]?.includes(citation));
        if (!isUsed || (view !== "all" && !(await isCitedTo(view, instance, citation)))) throw noPassage(citation);
        return open(instance.tenant, params);
      },
    }),
  ];
}

function noPassage(citation: string): StepwellError {
  return new StepwellError("NOT_FOUND", `There is no passage ${citation} here. Its document may have been removed.`);
}
