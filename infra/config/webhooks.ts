/** The settings of webhooks. */
import { z } from "zod";
import { idSchema } from "../../workflows/contract/commands.ts";
import { hasNoCredentials, httpUrl, secretKey } from "./forms.ts";

/** Those that a webhook gets unless it lists its own. */
const WEBHOOK_EVENTS = [
  "task.opened",
  "instance.completed",
  "instance.failed",
  "instance.cancelled",
  "instance.terminated",
] as const;

const webhook = z.strictObject({
  url: httpUrl.refine(hasNoCredentials, "must not hold a user or a password"),
  secret: secretKey.regex(/^(?!whsec_)|^whsec_[A-Za-z0-9+/]+=*$/, "must go on in base64 after whsec_"),
  events: z
    .array(z.enum([...WEBHOOK_EVENTS, "task.assigned", "task.reminded"]))
    .min(1)
    .default([...WEBHOOK_EVENTS]),
  tenant: idSchema.optional(),
});
export type WebhookSettings = z.infer<typeof webhook>;

export const webhooksSchema = z
  .array(webhook)
  .refine(
    (all) => new Set(all.map(({ url, tenant }) => `${url} ${tenant ?? ""}`)).size === all.length,
    "lists one url twice for the same tenant",
  );
