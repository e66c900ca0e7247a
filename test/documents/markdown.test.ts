import { describe, expect, test } from "vitest";
import { htmlOf } from "../../activities/logic/documents/html.ts";
import { markdownOf, piecesOf, plainText, titleOf } from "../../activities/logic/documents/markdown.ts";

const html = (markdown) => htmlOf(piecesOf(markdown)).trim();
const types = (markdown) => piecesOf(markdown).map(({ type }) => type);

describe("a formula", () => {
  test.each([
    "$$\na\n=\nb\n$$",
    "$$\nx = a\n- b\n+ c\n$$",
    "$$\n\\begin{aligned}\n  a_1 &= b_1 \\\\\n\n\n  # c\n> d\n\\end{aligned}\n$$",
    "$$ a * b * c $$",
    "$$a\n- b$$ (1)",
  ])("is one block, as it was written: %j", (formula) => {
    expect(piecesOf(formula)).toEqual([{ type: "code", markdown: formula }]);
    expect(piecesOf(formula).map(plainText)).toEqual([formula]);
    expect(piecesOf(`It is:\n${formula}\nfor all a.`).map(({ markdown }) => markdown)).toEqual([
      "It is:",
      formula,
      "for all a.",
    ]);
  });

  test("stays whole in a list, and its HTML is text", () => {
    expect(html("- So:\n  $$\n  a\n  =\n  <b>\n  $$")).toContain(
      '<pre><code class="language-math">$$\na\n=\n&lt;b&gt;\n$$\n</code></pre>',
    );
  });

  test.each([
    ["So $a*b*c$ and $$ \\{x\\}_1 * y_2 * z $$ hold", "So $a*b*c$ and $$ \\{x\\}_1 * y_2 * z $$ hold"],
    ["**面积$a*b$**和$c*d$", "<strong>面积$a*b$</strong>和$c*d$"],
    ["From $5 for **members** to $10, or US$7", "From $5 for <strong>members</strong> to $10, or US$7"],
    ["`$a_b$` and \\$*c*$", "<code>$a_b$</code> and $<em>c</em>$"],
  ])("inside a line keeps its signs, and money is no formula: %s", (markdown, shown) => {
    expect(html(markdown)).toBe(`<p>${shown}</p>`);
  });

  test("is not made of two price levels", () => {
    expect(types("$$ is fair\n\n# Dear\n\nThat is $$")).toEqual(["paragraph", "heading", "paragraph"]);
    expect(piecesOf("One\n$$ is fair")).toEqual([{ type: "paragraph", markdown: "One\n$$ is fair" }]);
  });
});

describe("front matter", () => {
  test.each([
    "---\n# Not the title\ntitle: Tea\ntags:\n- a\n---",
    "---\n\n# a\n# b\n\ntitle: Tea\n\n---",
    '---\n"the title": Tea\n...',
    "---\nLast changed: 2024-03-15\n---",
    '+++\n# Not the title\ntitle = "Tea"\n+++',
  ])("is one block, and no part of the page: %j", (front) => {
    const text = `${front}\n\n# Title\n`;
    const pieces = piecesOf(text);
    expect(pieces[0]).toEqual({ type: "frontMatter", markdown: front });
    expect([markdownOf(pieces), titleOf(pieces), html(text)]).toEqual([text, "Title", "<h1>Title</h1>"]);
  });

  test.each(["---\n# Slide\n\nSome words.\n\n---", "---\n\n# Slide\n\nNote: some words.\n\n---"])(
    "is not the text between two rules: %j",
    (text) => {
      expect(types(text)).toEqual(["hr", "heading", "paragraph", "hr"]);
    },
  );
});

test.each([
  ["3~5天或7~10天", "3~5天或7~10天"],
  ["about ~5 kg, 10~20 or ~/notes~", "about ~5 kg, 10~20 or ~/notes~"],
  ["~~旧价（含税）~~新价 ~~old~~", "<del>旧价（含税）</del>新价 <del>old</del>"],
  ["**注意：**逾期", "<strong>注意：</strong>逾期"],
  ["这是**“重点”**内容", "这是<strong>“重点”</strong>内容"],
  ["*「大事」*です", "<em>「大事」</em>です"],
  ["**용어(term)**를", "<strong>용어(term)</strong>를"],
  ["2 * 3 * 4 and file_name_here", "2 * 3 * 4 and file_name_here"],
])("tildes and emphasis are shown as meant: %s", (markdown, shown) => {
  expect(html(markdown)).toBe(`<p>${shown}</p>`);
});

describe("footnotes", () => {
  const notes = ["[^1]: Ibid.", "[^Long]: One *line*\nand another.\n\n    A second paragraph."];
  const text = `Tea[^1][^long] matches [^a-z].\n${notes.join("\n")}\n\nAfter.`;

  test("are blocks of their own, whose text the gates read", () => {
    const pieces = piecesOf(text);
    expect(pieces.map(({ markdown }) => markdown)).toEqual(["Tea[^1][^long] matches [^a-z].", ...notes, "After."]);
    expect(pieces.slice(1, 3).map(plainText)).toEqual(["Ibid.", "One line\nand another.\n\nA second paragraph."]);
  });

  test("are linked from their marks", () => {
    expect(html(text).split("\n")).toEqual([
      '<p>Tea<sup><a href="#note-1">[1]</a></sup><sup><a href="#note-long">[long]</a></sup> matches [^a-z].</p>',
      '<div id="note-1" role="doc-footnote"><p><sup>[1]</sup> Ibid.</p>',
      "</div>",
      '<div id="note-long" role="doc-footnote"><p><sup>[Long]</sup> One <em>line</em>',
      "and another.</p>",
      "<p>A second paragraph.</p>",
      "</div>",
      "<p>After.</p>",
    ]);
  });

  test("cannot put markup into a page", () => {
    const label = '[^"><script>]';
    const page = html(`a${label}\n\n${label}: <img src=x onerror=a()>`);
    expect(page.match(/<\w+/g)).toEqual(["<p", "<sup", "<a", "<div", "<sup"]);
    expect(page).toContain('id="note-&quot;&gt;&lt;script&gt;"');
  });
});
