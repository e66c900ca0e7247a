import { createHash } from "node:crypto";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { changesBetween } from "../../activities/logic/documents/difference.ts";
import { patched, rewritten } from "../../activities/logic/documents/editing.ts";
import { htmlOf } from "../../activities/logic/documents/html.ts";
import { contentHash, markdownOf, piecesOf, plainText, titleOf } from "../../activities/logic/documents/markdown.ts";
import { simulate } from "../../client/testing/index.ts";
import { DOCUMENT_TOOLS } from "../../infra/config/document-tools.ts";

function counter(from = 0) {
  let made = from;
  return () => `b${++made}`;
}
const blocksOf = (markdown) => rewritten([], markdown, counter());
const shown = (blocks) => blocks.map(({ id, markdown }) => `${id} ${markdown}`);

const KINDS = {
  frontMatter: "---\ntitle: Tea\n---",
  heading: "# On *tea* &amp; milk",
  paragraph: "One line  \nand [another][ref].",
  list: "- a\n\n  more\n- b",
  code: "```js\nlet a;\n\n\tlet b;\n```",
  blockquote: "> 茶\n> 水",
  table: "| a | b |\n|---|---|\n| 1 | 2 |",
  html: "<div>x</div>",
  hr: "***",
  def: "[ref]: https://example.com",
};
const WHOLE = `${Object.values(KINDS).join("\n\n")}\n`;

describe("Markdown", () => {
  test("comes back as it was written, and its hash is that of the file", () => {
    const blocks = blocksOf(WHOLE);
    expect(blocks.map(({ type }) => type)).toEqual(Object.keys(KINDS));
    expect(markdownOf(blocks)).toBe(WHOLE);
    expect(contentHash(blocks)).toBe(createHash("sha256").update(WHOLE).digest("hex"));
    expect(titleOf(blocks)).toBe("On tea & milk");
  });

  test("is the same with a byte order mark and Windows line endings", () => {
    expect(blocksOf(`\ufeff${WHOLE.replaceAll("\n", "\r\n")}\r\n\r\n`)).toEqual(blocksOf(WHOLE));
  });

  test("loses no character that is not white space", () => {
    const part = fc.constantFrom(
      ...Object.values(KINDS),
      "\n",
      "\n\n",
      "    x",
      "===",
      "- ",
      "```",
      "<!--",
      "1. a",
      "|",
      "$$",
      "$$ a $$",
      "[^1]: note",
    );
    const solid = (text) => text.replace(/\s/g, "");
    fc.assert(
      fc.property(fc.array(part, { maxLength: 12 }), (parts) => {
        expect(solid(markdownOf(piecesOf(parts.join("\n"))))).toBe(solid(parts.join("")));
      }),
      { seed: 1, numRuns: 1000 },
    );
  });

  test.each([">", "- "])("may nest %j 32 levels deep, and no deeper", (mark) => {
    expect(piecesOf(`${mark.repeat(32)}a`)).toHaveLength(1);
    for (const levels of [33, 20_000]) expect(() => piecesOf(`${mark.repeat(levels)}a`)).toThrow(/32 levels/);
  });

  test("gives the text that a reader sees", () => {
    expect(piecesOf("1**2**<b>3</b>&#52; `<x>` ![alt](a.png)\n\n- a\n- b").map(plainText)).toEqual([
      "1234 <x> alt",
      "a\nb",
    ]);
  });

  test("gives HTML in which nothing can run", () => {
    const text =
      "<script>a()</script>\n\nx <pre><img src=x onerror=a()// </pre> [b](java&#115;cript:a()) [c](https://example.com)";
    const html = htmlOf(piecesOf(text));
    expect(html.match(/<\w+/g)).toEqual(["<p", "<a"]);
    expect(html).toContain('<a href="https://example.com">c</a>');
  });
});

test("a rewrite keeps the ids of blocks that stay, move or are edited, and reuses none", () => {
  const before = blocksOf("# T\n\nThe first thought is long.\n\nGone soon\n\n今天天气很好。\n\nLast");
  const after = rewritten(
    before,
    "Last\n\n# T\n\nAll new\n\nThe first thought is short.\n\n今天天气不好。",
    counter(5),
  );
  expect(after.map(({ id }) => id)).toEqual(["b5", "b1", "b6", "b2", "b4"]);
  expect(changesBetween(before, after).map(({ block, change }) => `${block} ${change}`)).toEqual([
    ...["b5 moved", "b1 same", "b6 added", "b2 changed", "b3 removed", "b4 changed"],
  ]);
});

describe("a patch", () => {
  const before = blocksOf("a\n\nb\n\nc\n\nd");

  test("changes the named blocks and no other", () => {
    const edits = [
      { op: "insertBefore", block: "b1", markdown: "# T" },
      { op: "replace", block: "b2", markdown: "x\n\ny" },
      { op: "delete", block: "b3" },
      { op: "insertAfter", block: "b4", markdown: "z" },
    ];
    expect(shown(patched(before, edits, "all", counter(4)))).toEqual([
      "b5 # T",
      "b1 a",
      "b2 x",
      "b6 y",
      "b4 d",
      "b7 z",
    ]);
  });

  const replace = (block, markdown = "x") => ({ op: "replace", block, markdown });
  test.each([
    [[replace("b9")], /no block "b9"/],
    [[replace("b2"), { op: "delete", block: "b2" }], /named twice/],
    [[replace("b2"), replace("b3")], /"b3" is outside the selection/],
    [[{ op: "insertAfter", block: "b1", markdown: "x" }], /outside the selection/],
    [[replace("b2", " \n")], /needs markdown/],
    [[{ op: "delete", block: "b2", markdown: "x" }], /takes no markdown/],
    [[replace("b2", "```js\nopen")], /leaves a code fence or HTML open/],
    [[replace("b2", "$$\na = b")], /or a \$\$ formula/],
    [[replace("b2", "<!-- open")], /leaves a code fence or HTML open/],
  ])("is refused: %j", (edits, message) => {
    expect(() => patched(before, edits, ["b2"], counter(4))).toThrow(message);
  });

  test("by a model needs its selection bound, and the model cannot widen it", async () => {
    const base = { version: 1, hash: "0".repeat(64) };
    const call = { name: "patchDocument", arguments: { selection: "all", document: "other", edits: [replace("b1")] } };
    const run = (bind) =>
      simulate(
        {
          name: "p",
          onError: "fail",
          nodes: {
            a: { type: "agent", prompt: "Edit", tools: [{ name: "patchDocument", bind }], next: "z" },
            z: { type: "end" },
          },
        },
        {
          tools: DOCUMENT_TOOLS.map((tool) => ({ ...tool, run: () => null })),
          answers: { a: [{ $reply: { toolCalls: [call] } }, "Done"] },
        },
      );
    const bound = await run({ document: "d", base, selection: ["b2"] });
    expect(bound.trace.toolCalls).toMatchObject([{ args: { document: "d", selection: ["b2"] } }]);
    const free = await run({ document: "d", base });
    expect(free.task().kind).toBe("incident");
    expect(JSON.stringify(free.events)).toContain("only with a bind for: selection");
    expect(free.trace.modelCalls).toEqual([]);
  });
});
