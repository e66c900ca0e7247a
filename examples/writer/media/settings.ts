/** Where media may come from. Without settings that is nowhere. */
import { parse } from "yaml";
import { z } from "zod";
import { refusal } from "../refusal.ts";
import { valueIn } from "../text-file.ts";

/** An image is stored in a document, as base64. */
export const MOST_IMAGE_BYTES = 4 * 1024 * 1024;

export const webAddress = z.url({ protocol: /^https?$/ }).max(2000);
const origins = z.array(webAddress.transform((url) => new URL(url).origin));

export const mediaSchema = z.strictObject({
  images: z
    .strictObject({
      /** An API like Openverse's: `?q=` searches, and `ID/` describes one image. */
      catalogue: webAddress.transform((url) => url.replace(/\/*$/, "/")),
      hosts: origins,
      licences: z.array(z.string().toLowerCase()).default(["cc0", "pdm", "by", "by-sa"]),
      maxBytes: z.int().min(1).max(MOST_IMAGE_BYTES).default(MOST_IMAGE_BYTES),
    })
    .optional(),
  embeds: z.array(z.strictObject({ name: z.string().min(1), oembed: webAddress, hosts: origins })).default([]),
  /** Where the blog serves its `media/` folder from, for the editions that can only link to a diagram. */
  blog: webAddress.transform((url) => url.replace(/\/*$/, "/")).optional(),
});
export type MediaSettings = z.infer<typeof mediaSchema>;

export function mediaSettingsIn(file: string | undefined): MediaSettings {
  const { data, error } = mediaSchema.safeParse((file && valueIn(file, parse)) || {});
  if (data) return data;
  throw refusal("INVALID_CONFIG", `${file} is not valid:\n${z.prettifyError(error)}`);
}
