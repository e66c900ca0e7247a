/** The program that reads one file and ends. Only this process loads the parsers, and only the one that it needs. */
import { createWriteStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { deserialize } from "node:v8";
import { refusalOf } from "./formats/refusal.ts";
import { ANSWER_FD, type Answer, type Given, type JobName, type Result } from "./jobs.ts";
import { startWatchdog } from "./watchdog.ts";

const JOBS: { [Name in JobName]: (given: Given<Name>) => Promise<Result<Name>> } = {
  cells: async ({ bytes, limits }) => (await import("./formats/workbook.ts")).cellsOf(bytes, limits),
};

async function answer<Name extends JobName>(job: Name, given: Given<Name>): Promise<Answer<Name>> {
  await startWatchdog(given.limits);
  try {
    return { result: await JOBS[job](given) };
  } catch (error) {
    return { refusal: refusalOf(error) };
  }
}

const { job, given }: { job: JobName; given: Given<JobName> } = deserialize(await buffer(process.stdin));
createWriteStream("", { fd: ANSWER_FD }).end(JSON.stringify(await answer(job, given)));
