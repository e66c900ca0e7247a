/**
 * The most that providers charge for a request's images and PDFs. This is only for reservations: it is several times
 * what a file usually takes, so prompts are laid out with the estimate `ATTACHMENT_TOKENS`.
 */
import { LRUCache } from "lru-cache";
import type { RunJob } from "../../infra/conversion/jobs.ts";
import { hasCode, StepwellError } from "../../workflows/contract/errors.ts";
import { sha256Of } from "../files/file-system.ts";
import { type Attachment, attachmentsIn, type ChatMessage } from "../logic/answers/chat.ts";
import { countTokens } from "../logic/prompt/tokenizer.ts";

/**
 * For one picture that the provider scales down, as it does with each page of a PDF. Anthropic charges up to 4,784
 * tokens, OpenAI up to 1,536 patches at 2.46 tokens, and Gemini up to 2,240, or 1,120 for a page and its text besides.
 */
const PICTURE_TOKENS = 4800;
/** This model charges 2,833 tokens for a picture, and 5,667 for each of up to 8 tiles. */
const COSTLY_PICTURES = { model: /gpt-4o-mini/, tokens: 2833 + 8 * 5667 };
/** Some models take an image at its full size, at a token for each square of 28 or 32 pixels. */
const PATCH_PIXELS = 28;
/** A provider extracts a PDF's text in its own way, and counts it with its own vocabulary. */
const TEXT_MARGIN = 2;

/** What a file holds, whatever the model. */
type Size = { pages: number; textTokens: number } | { patches: number };

/** An agent sends the same files in each of its turns. */
const sizes = new LRUCache<string, Size, { runJob: RunJob; file: Attachment }>({
  max: 1000,
  ignoreFetchAbort: true,
  fetchMethod: (_hash, _stale, { context }) => sizeOf(context.runJob, context.file),
});

/** `model` is the provider's name for it. Throws `INVALID_INPUT` for a file that cannot be measured. */
export async function attachmentBound(runJob: RunJob, messages: ChatMessage[], model = ""): Promise<number> {
  const picture = COSTLY_PICTURES.model.test(model) ? COSTLY_PICTURES.tokens : PICTURE_TOKENS;
  let tokens = 0;
  for (const file of attachmentsIn(messages)) {
    const size = await sizes.forceFetch(`${file.mediaType} ${sha256Of(file.base64)}`, { context: { runJob, file } });
    tokens += "pages" in size ? size.pages * picture + TEXT_MARGIN * size.textTokens : Math.max(picture, size.patches);
  }
  return tokens;
}

async function sizeOf(runJob: RunJob, { name, mediaType, base64 }: Attachment): Promise<Size> {
  const bytes = Buffer.from(base64, "base64");
  try {
    if (mediaType !== "application/pdf") return { patches: await patchesOf(bytes) };
    const { pages, text, moreChars } = await runJob("measurePdf", { bytes });
    return { pages, textTokens: countTokens(text) + moreChars };
  } catch (error) {
    if (!hasCode(error, "INVALID_INPUT", "TOO_LARGE")) throw error;
    throw new StepwellError("INVALID_INPUT", `A budget needs to know what "${name}" can cost, but ${error.message}.`);
  }
}

async function patchesOf(bytes: Uint8Array): Promise<number> {
  const { imageMeta } = await import("image-meta");
  try {
    const { width, height } = imageMeta(bytes);
    const patches = Math.ceil(width / PATCH_PIXELS) * Math.ceil(height / PATCH_PIXELS);
    if (patches > 0) return patches;
  } catch {
    // It has no header that gives a size.
  }
  throw new StepwellError("INVALID_INPUT", "it is damaged, or is not an image. Attach a copy that can be read");
}
