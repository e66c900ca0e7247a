import { defineConfig } from "../../client/index.ts";
import { gatherContext } from "./context/tool.ts";
import { importUploads, keepMemory, readForModel } from "./corpus/tools.ts";
import { mediaFiles } from "./editions/files.ts";
import { editionFormats } from "./editions/platforms.ts";
import { exportEditions } from "./editions/tool.ts";
import { GATES, reviewDraft } from "./gates/review.ts";
import { MOST_IMAGE_BYTES, mediaSettingsIn } from "./media/settings.ts";
import { MEDIA_PACKS, mediaTools } from "./media/tools.ts";
import { scriptedModel } from "./scripted-model.ts";

const hasModel = Boolean(process.env.OPENAI_API_KEY || process.env.OPENAI_BASE_URL);
const media = mediaSettingsIn(process.env.WRITER_MEDIA);

export default defineConfig({
  models: { default: hasModel ? {} : { script: scriptedModel } },
  // Each identity is a tenant, in which its author is the only person.
  people: { author: { roles: ["author", "admin"] } },
  tools: [gatherContext, importUploads, keepMemory, readForModel, reviewDraft, exportEditions, ...mediaTools(media)],
  packs: MEDIA_PACKS,
  documents: { ...GATES, formats: editionFormats(media), exportFiles: mediaFiles, maxBytes: 1.5 * MOST_IMAGE_BYTES },
});
