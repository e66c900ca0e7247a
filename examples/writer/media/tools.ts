/** The packs `diagrams`, `images` and `embeds`. They only ever insert, so they cannot overwrite anybody's text. */
import { z } from "zod";
import { type DocumentAccess, defineTool, hasCode, plainText, type Tool } from "../../../client/index.ts";
import { FOLDERS } from "../corpus/library.ts";
import { diagramOf, type Embed, type Image, type Medium, markdownFor, recordOf } from "./blocks.ts";
import { svgOf } from "./diagrams.ts";
import { officialEmbed } from "./embeds.ts";
import { findImages, licensedImage } from "./images.ts";
import type { MediaSettings } from "./settings.ts";

export const MEDIA_PACKS = { diagrams: ["addDiagram"], images: ["findImages", "addImage"], embeds: ["addEmbed"] };

/** The calls of one turn run side by side. */
const INSERT_ATTEMPTS = 8;

const place = { document: z.string(), after: z.string().describe("The id of the block to put it after.") };
const inserting = { mustBind: ["document"], idempotent: true };
const confirmed = { ...inserting, risk: "external" as const, confirm: true, assignees: ["role:author"] };

type Place = { document: string; after: string };

async function insert(
  documents: DocumentAccess,
  { document, after }: Place,
  medium: Medium,
): Promise<{ version: number }> {
  const markdown = markdownFor(medium);
  // The version of a licence is a figure, for which the grounding gate wants a source.
  const credit =
    medium.kind === "diagram" ? [] : { id: recordOf(medium), text: plainText({ type: "paragraph", markdown }) };
  for (let attempt = 1; ; attempt++) {
    const { version, hash, blocks, sources } = await documents.read(document);
    if (blocks.some((block) => block.markdown === markdown)) return { version };
    try {
      const made = await documents.patch(document, {
        base: { version, hash },
        edits: [{ op: "insertAfter", block: after, markdown }],
        sources: sources.concat(credit),
      });
      return { version: made.version };
    } catch (error) {
      if (!hasCode(error, "VERSION_CONFLICT") || attempt === INSERT_ATTEMPTS) throw error;
    }
  }
}

async function record(documents: DocumentAccess, medium: Image | Embed, bytes?: Buffer): Promise<void> {
  const sources = bytes ? [{ id: "base64", text: bytes.toString("base64") }] : [];
  await documents
    .create({ id: recordOf(medium), folder: FOLDERS.media, markdown: medium.credit, sources })
    .catch((error) => hasCode(error, "ALREADY_EXISTS") || Promise.reject(error));
}

export function mediaTools(settings: MediaSettings): Tool<unknown>[] {
  return [
    defineTool({
      name: "addDiagram",
      description: "Adds a Mermaid flowchart, or a sequence, state, class or ER diagram.",
      input: z.object({ ...place, source: z.string().trim() }),
      ...inserting,
      async run({ source, ...at }, { documents, files }) {
        const diagram = diagramOf(source.replace(/\r\n?/g, "\n"));
        const image = await files.write(diagram.path, await svgOf(diagram.source), "image/svg+xml");
        await files.write(diagram.path.replace(/svg$/, "mmd"), diagram.source, "text/plain");
        return { ...(await insert(documents, at, diagram)), image };
      },
    }),
    defineTool({
      name: "findImages",
      description: "Searches for images whose licence allows their use.",
      input: z.object({ query: z.string().min(1).max(200) }),
      risk: "read",
      run: ({ query }, { signal }) => findImages(settings, query, signal),
    }),
    defineTool({
      name: "addImage",
      description: "Adds an image that findImages gave, with its credit.",
      input: z.object({ ...place, id: z.string(), page: z.string(), alt: z.string().min(1).max(300) }),
      ...confirmed,
      async run(args, { documents, signal }) {
        const { image, bytes } = await licensedImage(settings, args, signal);
        await record(documents, image, bytes);
        return insert(documents, args, image);
      },
    }),
    defineTool({
      name: "addEmbed",
      description: "Adds the official player of a page, with its credit.",
      input: z.object({ ...place, page: z.string().max(2000) }),
      ...confirmed,
      async run(args, { documents, signal }) {
        const embed = await officialEmbed(settings, args.page, signal);
        await record(documents, embed);
        return insert(documents, args, embed);
      },
    }),
  ];
}
