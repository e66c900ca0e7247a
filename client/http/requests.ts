/** Reading a request, and answering one that cannot be served. */
import type { Context, MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { z } from "zod";
import { type Failure, messageOf, StepwellError } from "../../workflows/contract/errors.ts";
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
  IRREVERSIBLE: 409,
  MAX_SEND_BACKS: 409,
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

export function atMost(bytes: number): MiddlewareHandler {
  return bodyLimit({
    maxSize: bytes,
    onError: (context) => refuse(context, { code: "TOO_LARGE", message: `The body may have ${bytes} bytes at most.` }),
  });
}

export function parsed<T>(schema: z.ZodType<T>, value: unknown, whole: string): T {
  const result = parseWith(schema, value);
  if ("problems" in result) throw new StepwellError("INVALID_INPUT", problemsText(result.problems, whole));
  return result.value;
}

export async function bodyOf(
  context: Context,
  code: "INVALID_INPUT" | "INVALID_COMMAND" = "INVALID_INPUT",
): Promise<unknown> {
  const text = await context.req.text();
  let body: unknown;
  try {
    body = JSON.parse(text.trim() || "{}");
  } catch (error) {
    throw new StepwellError(code, `The body is not JSON: ${messageOf(error)}`);
  }
  if (isDeeperThan(body, BODY_LEVELS)) throw new StepwellError("TOO_LARGE", "The body is nested too deeply.");
  return body;
}

export const cursor = z.coerce.number("must be a number").int().min(0);
export const flag = z.enum(["true", "false"]).transform((text) => text === "true");
export const paging = { after: cursor.optional(), limit: cursor.min(1).max(1000).default(100) };
