/**
 * Reads a file in a child process. A small file can take minutes or gigabytes to parse, and a process is the only
 * thing that can be stopped whatever it is doing, and that gives all its memory back.
 */
import { type SpawnOptions, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { extname } from "node:path";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { fileURLToPath, pathToFileURL } from "node:url";
import { serialize } from "node:v8";
import { errorOf } from "../../workflows/contract/errors.ts";
import { ANSWER_FD, type Answer, type Given, type JobName, LAST_WORDS, type Result } from "./jobs.ts";
import { CONVERSION_LIMITS, type ConversionLimits, MIB, tooLarge } from "./limits.ts";

const AT_ONCE = 2;
/** The child keeps to its time by itself. This is for one that never came as far as that. */
const GRACE_MS = 30_000;
/** The child gets no other variables, so a parser never has a secret within reach. */
const PASSED_ON = ["PATH", "LD_LIBRARY_PATH", "TMPDIR", "TEMP"];
/** V8 collects its garbage in earnest only as the heap nears its limit, so that lies below the limit on all memory. */
const HEAP_SHARE = 0.75;

interface Ended {
  answer: string;
  stderr: string;
  status: number | null;
  signal: string | null;
}

let running = 0;
const waiting: (() => void)[] = [];

/** A `RunJob`. It waits for its turn, so that a wide process does not start a child for each of its branches. */
export async function runJob<Name extends JobName>(job: Name, given: Given<Name>): Promise<Result<Name>> {
  if (running < AT_ONCE) running++;
  else await new Promise<void>((resolve) => waiting.push(resolve));
  try {
    return resultOf(await runNow(job, given));
  } finally {
    const next = waiting.shift();
    if (next) next();
    else running--;
  }
}

export function waitingJobs(): number {
  return waiting.length;
}

/** Does not wait for a turn, and gives a refusal as a value. */
export async function runNow<Name extends JobName>(
  job: Name,
  given: Given<Name>,
  limits = CONVERSION_LIMITS,
): Promise<Answer<Name>> {
  const child = spawn(process.execPath, argumentsOf(limits), optionsOf(limits));
  const read = (fd: number): Promise<string> | string => {
    const pipe = child.stdio?.[fd];
    return pipe instanceof Readable ? text(pipe) : "";
  };
  // A child that ends before it has read its input says why by how it ends.
  child.stdin?.on("error", () => undefined).end(serialize({ job, given: { ...given, limits } }));
  const [[status, signal], answer, stderr] = await Promise.all([once(child, "close"), read(ANSWER_FD), read(2)]);
  return answerOf({ answer, stderr, status, signal }, limits);
}

/** For loading a project, which is synchronous. It blocks this process until the child has ended. */
export function runSync<Name extends JobName>(job: Name, given: Given<Name>): Result<Name> {
  const limits = CONVERSION_LIMITS;
  const input = serialize({ job, given: { ...given, limits } });
  const options = { ...optionsOf(limits), input, maxBuffer: limits.memoryBytes };
  const { output, status, signal, error } = spawnSync(process.execPath, argumentsOf(limits), options);
  if (!output) throw error;
  const ended = { answer: String(output[ANSWER_FD]), stderr: String(output[2]), status, signal };
  return resultOf(answerOf<Name>(ended, limits));
}

function argumentsOf({ memoryBytes }: ConversionLimits): string[] {
  const extension = extname(fileURLToPath(import.meta.url));
  const entry = fileURLToPath(new URL(`child/main${extension}`, import.meta.url));
  const heap = `--max-old-space-size=${Math.ceil((HEAP_SHARE * memoryBytes) / MIB)}`;
  if (extension !== ".ts") return [heap, entry];
  // A checkout runs from its source.
  return [heap, "--import", pathToFileURL(createRequire(import.meta.url).resolve("tsx")).href, entry];
}

function optionsOf({ timeMs }: ConversionLimits): SpawnOptions {
  return {
    env: Object.fromEntries(PASSED_ON.map((name) => [name, process.env[name]])),
    stdio: ["pipe", "ignore", "pipe", "pipe"],
    timeout: timeMs + GRACE_MS,
    killSignal: "SIGKILL",
    windowsHide: true,
  };
}

function resultOf<Name extends JobName>(answer: Answer<Name>): Result<Name> {
  if ("refusal" in answer) throw errorOf(answer.refusal);
  return answer.result;
}

function answerOf<Name extends JobName>(ended: Ended, { timeMs, memoryBytes }: ConversionLimits): Answer<Name> {
  const { stderr, status, signal } = ended;
  if (status === 0) return JSON.parse(ended.answer);
  const peakBytes = Number(/ at (\d+) bytes$/.exec(stderr)?.[1]) || undefined;
  const refused = (cause: string): Answer<Name> => ({
    refusal: { code: "TOO_LARGE", message: tooLarge(cause).message },
    peakBytes,
  });
  if (stderr.includes(LAST_WORDS.time)) return refused(`it takes more than ${timeMs / 1000} s to read`);
  if (stderr.includes(LAST_WORDS.memory) || stderr.includes("heap out of memory"))
    return refused(`it takes more than ${memoryBytes / MIB} MiB of memory to read`);
  // Such as a machine that ran out of memory. Nothing says that the file is at fault.
  throw new Error(`The process that reads files ended with ${signal ?? `status ${status}`}. ${stderr.slice(-1000)}`);
}
