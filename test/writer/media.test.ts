import { readFileSync, writeFileSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, describe, expect, onTestFinished, test } from "vitest";
import { saveEditions } from "../../examples/writer/cli/files.ts";
import { editionFormats } from "../../examples/writer/editions/platforms.ts";
import { diagramOf, markdownFor, mediumOf } from "../../examples/writer/media/blocks.ts";
import { svgOf } from "../../examples/writer/media/diagrams.ts";
import { officialEmbed } from "../../examples/writer/media/embeds.ts";
import { findImages, licensedImage } from "../../examples/writer/media/images.ts";
import { mediaSchema } from "../../examples/writer/media/settings.ts";
import { PNG, startProviders } from "./providers.ts";
import { blocksOf } from "./shelf.ts";

const { origin, other, strayed, settings: given } = await startProviders();
const settings = mediaSchema.parse({ ...given, blog: "https://blog.example/posts" });
const imageOf = (id, page = `${origin}/photos/${id}`) => licensedImage(settings, { id, page, alt: "A ] loaf" });

afterEach(() => expect(strayed).toEqual([]));

describe("images", () => {
  test("a search gives only those with an allowed licence, a creator and an allowed host", async () => {
    expect((await findImages(settings, "loaf")).map(({ id }) => id)).toEqual([
      "loaf",
      "moved",
      "escapes",
      "circles",
      "huge",
      "svg",
    ]);
  });

  test("come with their credit as text, also through a redirect to an allowed host", async () => {
    const { image, bytes } = await imageOf("moved");
    expect(bytes).toEqual(PNG);
    const [block, another] = blocksOf(markdownFor(image));
    expect([block.text, another]).toEqual(["A ] loaf\nA [loaf] <b> by Sample Maker, CC BY 4.0", undefined]);
    expect(mediumOf(block)).toEqual(image);
  });

  test.each([
    ["nc", "FORBIDDEN", 'licence "by-nc"'],
    ["unlicensed", "INVALID_OUTPUT", "lacks"],
    ["nameless", "FORBIDDEN", "no creator"],
    ["elsewhere", "FORBIDDEN", "not an allowed host"],
    ["escapes", "FORBIDDEN", "not an allowed host"],
    ["circles", "NOT_FOUND", "redirects"],
    ["huge", "TOO_LARGE", "1000 bytes"],
    ["svg", "INVALID_INPUT", "not a PNG"],
    ["absent", "NOT_FOUND", "404"],
    ["../oembed", "INVALID_INPUT", "not the id"],
  ])("%s is refused", async (id, code, cause) => {
    await expect(imageOf(id)).rejects.toMatchObject({
      code,
      message: expect.stringContaining(cause),
      nonRetryable: true,
    });
  });

  test("another image than the confirmed page's is refused, and without settings every one", async () => {
    await expect(imageOf("loaf", `${origin}/photos/moved`)).rejects.toThrow("The page of the image");
    await expect(findImages(mediaSchema.parse({}), "loaf")).rejects.toThrow("WRITER_MEDIA");
    await expect(officialEmbed(mediaSchema.parse({}), `${origin}/v/1`)).rejects.toThrow("WRITER_MEDIA");
  });
});

test.each([
  ["a page of another host", `${other}/v/1`, "allowed provider"],
  ["a player of another host", `${origin}/v/foreign`, "allowed host"],
  ["a redirect to another host", `${origin}/v/escapes`, "allowed host"],
  ["a script in the place of a player", `${origin}/v/script`, "no player"],
])("an embed is refused for %s", async (_what, page, cause) => {
  await expect(officialEmbed(settings, page)).rejects.toThrow(cause);
});

test("a diagram's labels stay text, it loads nothing, and a broken one is refused", { timeout: 30_000 }, async () => {
  const svg = await svgOf('graph LR\n A["<script> 茶"] --> B');
  expect(svg).toContain("&lt;script&gt; 茶</text>");
  expect(svg).not.toMatch(/@import|https:/);
  for (const source of ["nonsense", "graph TD\n", "graph LR\nA\nstyle A fill:url(x)", "graph LR\nA\n```"])
    await expect(svgOf(source)).rejects.toThrow("cannot be drawn");
});

describe("editions", async () => {
  const diagram = diagramOf("graph LR\nA --> B");
  const { image } = await imageOf("loaf");
  const media = [diagram, image, await officialEmbed(settings, `${origin}/v/1`)].map(markdownFor).join("\n\n");
  const render = (platform, text = "See [the *book*](https://books.example/a_b).") =>
    editionFormats(settings)[platform].render({
      id: "d",
      blocks: blocksOf(`# Bread: a long title & <more\n\n${text}\n\n${media}`),
    });
  const DIAGRAM = `https://blog.example/posts/${diagram.path}`;

  test("the blog shows every medium, and of an embed only its player", () => {
    const text = render("blog");
    expect(text).toMatch(/^---\ntitle: "Bread: a long title & <more"\n---\n/);
    for (const part of [
      `![Diagram](${diagram.path})`,
      ".mmd)",
      `](${image.path})`,
      `<iframe src="${origin}/player/1?a=1&amp;b=2" sandbox`,
    ])
      expect(text).toContain(part);
    expect(text).not.toMatch(/onload|<script/);
  });

  test.each(["blog", "wechat", "zhihu", "xiaohongshu"])(
    "%s keeps every credit, and is the same each time",
    (platform) => {
      const text = render(platform);
      for (const part of ["Sample Maker", "CC BY 4.0", `${origin}/photos/loaf`, "Sample Speaker", `${origin}/v/1`])
        expect(text).toContain(part);
      expect([text.includes("<iframe"), text.includes(DIAGRAM)]).toEqual([platform === "blog", platform !== "blog"]);
      expect(text.includes(image.path)).toBe(platform !== "xiaohongshu");
      expect(render(platform)).toBe(text);
    },
  );

  test("WeChat gets inline styles, and addresses in the place of links", () => {
    const text = render("wechat");
    expect(text).toContain('line-height:1.75">See the book (https://books.example/a_b).</p>');
    expect(text).not.toMatch(/<a |<more/);
  });

  test("a Xiaohongshu note is cut after a sentence, and never in its credits", () => {
    const [title, ...rest] = render("xiaohongshu", "好茶不怕等。".repeat(300)).trim().split("\n\n");
    expect(title).toBe("Bread: a long title…");
    expect(rest.join("\n\n").length).toSatisfy((length) => length > 990 && length <= 1000);
    expect(rest).toMatchObject([
      expect.stringMatching(/等。$/),
      "…",
      `Diagram (${DIAGRAM}) by the author`,
      expect.any(String),
      expect.stringMatching(/on Tube$/),
    ]);
  });

  test("saving again is harmless, and never overwrites a changed file", async () => {
    const folder = await mkdtemp(join(tmpdir(), "editions-"));
    onTestFinished(() => rm(folder, { recursive: true }));
    const save = () => saveEditions(folder, [{ name: "media/a.mmd", bytes: Buffer.from("a") }]);
    const [path] = save();
    expect(save()).toEqual([path]);
    writeFileSync(path, "mine");
    expect(save).toThrow("other content");
    expect(readFileSync(path, "utf8")).toBe("mine");
  });
});
