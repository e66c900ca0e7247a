/** One request to an OpenAI-compatible `/embeddings`. */
import { z } from "zod";
import type { EmbeddingSettings } from "../../../infra/config/knowledge.ts";
import { messageOf, StepwellError } from "../../../workflows/contract/errors.ts";
import { excerpt } from "../../../workflows/contract/text.ts";

/** About 512 tokens of English, which is all that many small models take. */
const TEXT_CHARS = 2000;
/** The statuses with which a server refuses a text, and not the caller. */
const REFUSALS = [400, 413, 422];

const replySchema = z.object({
  data: z.array(z.object({ index: z.int().optional(), embedding: z.array(z.number()).min(1) })),
});

/**
 * Gives a vector of length 1 for each text. Throws `INVALID_INPUT` if the endpoint refuses the request, and
 * `MODEL_FAILED` for anything else.
 */
export async function embed(settings: EmbeddingSettings, texts: string[], timeoutMs: number): Promise<number[][]> {
  const { baseURL, apiKey, model, dimensions } = settings;
  const url = new URL(baseURL);
  url.pathname = url.pathname.replace(/\/*$/, "/embeddings");
  const input = texts.map((text) => excerpt(text, TEXT_CHARS).toWellFormed());
  const failure = (code: string, cause: string): StepwellError =>
    new StepwellError(code, `${url.host} ${excerpt(apiKey ? cause.replaceAll(apiKey, "[secret]") : cause, 300)}`);

  let status: number;
  let body: unknown;
  try {
    const response = await fetch(url, {
      method: "POST",
      headers: { "content-type": "application/json", ...(apiKey && { authorization: `Bearer ${apiKey}` }) },
      body: JSON.stringify({ model, input, dimensions, encoding_format: "float" }),
      signal: AbortSignal.timeout(timeoutMs),
    });
    status = response.status;
    body = await (response.ok ? response.json() : response.text());
  } catch (error) {
    throw failure("MODEL_FAILED", `gave no usable answer: ${messageOf((error as Error).cause ?? error)}`);
  }
  if (status >= 300)
    throw failure(REFUSALS.includes(status) ? "INVALID_INPUT" : "MODEL_FAILED", `answered ${status}: ${body}`);
  const data = replySchema.safeParse(body).data?.data;
  if (data?.length !== texts.length) throw failure("MODEL_FAILED", "did not answer with one embedding for each text.");
  return data.sort((a, b) => (a.index ?? 0) - (b.index ?? 0)).map(({ embedding }) => ofLengthOne(embedding));
}

function ofLengthOne(vector: number[]): number[] {
  const length = Math.sqrt(vector.reduce((sum, part) => sum + part * part, 0)) || 1;
  // Rounded, since PostgreSQL refuses a number that is too small for a `real`.
  return vector.map((part) => Math.round((part / length) * 1e7) / 1e7);
}
