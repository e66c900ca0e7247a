import fc from "fast-check";
import { expect, test } from "vitest";
import { readEntries, writeEntries } from "../../activities/knowledge/files/formats.ts";
import { rewritten } from "../../activities/logic/documents/editing.ts";
import { pageOf } from "../../activities/logic/documents/html.ts";
import { plainText } from "../../activities/logic/documents/markdown.ts";
import { statementSchema } from "../../workflows/contract/knowledge-entries.ts";
import { damagedText, damagedValue, NASTY, outcomeOf, runs, Tally, TIMEOUT_MS, wordsFrom } from "./inputs.ts";

const place = { scope: "process", process: "p", node: null, confidence: 0.9, visibility: "private" };
const entries = [
  { key: "days", value: 30, ...place },
  { key: "退款", value: { text: 'a, "b" | c' }, ...place },
];
const MARKDOWN = [
  ...[
    "\n",
    "\n\n",
    "# ",
    "## ",
    "- ",
    "1. ",
    "> ",
    "    ",
    "```",
    "---",
    "|",
    "|-|",
    "**",
    "_",
    ": ",
    "[a]",
    "[a]: ",
    "- [ ] ",
  ],
  ...["$$", "$", "[^a]", "[^a]: ", '[^"><script>]: ', "~", "注：", "<h3>", "</h3>", "<summary>", "?"],
  ...["(javascript:a)", "![a](", "<script>", "<!--", "<img src=a onerror=a>", "&#0;", "&#xd800;", "&a ", "*a", "word"],
];
const FILES = {
  csv: damagedText(
    [writeEntries(entries, "csv"), "Title\nquestion;answer\nWhy?;So"],
    [",", ";", '""', "key", "{", "\n"],
  ),
  jsonl: fc.oneof(
    damagedText([writeEntries(entries, "jsonl"), JSON.stringify(entries)], [..."[]{},:", "null"]),
    damagedValue(entries).map((entry) => JSON.stringify(entry)),
  ),
  md: damagedText(
    [writeEntries(entries, "md"), "---\nprocess: p\n---\n# T\n## A\nText\n## B\n```json\n1\n```", "- **a**: 1\n- b: c"],
    MARKDOWN,
  ),
};

test.for(Object.keys(FILES))(
  "knowledge in %s gives sound entries or a clear refusal",
  { timeout: TIMEOUT_MS },
  async (format) => {
    const tally = new Tally();
    const read = (file) => {
      for (const entry of readEntries(file, format).entries)
        expect(statementSchema.safeParse(entry).success).toBe(true);
    };
    const property = fc.asyncProperty(FILES[format], async (file) =>
      tally.add(await outcomeOf(() => read(file), "INVALID_INPUT")),
    );
    await fc.assert(property, runs(0.25));
    expect(tally.missing(["ok", "INVALID_INPUT"])).toEqual([]);
  },
);

test("any Markdown becomes a document, whose page runs nothing", { timeout: TIMEOUT_MS }, () => {
  const markdown = wordsFrom([...MARKDOWN, ...MARKDOWN, ...NASTY], 25);
  const property = fc.property(markdown, markdown, (first, second) => {
    let ids = 0;
    const newId = () => `b${++ids}`;
    const blocks = rewritten(rewritten([], first, newId), second, newId);
    expect(new Set(blocks.map(({ id }) => id)).size).toBe(blocks.length);
    for (const block of blocks) expect(plainText(block)).not.toContain("\0");
    expect(pageOf(blocks)).not.toMatch(/<script|<img src=a|(href|src)="javascript:/);
  });
  fc.assert(property, runs(0.25));
});
