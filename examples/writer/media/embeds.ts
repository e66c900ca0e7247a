/** Official embeds, by oEmbed. Of the provider's HTML only the player's address is kept. */
import { decodeHTMLAttribute } from "entities";
import { z } from "zod";
import { shortened } from "../corpus/prose.ts";
import { refusal } from "../refusal.ts";
import { addressOf, type Embed, escaped, linkTo } from "./blocks.ts";
import { checkAllowed, downloadJson } from "./download.ts";
import type { MediaSettings } from "./settings.ts";

const answerSchema = z.object({ html: z.string(), title: z.string().nullish(), author_name: z.string().nullish() });

export async function officialEmbed({ embeds }: MediaSettings, page: string, signal?: AbortSignal): Promise<Embed> {
  const origin = URL.canParse(page) ? new URL(page).origin : "";
  const provider = embeds.find(({ hosts }) => hosts.includes(origin));
  if (!provider) {
    const names = embeds.map(({ name }) => name).join(", ") || "none is set up in WRITER_MEDIA";
    throw refusal("FORBIDDEN", `That page is not of an allowed provider (${names}).`);
  }
  const url = new URL(provider.oembed);
  url.searchParams.set("url", checkAllowed(page, provider.hosts).href);
  url.searchParams.set("format", "json");
  const { html, title, author_name: author } = await downloadJson(url, answerSchema, signal);
  const source = /<iframe\b[^<>]*?\ssrc=(["'])([^"']+)\1/i.exec(html)?.[2];
  if (!source) throw refusal("INVALID_OUTPUT", `${provider.name} offers no player for that page.`);
  const player = checkAllowed(decodeHTMLAttribute(source).replace(/^\/\//, "https://"), provider.hosts);
  const by = author?.trim() ? ` by ${escaped(shortened(author, 200))}` : "";
  const credit = `${linkTo(shortened(title?.trim() || "Untitled"), page)}${by}, on ${escaped(provider.name)}`;
  return { kind: "embed", player: addressOf(player.href), credit };
}
