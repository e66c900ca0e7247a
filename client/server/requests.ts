/** Reading a request, and answering one that cannot be served. */

import type { Context } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { z } from "zod";
import { readAtMost } from "../../activities/files/read-at-most.ts";
import { decodeText } from "../../workflows/contract/decode.ts";
import { type Failure, messageOf, StepwellError } from "../../workflows/contract/errors.ts";
import { readJson } from "../../workflows/contract/exact-numbers.ts";
import { isDeeperThan, own } from "../../workflows/contract/json.ts";
import { parseWith, problemsText } from "../../workflows/contract/problems.ts";

const STATUS_OF: Record<string, ContentfulStatusCode> = {
  UNAUTHENTICATED: 401,
  FORBIDDEN: 403,
  NOT_FOUND: 404,
  UNKNOWN_PROCESS: 404,
  ALREADY_EXISTS: 409,
  VERSION_CONFLICT: 409,
  INSTANCE_OPEN: 409,
  TASK_CLOSED: 409,
  INSTANCE_CLOSED: 409,
  RELEASE_BLOCKED: 409,
  NOT_RELEASED: 409,
  IRREVERSIBLE: 409,
  MAX_SEND_BACKS: 409,
  NOT_AWAITED: 409,
  TOO_LARGE: 413,
  BUSY: 429,
  DAMAGED: 500,
  INTERNAL: 500,
  UNAVAILABLE: 503,
};
/** Deeper than any limit allows, and not so deep that it could not be written out again. */
const BODY_LEVELS = 510;

export function refuse(context: Context, { code, message }: Failure): Response {
  if (code === "UNAUTHENTICATED") context.header("www-authenticate", "Bearer");
  return context.json({ code, message }, own(STATUS_OF, code) ?? 400);
}

/** Throws `TOO_LARGE` as soon as that is plain, whether or not the length was stated. */
export async function bytesOf({ req }: Context, most: number): Promise<Uint8Array> {
  const tooLarge = (): StepwellError => new StepwellError("TOO_LARGE", `The body may have ${most} bytes at most.`);
  if (Number(req.header("content-length")) > most) throw tooLarge();
  // Cancelling would drop the connection before the refusal is sent.
  return readAtMost(req.raw.body?.values({ preventCancel: true }), most, tooLarge);
}

export function parsed<T>(schema: z.ZodType<T>, value: unknown, whole: string): T {
  const result = parseWith(schema, value);
  if ("problems" in result) throw new StepwellError("INVALID_INPUT", problemsText(result.problems, whole));
  return result.value;
}

/** An empty body stands for `{}`. */
export function jsonIn(bytes: Uint8Array, code: "INVALID_INPUT" | "INVALID_COMMAND" = "INVALID_INPUT"): unknown {
  let body: unknown;
  try {
    body = readJson(decodeText(bytes).trim() || "{}");
  } catch (error) {
    throw new StepwellError(code, `The body is not JSON: ${messageOf(error)}`);
  }
  if (isDeeperThan(body, BODY_LEVELS)) throw new StepwellError("TOO_LARGE", "The body is nested too deeply.");
  return body;
}

export const cursor = z.coerce.number("must be a number").int().min(0);
export const flag = z.enum(["true", "false"]).transform((text) => text === "true");
export const paging = { after: cursor.optional(), limit: cursor.min(1).max(1000).default(100) };
