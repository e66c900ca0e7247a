import { expect, test } from "vitest";
import { CONVERSION_LIMITS, MIB } from "../../infra/conversion/limits.ts";
import { runJob, runNow, waitingJobs } from "../../infra/conversion/run.ts";
import { pdfOf } from "../setup/pdf.ts";
import { paragraph, wordOf } from "../support/documents.ts";
import { workbookOf } from "../support/workbook.ts";

const fileOf = (name, bytes) => ({ name, mediaType: "application/octet-stream", bytes, takesPdfs: false });
const answerTo = (name, bytes, limits = {}) =>
  runNow("convert", fileOf(name, bytes), { ...CONVERSION_LIMITS, ...limits });
const refusal = (message) => ({ refusal: { code: "TOO_LARGE", message: expect.stringMatching(message) } });

test("an archive that unpacks to too much is refused", async () => {
  const bomb = wordOf([paragraph(" ".repeat(3 * MIB))]);
  expect(await answerTo("a.docx", bomb, { unpackedBytes: 2 * MIB })).toMatchObject(
    refusal(/unpacks to more than 2 MiB/),
  );
});

test("one that understates its size is refused too", async () => {
  const bomb = wordOf([paragraph(" ".repeat(3 * MIB))]);
  // The unpacked size of a part lies 22 bytes before its name in the archive's directory.
  bomb.writeUInt32LE(100, bomb.lastIndexOf("word/document.xml") - 22);
  expect(await answerTo("a.docx", bomb, { unpackedBytes: 2 * MIB })).toMatchObject({
    refusal: { message: expect.stringMatching(/damaged/) },
  });
});

test("a child that takes too much memory is ended", async () => {
  const manyRuns = wordOf([paragraph("x").repeat(200_000)]);
  expect(await answerTo("a.docx", manyRuns, { memoryBytes: 200 * MIB })).toMatchObject(refusal(/200 MiB of memory/));
});

test("a child that takes too long is ended, even inside WebAssembly", async () => {
  const endless = pdfOf(5000, { lines: Array.from({ length: 5000 }, () => "x") });
  const limits = { timeMs: 1500, textChars: Number.POSITIVE_INFINITY };
  expect(await answerTo("a.pdf", endless, limits)).toMatchObject(refusal(/more than 1.5 s/));
});

test("a small workbook that repeats a long text is refused for its text", async () => {
  const rows = Array.from({ length: 1000 }, () => ["x".repeat(30_000)]);
  expect(await answerTo("a.xlsx", workbookOf([{ name: "A", rows }]))).toMatchObject(refusal(/characters of text/));
});

test("two files are read at a time, and a refusal passes its turn on", async () => {
  const jobs = [Buffer.from("no"), Buffer.from("nor this"), wordOf([paragraph("Yes")])].map((bytes) =>
    runJob("convert", fileOf("a.docx", bytes)).then(
      ({ text }) => text,
      ({ code }) => code,
    ),
  );
  expect(waitingJobs()).toBe(1);
  expect(await Promise.all(jobs)).toEqual(["INVALID_INPUT", "INVALID_INPUT", "Yes"]);
});
