import { z } from "zod";
import { defineTool, type FileRef } from "../../../client/index.ts";
import { mediumOf, recordOf } from "../media/blocks.ts";
import { svgOf } from "../media/diagrams.ts";
import { PLATFORMS, SHOWS } from "./platforms.ts";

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
    // These come first: without a release they throw, and no medium leaves either.
    for (const format of platforms) {
      const { name, text, mediaType } = await documents.export(document, { version, format });
      await write(name, text, mediaType);
    }
    const showsImages = platforms.some((platform) => SHOWS[platform].includes("image"));
    for (const medium of (await documents.read(document, version)).blocks.map(mediumOf)) {
      if (medium?.kind === "diagram") {
        await write(medium.path, await svgOf(medium.source), "image/svg+xml");
        await write(medium.path.replace(/svg$/, "mmd"), medium.source, "text/plain");
      } else if (medium?.kind === "image" && showsImages) {
        const { sources } = await documents.read(recordOf(medium), 1);
        const type = medium.path.replace(/.*\./, "").replace("jpg", "jpeg");
        await write(medium.path, Buffer.from(sources[0]?.text ?? "", "base64"), `image/${type}`);
      }
    }
    return [...written].map(([name, file]) => ({ name, file }));
  },
});
