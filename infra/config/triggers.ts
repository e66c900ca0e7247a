/** Signed webhooks that start an instance or send one a message. */
import { z } from "zod";
import { idSchema } from "../../workflows/contract/commands.ts";
import { signatureSchemeSchema } from "../../workflows/contract/deliveries.ts";
import { DEFAULT_TENANT, startSchema } from "../../workflows/contract/instance.ts";
import { jsonSchema } from "../../workflows/contract/json.ts";

/** The sender often chooses it, so it may be shorter than our own keys. */
const secret = z.string().min(16, "must have at least 16 characters");
const template = z.string().min(1);
const { process } = startSchema.shape;

const trigger = z
  .strictObject({
    /** Any of several is accepted, so that one can be replaced. */
    secret: z.union([secret, z.array(secret).min(1)], "must be a secret or a list of secrets"),
    signature: signatureSchemeSchema.default("standard"),
    actor: idSchema,
    tenant: idSchema.default(DEFAULT_TENANT),
    /** The person for whom `actor` acts. */
    actsFor: template.optional(),
    /** A delivery for which this does not hold is acknowledged and ignored. */
    when: template.optional(),
    /** What tells a repeat from a new delivery. */
    deliveryId: template.optional(),
    start: z.strictObject({ process, input: jsonSchema.optional() }).optional(),
    message: z
      .strictObject({ process, key: template, name: template, data: jsonSchema.optional(), text: template.optional() })
      .optional(),
    bodyBytes: z
      .int()
      .min(1024)
      .default(10 * 1024 * 1024),
    /** Whether a file that cannot be read is refused. */
    checkFiles: z.boolean().default(true),
  })
  .refine(({ start, message }) => (start === undefined) !== (message === undefined), "needs either start or message")
  .refine(
    ({ secret, signature }) =>
      signature !== "standard" || [secret].flat().every((one) => /^(?!whsec_)|^whsec_[A-Za-z0-9+/]{16,}=*$/.test(one)),
    { path: ["secret"], error: 'must go on in base64 after whsec_, or needs the signature "stripe"' },
  );
export type TriggerSettings = z.infer<typeof trigger>;

export const triggersSchema = z.record(
  z.string().regex(/^[A-Za-z0-9][\w-]{0,63}$/, "must have at most 64 letters, digits, _ or -"),
  trigger,
);
