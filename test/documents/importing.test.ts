import { expect, test } from "vitest";
import { markdownIn } from "../../activities/documents/importing.ts";
import { piecesOf, plainText } from "../../activities/logic/documents/markdown.ts";
import { markdown } from "../../infra/conversion/formats/any-file.ts";
import { CONVERSION_LIMITS } from "../../infra/conversion/limits.ts";

const inThisProcess = (_job, file) => markdown(file, CONVERSION_LIMITS);
const imported = (name, mediaType, text) =>
  markdownIn(inThisProcess, { name, mediaType, bytes: Buffer.from(text) }, 1000);
const read = (text) => piecesOf(text).map((piece) => [piece.type, plainText(piece)]);

test("a page keeps its headings and tables, and its signs do not become markup", async () => {
  const page = `<h1>Rules</h1><p>2*3*4 &lt;b&gt; _a_ $5 or 6$ &amp;lt; https://example.com/a_b</p><p># 1</p>
    <table><tr><th>a|b</th><th>c</th></tr><tr><td>1</td><td>*</td></tr></table>`;
  expect(read(await imported("rules.html", "text/html", page))).toEqual([
    ["heading", "Rules"],
    ["paragraph", "2*3*4 <b> _a_ $5 or 6$ &lt; https://example.com/a_b"],
    ["paragraph", "# 1"],
    ["table", "a|b\tc\n1\t*"],
  ]);
});

test("a text without a heading is titled by its file's name, and a file that cannot be read is named", async () => {
  expect(read(await imported("my_notes_.txt", "text/plain", "\ufeffOne.\r\n"))).toEqual([
    ["heading", "my_notes_"],
    ["paragraph", "One."],
  ]);
  await expect(imported("a.md", "text/markdown", " ")).rejects.toThrow('"a.md" cannot be imported: it has no text.');
  await expect(imported("a.md", "text/markdown", "a".repeat(1001))).rejects.toMatchObject({ code: "TOO_LARGE" });
  await expect(imported("a.pdf", "application/pdf", "%PDF")).rejects.toThrow("it must be Markdown");
});
