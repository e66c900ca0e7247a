import { isStepwellError } from "../../contract/errors.ts";
import type { Json } from "../../contract/json.ts";
import { LISTING_CHARS, plainTitle } from "../../contract/listing.ts";
import { asText, excerpt } from "../../contract/text.ts";
import { evaluate } from "./compute.ts";
import type { StepContext } from "./step-context.ts";
import type { Visit } from "./work-state.ts";

/** Room for the longest title or index value, so that none becomes a reference to a file. */
export const LISTING_BYTES = 8 * LISTING_CHARS;

/** A value as one short line. */
export function asLine(value: Json): string {
  const line = asText(value).replace(/\p{Cc}+/gu, " ");
  return excerpt(line.toWellFormed(), LISTING_CHARS);
}

/** A node's title as this visit sees it. If an expression in it fails, it is given without its values. */
export function renderTitle(ctx: StepContext, visit: Visit, template: string | undefined): string | undefined {
  if (!template?.includes("{{")) return template;
  try {
    const operation = { kind: "inline", templates: { title: template }, mostChars: LISTING_CHARS } as const;
    const { title = null } = evaluate(ctx, visit, "title", operation, { inlineBytes: LISTING_BYTES });
    return typeof title === "object" ? plainTitle(template) : asLine(title);
  } catch (error) {
    if (!isStepwellError(error)) throw error;
    return plainTitle(template);
  }
}
