/** An edition is an export format, so it needs a release, and the same version always gives the same text. */
import { escapeUTF8 } from "entities";
import { stringify } from "yaml";
import { type Block, type Draft, type Format, htmlOf, markdownOf, plainText } from "../../../client/index.ts";
import { sentencesIn, shortened } from "../corpus/prose.ts";
import { escaped, type Medium, markdownFor, mediumOf, tokensByBlock } from "../media/blocks.ts";
import type { MediaSettings } from "../media/settings.ts";
import { titleAndBody } from "./title.ts";

export const PLATFORMS = ["blog", "wechat", "zhihu", "xiaohongshu"] as const;
export type Platform = (typeof PLATFORMS)[number];

/** The media that each edition shows. The others become credited links. */
export const SHOWS: Record<Platform, Medium["kind"][]> = {
  blog: ["image", "diagram", "embed"],
  wechat: ["image"],
  zhihu: ["image"],
  xiaohongshu: [],
};

const NOTE_CHARS = { title: 20, body: 1000 };
/** WeChat's editor keeps only inline styles. */
const STYLES: Record<string, string> = {
  p: "margin:1em 0;line-height:1.75",
  h2: "margin:1.6em 0 .6em;font-size:1.2em",
  h3: "margin:1.4em 0 .5em;font-size:1.05em",
  blockquote: "margin:1em 0;padding-left:1em;border-left:3px solid #ccc;color:#555",
  pre: "padding:1em;overflow-x:auto;background:#f6f6f6",
  img: "display:block;max-width:100%",
};

function shown(medium: Medium): string {
  if (medium.kind === "diagram")
    return `![Diagram](${medium.path})\n\n[Mermaid source](${medium.path.replace(/svg$/, "mmd")})`;
  if (medium.kind === "image") return markdownFor(medium).replace("\n", "\n\n");
  const sandbox = "allow-scripts allow-same-origin allow-presentation";
  return `<iframe src="${escapeUTF8(medium.player)}" sandbox="${sandbox}" loading="lazy" allowfullscreen></iframe>\n\n${medium.credit}`;
}

function linked(medium: Medium, blog: string): string {
  return medium.kind === "diagram" ? `[Diagram](${blog}${medium.path}) by the author` : medium.credit;
}

/** For a platform on which a link cannot be followed. */
function withAddresses(blocks: Block[]): Block[] {
  const tokens = tokensByBlock(blocks);
  return blocks.map((block) => {
    let [done, rest] = ["", block.markdown];
    for (const token of tokens.get(block.id) ?? []) {
      const at = token.type === "link" && token.raw.startsWith("[") ? rest.indexOf(token.raw) : -1;
      if (token.type !== "link" || at < 0) continue;
      const text = plainText({ type: "paragraph", markdown: token.text });
      done += `${rest.slice(0, at)}${escaped(text)} (${escaped(token.href).replace("://", "\\://").replace("www.", "www\\.")})`;
      rest = rest.slice(at + token.raw.length);
    }
    return { ...block, markdown: done + rest };
  });
}

/** A note is short. Its text is cut after a sentence, and its links are kept whole. */
function noteOf(title: string, texts: string[], links: string[]): string {
  const whole = [...texts, ...links].join("\n\n");
  let body = whole;
  if (whole.length > NOTE_CHARS.body) {
    const ending = ["…", ...links].join("\n\n");
    const text = texts.join("\n\n");
    let end = 0;
    for (const sentence of text.split("\n").flatMap(sentencesIn)) {
      const next = text.indexOf(sentence, end) + sentence.length;
      if (next + ending.length + 2 > NOTE_CHARS.body) break;
      end = next;
    }
    body = `${text.slice(0, end)}\n\n${ending}`.trim();
  }
  return `${shortened(title, NOTE_CHARS.title)}\n\n${body}\n`;
}

export function editionFormats({ blog = "" }: MediaSettings): Record<Platform, Format> {
  const edition = (platform: Platform, draft: Draft): { title: string; blocks: (Block & { isMedium: boolean })[] } => {
    const { title, body } = titleAndBody(draft);
    const blocks = body.map((block) => {
      const medium = mediumOf(block);
      if (!medium) return { ...block, isMedium: false };
      const markdown = SHOWS[platform].includes(medium.kind) ? shown(medium) : linked(medium, blog);
      return { id: block.id, type: "paragraph" as const, markdown, isMedium: true };
    });
    return { title, blocks };
  };
  return {
    blog: {
      mediaType: "text/markdown",
      extension: "blog.md",
      render(draft) {
        const { title, blocks } = edition("blog", draft);
        return `---\n${stringify({ title })}---\n\n${markdownOf(blocks)}`;
      },
    },
    wechat: {
      mediaType: "text/html",
      extension: "wechat.html",
      render(draft) {
        const { title, blocks } = edition("wechat", draft);
        const html = htmlOf(withAddresses(blocks)).replace(/<(\w+)/g, (tag, name: string) =>
          STYLES[name] ? `${tag} style="${STYLES[name]}"` : tag,
        );
        return `<!doctype html>\n<meta charset="utf-8">\n<title>${escapeUTF8(title)}</title>\n<section>\n${html}</section>\n`;
      },
    },
    zhihu: {
      mediaType: "text/markdown",
      extension: "zhihu.md",
      render(draft) {
        const { title, blocks } = edition("zhihu", draft);
        return `# ${escaped(title)}\n\n${markdownOf(blocks)}`;
      },
    },
    xiaohongshu: {
      mediaType: "text/plain",
      extension: "xiaohongshu.txt",
      render(draft) {
        const { title, blocks } = edition("xiaohongshu", draft);
        const texts = withAddresses(blocks).map(plainText);
        const those = (isMedium: boolean): string[] =>
          texts.filter((text, at) => text && blocks[at]?.isMedium === isMedium);
        return noteOf(title, those(false), those(true));
      },
    },
  };
}
