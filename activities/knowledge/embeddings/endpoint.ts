/** One request to an OpenAI-compatible `/embeddings`. */
import OpenAI, { APIConnectionError, APIConnectionTimeoutError, APIError } from "openai";
import { z } from "zod";
import type { EmbeddingSettings } from "../../../infra/config/knowledge.ts";
import { messageOf, StepwellError } from "../../../workflows/contract/errors.ts";
import { excerpt } from "../../../workflows/contract/text.ts";
import { patientFetch } from "../../patient-fetch.ts";

/** The statuses with which a server refuses a text, and not the caller. */
const REFUSALS = [400, 413, 422];

const replySchema = z.object({
  data: z.array(z.object({ index: z.int().optional(), embedding: z.array(z.number()).min(1) })),
  usage: z.object({ prompt_tokens: z.int().min(0).optional(), total_tokens: z.int().min(0).optional() }).catch({}),
});

export interface Embedded {
  /** A unit vector for each text. */
  vectors: number[][];
  /** As the provider counted them, if it says. */
  tokens: number | undefined;
}

/** Throws `INVALID_INPUT` if the endpoint refuses the request, and `MODEL_FAILED` for anything else. */
export async function embed(settings: EmbeddingSettings, input: string[], timeoutMs: number): Promise<Embedded> {
  const { baseURL, apiKey, model, dimensions } = settings;
  const failure = (code: string, what: string, cause?: unknown): StepwellError => {
    const told = excerpt(apiKey ? what.replaceAll(apiKey, "[secret]") : what, 300);
    return new StepwellError(code, `${new URL(baseURL).host} ${told}`, { cause });
  };

  let body: unknown;
  const signal = AbortSignal.timeout(timeoutMs);
  try {
    // The package would ask for base64, which many servers do not give.
    const request = { model, input, encoding_format: "float" as const, ...(dimensions && { dimensions }) };
    // Some servers do not label their JSON, which the package would then leave as text.
    body = await (await clientOf(settings).embeddings.create(request, { signal }).asResponse()).json();
  } catch (error) {
    if (error instanceof APIError && error.status !== undefined)
      throw failure(
        REFUSALS.includes(error.status) ? "INVALID_INPUT" : "MODEL_FAILED",
        `answered ${error.message}`,
        error,
      );
    const why = signal.aborted ? `it took longer than ${timeoutMs / 1000} s` : messageOf(firstCauseOf(error));
    throw failure("MODEL_FAILED", `gave no usable answer: ${why}`, error);
  }
  const reply = replySchema.safeParse(body).data;
  if (reply?.data.length !== input.length)
    throw failure("MODEL_FAILED", "did not answer with one embedding for each text.");
  return {
    vectors: reply.data.sort((a, b) => (a.index ?? 0) - (b.index ?? 0)).map(({ embedding }) => ofLengthOne(embedding)),
    tokens: reply.usage.prompt_tokens || reply.usage.total_tokens,
  };
}

/** Whether a failure of `embed` cost nothing, because the provider refused the request or could not be reached. */
export function isUnbilled(failure: unknown): boolean {
  const cause = failure instanceof Error ? failure.cause : undefined;
  if (cause instanceof APIConnectionError) return !(cause instanceof APIConnectionTimeoutError);
  return cause instanceof APIError && cause.status !== undefined;
}

function clientOf({ baseURL, apiKey }: EmbeddingSettings): OpenAI {
  const { origin, pathname, searchParams } = new URL(baseURL);
  // These replace the package's headers, to which it adds whatever `OPENAI_*` variables it finds in the environment.
  const headers = { "content-type": "application/json", ...(apiKey && { authorization: `Bearer ${apiKey}` }) };
  return new OpenAI({
    baseURL: origin + pathname.replace(/\/+$/, ""),
    defaultQuery: Object.fromEntries(searchParams),
    apiKey: "set in the headers",
    maxRetries: 0,
    logLevel: "off",
    fetch: (url, init) => patientFetch(url, { ...init, headers }),
  });
}

function firstCauseOf(error: unknown): unknown {
  return error instanceof Error && error.cause !== undefined ? firstCauseOf(error.cause) : error;
}

function ofLengthOne(vector: number[]): number[] {
  const length = Math.sqrt(vector.reduce((sum, part) => sum + part * part, 0)) || 1;
  // Rounded, since PostgreSQL refuses a number that is too small for a `real`.
  return vector.map((part) => Math.round((part / length) * 1e7) / 1e7);
}
