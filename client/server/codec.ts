/** The codec endpoint, through which the Temporal Web UI and CLI read and write encrypted payloads. */
import { z } from "zod";
import { metadataAsJson, metadataFromJson, PayloadCipher } from "../sdk/encryption.ts";
import { type Route, route } from "./route.ts";
import type { Services } from "./services.ts";

const BODY_BYTES = 16 * 1024 * 1024;

const payloadsSchema = z.object({
  payloads: z.array(z.object({ metadata: z.record(z.string(), z.string()).default({}), data: z.string().nullish() })),
});

export function codecRoutes({ configuration: { encryptionKeys } }: Services): Route[] {
  if (encryptionKeys.length === 0) return [];
  const cipher = new PayloadCipher(encryptionKeys);
  return (["encode", "decode"] as const).map((way) =>
    route({
      method: "post",
      path: `/codec/${way}`,
      summary: `${way === "encode" ? "Encrypt" : "Decrypt"} Temporal payloads`,
      // A payload does not say whose it is.
      access: "operator",
      body: payloadsSchema,
      bodyBytes: BODY_BYTES,
      returns: payloadsSchema,
      async handle({ body }) {
        const given = body.payloads.map(({ metadata, data }) => ({
          metadata: metadataFromJson(metadata),
          data: Buffer.from(data ?? "", "base64"),
        }));
        const payloads = (await cipher[way](given)).map((payload) => ({
          metadata: metadataAsJson(payload),
          data: Buffer.from(payload.data ?? []).toString("base64"),
        }));
        return { payloads };
      },
    }),
  );
}
