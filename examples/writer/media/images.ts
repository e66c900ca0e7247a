/** Images from a catalogue. The licence and the credit are the catalogue's word, and never a model's. */
import { z } from "zod";
import { shortened } from "../corpus/prose.ts";
import { refusal } from "../refusal.ts";
import { digestOf, escaped, type Image, linkTo } from "./blocks.ts";
import { checkAllowed, download, downloadJson } from "./download.ts";
import { type MediaSettings, webAddress } from "./settings.ts";

type Catalogue = NonNullable<MediaSettings["images"]>;
type Found = { id: string; title: string; creator: string; licence: string; page: string };

const entrySchema = z.object({
  id: z.string(),
  title: z.string().nullish(),
  creator: z.string().nullish(),
  url: webAddress,
  foreign_landing_url: webAddress,
  license: z.string().toLowerCase(),
  license_version: z.string().nullish(),
  license_url: webAddress,
});
type Entry = z.infer<typeof entrySchema>;

const RESULTS = 10;
/** SVG is not among them, since it can hold a script. */
const SIGNATURES = { png: /^89504e470d0a1a0a/, jpg: /^ffd8ff/, gif: /^47494638/, webp: /^52494646.{8}57454250/ };

function catalogueIn({ images }: MediaSettings): Catalogue {
  if (images) return images;
  throw refusal("INVALID_CONFIG", "No image catalogue is set up. Name a settings file in WRITER_MEDIA.");
}

/** Throws if the image may not be used. */
function usable(entry: Entry, { licences, hosts }: Catalogue): Found {
  const { id, license, title, creator } = entry;
  if (!licences.includes(license))
    throw refusal("FORBIDDEN", `The licence "${shortened(license, 30)}" is not one of ${licences.join(", ")}.`);
  if (license.startsWith("by") && !creator?.trim())
    throw refusal("FORBIDDEN", "Its licence needs a credit, and the catalogue names no creator.");
  checkAllowed(entry.url, hosts);
  const name = `${license.startsWith("by") ? "CC " : ""}${license.toUpperCase()} ${entry.license_version ?? ""}`;
  return {
    id,
    title: shortened(title?.trim() || "Untitled"),
    creator: shortened(creator?.trim() || "an unknown creator", 200),
    licence: name.trim(),
    page: entry.foreign_landing_url,
  };
}

/** Only those that may be used. */
export async function findImages(settings: MediaSettings, query: string, signal?: AbortSignal): Promise<Found[]> {
  const catalogue = catalogueIn(settings);
  const url = new URL(
    `?${new URLSearchParams({ q: query, license: catalogue.licences.join(",") })}`,
    catalogue.catalogue,
  );
  const { results } = await downloadJson(url, z.object({ results: z.array(z.unknown()) }), signal);
  const found = results.flatMap((result) => {
    try {
      return usable(entrySchema.parse(result), catalogue);
    } catch {
      return [];
    }
  });
  return found.slice(0, RESULTS);
}

/** `page` is what the person saw when they confirmed, so it must be this image's. */
export async function licensedImage(
  settings: MediaSettings,
  { id, page, alt }: { id: string; page: string; alt: string },
  signal?: AbortSignal,
): Promise<{ image: Image; bytes: Buffer }> {
  const catalogue = catalogueIn(settings);
  if (!/^[\w-]{1,100}$/.test(id)) throw refusal("INVALID_INPUT", "That is not the id of an image.");
  const entry = await downloadJson(new URL(`${id}/`, catalogue.catalogue), entrySchema, signal);
  const found = usable(entry, catalogue);
  if (found.page !== page) throw refusal("INVALID_INPUT", `The page of the image ${id} is ${found.page}.`);
  const bytes = await download(entry.url, catalogue.hosts, catalogue.maxBytes, signal);
  const start = bytes.subarray(0, 12).toString("hex");
  const extension = Object.entries(SIGNATURES).find(([, signature]) => signature.test(start))?.[0];
  if (!extension) throw refusal("INVALID_INPUT", "The file is not a PNG, JPEG, GIF or WebP image.");
  const credit = `${linkTo(found.title, page)} by ${escaped(found.creator)}, ${linkTo(found.licence, entry.license_url)}`;
  return { image: { kind: "image", alt: escaped(alt), path: `media/${digestOf(bytes)}.${extension}`, credit }, bytes };
}
