/** What the sender of a webhook and the trigger that takes it have to agree on. */
import { z } from "zod";

const header = z.string().regex(/^[\w-]{1,100}$/, "must be the name of a header");

/** An HMAC of the body in one header. With `timestampHeader`, it is of that header's value, a dot and the body. */
const hmacHeaderSchema = z.strictObject({
  header,
  prefix: z.string().optional(),
  encoding: z.enum(["hex", "base64"]).optional(),
  algorithm: z.enum(["sha256", "sha512"]).optional(),
  timestampHeader: header.optional(),
});
export type HmacHeader = z.infer<typeof hmacHeaderSchema>;

export const signatureSchemeSchema = z.union(
  [z.enum(["standard", "github", "stripe"]), hmacHeaderSchema],
  'must be "standard", "github", "stripe" or { header }',
);
export type SignatureScheme = z.infer<typeof signatureSchemeSchema>;

/** The part of a multipart delivery that holds JSON. */
export const PAYLOAD_PART = "payload";

export const receiptSchema = z.object({
  outcome: z.enum(["started", "sent", "repeated", "ignored"]),
  /** The instance. There is none if the delivery was ignored, or the instance has been erased. */
  id: z.string().optional(),
});
export type Receipt = z.infer<typeof receiptSchema>;
