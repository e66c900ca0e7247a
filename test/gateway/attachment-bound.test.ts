import { expect, test } from "vitest";
import { attachmentBound } from "../../activities/budgets/attachment-bound.ts";
import { countTokens } from "../../activities/logic/prompt/tokenizer.ts";
import { runJob } from "../../infra/conversion/run.ts";
import { pdfOf } from "../setup/pdf.ts";

/** The most that Anthropic documents for a picture. */
const PICTURE = 4784;
const PDF = "application/pdf";

function boundOf(bytes, mediaType, model?) {
  const attachments = [{ name: "file", mediaType, base64: bytes.toString("base64") }];
  return attachmentBound(runJob, [{ role: "user", content: "", attachments }], model);
}

function pngOf(width, height) {
  const header = Buffer.from("89504e470d0a1a0a0000000d4948445200000000000000000802000000", "hex");
  header.writeUInt32BE(width, 16);
  header.writeUInt32BE(height, 20);
  return header;
}

test("each page of a scan counts as a picture, though the file's bytes name no page", async () => {
  const scan = pdfOf(80);
  expect(scan.includes("/Page")).toBe(false);
  expect((await boundOf(scan, PDF)) / 80 / PICTURE).toBeCloseTo(1, 1);
  expect(await boundOf(scan, PDF, "openai/gpt-4o-mini")).toBeGreaterThanOrEqual(80 * 36_835);
});

test.each([2, 40])("the text of %i pages counts too, even where it runs off the page", async (pages) => {
  const lines = Array.from({ length: 1000 }, (_, n) => `Line ${n} of the invoice comes to ${n * 37}.50`);
  const text = pages * countTokens(lines.join("\n"));
  expect(await boundOf(pdfOf(pages, { lines }), PDF)).toBeGreaterThan(pages * PICTURE + 1.6 * text);
});

test("a large image counts by its pixels, and a small one as a picture", async () => {
  expect(await boundOf(pngOf(8000, 6000), "image/png")).toBeGreaterThanOrEqual((8000 / 32) * (6000 / 32));
  expect(await boundOf(pngOf(16, 16), "image/png")).toBeGreaterThanOrEqual(PICTURE);
});

test.each([
  [/"file".*encrypted/, pdfOf(3, { isEncrypted: true }), PDF],
  [/"file".*damaged/, pdfOf(3).subarray(0, 200), PDF],
  [/"file".*not a PDF/, Buffer.alloc(0), PDF],
  [/"file".*not an image/, Buffer.from("some words"), "image/png"],
])("a file that cannot be measured is refused with %s", (message, bytes, mediaType) =>
  expect(boundOf(bytes, mediaType)).rejects.toMatchObject({
    code: "INVALID_INPUT",
    message: expect.stringMatching(message),
  }),
);
