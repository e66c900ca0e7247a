/** The images and diagrams that go with an export. */
import type { DocumentReading, Draft, ExportFile } from "../../../client/index.ts";
import { mediumOf, recordOf } from "../media/blocks.ts";
import { svgOf } from "../media/diagrams.ts";
import { PLATFORMS, SHOWS } from "./platforms.ts";

/** A diagram goes with every edition, since one that does not show it links to it. */
export async function mediaFiles(
  { blocks }: Draft,
  { format, documents }: { format: string; documents: DocumentReading },
): Promise<ExportFile[]> {
  const platform = PLATFORMS.find((known) => known === format);
  const files: ExportFile[] = [];
  for (const medium of blocks.map(mediumOf)) {
    if (medium?.kind === "diagram")
      files.push(
        { name: medium.path, mediaType: "image/svg+xml", content: await svgOf(medium.source) },
        { name: medium.path.replace(/svg$/, "mmd"), mediaType: "text/plain", content: medium.source },
      );
    else if (medium?.kind === "image" && (!platform || SHOWS[platform].includes("image"))) {
      const { sources } = await documents.read(recordOf(medium), 1);
      const mediaType = `image/${medium.path.replace(/.*\./, "").replace("jpg", "jpeg")}`;
      files.push({ name: medium.path, mediaType, content: Buffer.from(sources[0]?.text ?? "", "base64") });
    }
  }
  return files;
}
