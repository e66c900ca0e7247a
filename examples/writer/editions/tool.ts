import { z } from "zod";
import { defineTool, type FileRef } from "../../../client/index.ts";
import { PLATFORMS } from "./platforms.ts";

export const exportEditions = defineTool({
  name: "exportEditions",
  description: "Writes a released version's editions and their media as working files. It publishes nothing.",
  input: z.object({ document: z.string(), version: z.int(), platforms: z.array(z.enum(PLATFORMS)).min(1) }),
  idempotent: true,
  compensate: "none",
  async run({ document, version, platforms }, { documents, files }) {
    const written = new Map<string, FileRef>();
    const write = async (name: string, content: string | Uint8Array, mediaType: string): Promise<void> => {
      written.set(name, await files.write(name, content, mediaType));
    };
    const editions = [];
    for (const format of platforms) editions.push(await documents.export(document, { version, format }));
    for (const { name, text, mediaType } of editions) await write(name, text, mediaType);
    for (const { name, base64, mediaType } of editions.flatMap((edition) => edition.files ?? []))
      if (!written.has(name)) await write(name, Buffer.from(base64, "base64"), mediaType);
    return [...written].map(([name, file]) => ({ name, file }));
  },
});
