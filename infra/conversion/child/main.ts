/** The program that reads one file and ends. Only this process loads the parsers, and only the one that it needs. */
import { createWriteStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { deserialize } from "node:v8";
import { refusalOf } from "../formats/refusal.ts";
import { ANSWER_FD, type Answer, type JobName, type Limited, type Result } from "../jobs.ts";
import { startWatchdog } from "./watchdog.ts";

const JOBS: { [Name in JobName]: (given: Limited<Name>) => Promise<Result<Name>> } = {
  convert: async (given) => (await import("../formats/any-file.ts")).convert(given, given),
  markdown: async (given) => (await import("../formats/any-file.ts")).markdown(given, given.limits),
  check: async (given) => (await import("../formats/any-file.ts")).check(given, given.limits),
  measurePdf: async ({ bytes }) => (await import("../formats/pdf.ts")).measurePdf(bytes),
  cells: async ({ bytes, limits }) => (await import("../formats/workbook.ts")).cellsOf(bytes, limits),
};

async function answer<Name extends JobName>(job: Name, given: Limited<Name>): Promise<Answer<Name>> {
  const peakBytes = await startWatchdog(given.limits);
  try {
    return { result: await JOBS[job](given), peakBytes: peakBytes() };
  } catch (error) {
    return { refusal: refusalOf(error), peakBytes: peakBytes() };
  }
}

const { job, given }: { job: JobName; given: Limited<JobName> } = deserialize(await buffer(process.stdin));
createWriteStream("", { fd: ANSWER_FD }).end(JSON.stringify(await answer(job, given)));
