/** Converting files, from the start of the child process to its end. */
import { loadavg } from "node:os";
import type { Answer } from "../infra/conversion/jobs.ts";
import { CONVERSION_LIMITS, MIB } from "../infra/conversion/limits.ts";
import { runNow } from "../infra/conversion/run.ts";
import { pdfOf } from "../test/setup/pdf.ts";
import { paragraph, wordOf } from "../test/support/documents.ts";
import { type TestCell, workbookOf } from "../test/support/workbook.ts";
import { ANY, compared, median, type Row, RUNS, timed } from "./measure.ts";

const GOAL = { ms: 5000, megabytes: 500 };
const LINES = Array.from(
  { length: 50 },
  (_, n) => `Item ${n} was delivered in good order, and comes to ${n * 37}.50 with tax.`,
);

function sheetOf(rows: number): Buffer {
  const row = (n: number): TestCell[] => [
    100_000 + n,
    `Customer ${n}`,
    { value: 45_000 + (n % 1000), format: "dd.mm.yyyy" },
    ["North", "South", "East"][n % 3] ?? "",
    n % 40,
    { value: (n * 137) / 100, format: '#,##0.00 "€"' },
    { value: (n % 20) / 100, format: "0%" },
    n % 2 === 0,
  ];
  return workbookOf([{ name: "Orders", rows: Array.from({ length: rows }, (_, n) => row(n)) }]);
}

/** An archive whose directory says that its text has 100 bytes. */
function understated(archive: Buffer): Buffer {
  const copy = Buffer.from(archive);
  copy.writeUInt32LE(100, copy.lastIndexOf("word/document.xml") - 22);
  return copy;
}

/** The median time, and the most memory of any run. `isRight` keeps a failure from passing for a quick conversion. */
async function measure(
  name: string,
  bytes: Buffer,
  isRight: (answer: Answer<"convert">) => boolean,
): Promise<{ ms: number; megabytes: number }> {
  const [times, peaks]: [number[], number[]] = [[], []];
  const convert = async (): Promise<void> => {
    const answer = await runNow("convert", { name, mediaType: "application/octet-stream", bytes, takesPdfs: false });
    if (!isRight(answer)) throw new Error(`${name} gave ${JSON.stringify(answer).slice(0, 300)}`);
    peaks.push((answer.peakBytes ?? Number.NaN) / 1e6);
  };
  for (let run = 0; run < RUNS; run++) times.push(await timed(convert));
  return { ms: median(times), megabytes: Math.max(...peaks) };
}

const has = (words: string) => (answer: Answer<"convert">) => "result" in answer && answer.result.text.includes(words);
const refuses = (words: string) => (answer: Answer<"convert">) =>
  "refusal" in answer && answer.refusal.message.includes(words);

async function scaled(unit: string, size: number, run: (size: number) => ReturnType<typeof measure>): Promise<Row[]> {
  const [least, usual, large] = [await run(1), await run(size), await run(10 * size)];
  const [what, tenfold] = [size, 10 * size].map((count) => `${count.toLocaleString("en")} ${unit}`);
  return [
    compared(`${what}: time`, "ms", usual.ms, ["the goal", GOAL.ms], [0, 1]),
    compared(`${what}: memory`, "MB", usual.megabytes, ["the goal", GOAL.megabytes], [0, 1]),
    compared(`${tenfold}: time`, "ms", large.ms, [`for ${what}`, usual.ms], [0, 12]),
    compared(
      `${tenfold}: time less the ${least.ms.toFixed(0)} ms for one`,
      "ms",
      large.ms - least.ms,
      [`for ${what}`, usual.ms - least.ms],
      ANY,
    ),
    compared(`${tenfold}: memory`, "MB", large.megabytes, [`for ${what}`, usual.megabytes], ANY),
  ];
}

async function refused(what: string, bytes: Buffer, words: string): Promise<Row[]> {
  const { ms, megabytes } = await measure("bomb.docx", bytes, refuses(words));
  return [
    compared(`refusing ${what}: time`, "ms", ms, ["the goal", GOAL.ms], [0, 1]),
    // Memory is sampled, so a child passes the limit by what it takes between two samples.
    compared(`refusing ${what}: memory`, "MB", megabytes, ["the limit", CONVERSION_LIMITS.memoryBytes / 1e6], [0, 1.1]),
  ];
}

export async function attachments(): Promise<Row[]> {
  const bomb = wordOf([paragraph(" ".repeat(480 * MIB))]);
  const rows = [
    ...(await scaled("pages of PDF", 100, (pages) =>
      measure("a.pdf", pdfOf(pages, { lines: LINES }), has(`[Page ${pages}]`)),
    )),
    ...(await scaled("rows of Excel", 10_000, (count) =>
      measure("a.xlsx", sheetOf(count), has(`Customer ${count - 1} `)),
    )),
    ...(await refused("a zip bomb", bomb, "unpacks to more")),
    ...(await refused("one that understates its size", understated(bomb), "of memory")),
  ];
  return [
    ...rows,
    compared("load of the machine in the last minute", "tasks", loadavg()[0] ?? 0, ["this alone", 1], ANY),
  ];
}
