/** The built-in pack `documents`, and the other document tools, which are for `tool` nodes. */
import { z } from "zod";
import {
  creationSchema,
  documentName,
  patchSchema,
  refSchema,
  rewriteSchema,
  rollbackSchema,
  selectionSchema,
  type Version,
} from "../../workflows/contract/documents.ts";
import { defineTool, type Tool } from "./tool.ts";

const document = documentName.describe("The document's id.");
const versioned = z.object({ document, version: refSchema.shape.version.optional() });

/** A retry gets the version that the first attempt made, and a send-back takes it back. */
function writing<Args>(tool: Tool<Args, Version>): Tool<Args, Version> {
  return { ...tool, idempotent: true, compensate: (_args, written, { documents }) => documents.undo(written) };
}

const readDocument = defineTool({
  name: "readDocument",
  description: "Reads a document as blocks of Markdown, each with its id.",
  input: versioned,
  risk: "read",
  async run({ document, version: wanted }, { documents }) {
    const { title, version, hash, blocks } = await documents.read(document, wanted);
    return { document, title, version, hash, blocks };
  },
});

const checkDocument = defineTool({
  name: "checkDocument",
  description: "Runs the release gates on a document, and gives its score and their findings.",
  input: versioned,
  risk: "read",
  run: ({ document, version }, { documents }) => documents.check(document, version),
});

const patchDocument = writing({
  name: "patchDocument",
  description:
    "Changes the selected blocks of a document. Name each block once at most, and make all edits in one call.",
  input: patchSchema.extend({ document, selection: selectionSchema }).omit({ sources: true }),
  mustBind: ["document", "base", "selection"],
  run: ({ document, ...patch }, { documents }) => documents.patch(document, patch),
});

const createDocument = writing({
  name: "createDocument",
  description: "Makes a new document from Markdown.",
  input: creationSchema,
  mustBind: ["folder", "editors", "sources"],
  run: (creation, { documents }) => documents.create(creation),
});

const writeDocument = writing({
  name: "writeDocument",
  description: "Writes a whole new version of a document.",
  input: rewriteSchema.extend({ document }),
  mustBind: ["document", "base", "markdown", "sources"],
  run: ({ document, ...rewrite }, { documents }) => documents.write(document, rewrite),
});

const rollBackDocument = writing({
  name: "rollBackDocument",
  description: "Brings back an earlier version of a document, as a new one.",
  input: rollbackSchema.extend({ document }),
  mustBind: ["document", "base"],
  run: ({ document, ...rollback }, { documents }) => documents.rollback(document, rollback),
});

const releaseDocument = defineTool({
  name: "releaseDocument",
  description: "Releases a version for export, unless a gate blocks it.",
  input: refSchema.extend({ document }),
  mustBind: ["document"],
  idempotent: true,
  // A release says that this very content passed the gates, which stays true.
  compensate: "none",
  async run({ document, ...ref }, { documents, warn }) {
    const release = await documents.release(document, ref);
    for (const { gate, message } of release.findings) warn("GATE_WARNING", `${gate}: ${message}`);
    return release;
  },
});

const exportDocument = defineTool({
  name: "exportDocument",
  description: "Exports a released version as a working file.",
  input: versioned.extend({ format: z.string().optional() }),
  idempotent: true,
  // A send-back restores the working files by itself.
  compensate: "none",
  async run({ document, ...options }, { documents, files }) {
    const { text, mediaType, files: beside = [], ...made } = await documents.export(document, options);
    for (const one of beside) await files.write(one.name, Buffer.from(one.base64, "base64"), one.mediaType);
    return { ...made, file: await files.write(made.name, text, mediaType) };
  },
});

export const DOCUMENT_PACK: Tool<unknown>[] = [readDocument, checkDocument, patchDocument];
export const DOCUMENT_TOOLS: Tool<unknown>[] = [
  ...DOCUMENT_PACK,
  ...[createDocument, writeDocument, rollBackDocument, releaseDocument, exportDocument],
];
