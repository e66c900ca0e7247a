/**
 * Reads a file in a child process. A small file can take minutes or gigabytes to parse, and a process is the only
 * thing that can be stopped whatever it is doing, and that gives all its memory back.
 */
import { type SpawnOptions, spawnSync } from "node:child_process";
import { createRequire } from "node:module";
import { extname } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { serialize } from "node:v8";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { ANSWER_FD, type Answer, type Given, type JobName, LAST_WORDS, type Result } from "./jobs.ts";
import { type ConversionLimits, MIB, tooLarge } from "./limits.ts";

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

/** Throws `INVALID_INPUT` or `TOO_LARGE`, with a message that goes on from the file's name: "it is encrypted…". */
export function runSync<Name extends JobName>(job: Name, given: Given<Name>): Result<Name> {
  const { limits } = given;
  const input = serialize({ job, given });
  const options = { ...optionsOf(limits), input, maxBuffer: limits.memoryBytes };
  const { output, status, signal, error } = spawnSync(process.execPath, argumentsOf(limits), options);
  if (!output) throw error;
  return resultOf({ answer: String(output[ANSWER_FD]), stderr: String(output[2]), status, signal }, limits);
}

function argumentsOf({ memoryBytes }: ConversionLimits): string[] {
  const extension = extname(fileURLToPath(import.meta.url));
  const entry = fileURLToPath(new URL(`child${extension}`, import.meta.url));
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

function resultOf<Name extends JobName>(ended: Ended, limits: ConversionLimits): Result<Name> {
  const { stderr, status, signal } = ended;
  if (status === 0) {
    const answer: Answer<Name> = JSON.parse(ended.answer);
    if ("refusal" in answer) throw new StepwellError(answer.refusal.code, answer.refusal.message);
    return answer.result;
  }
  if (stderr.includes(LAST_WORDS.time)) throw tooLarge(`it takes more than ${limits.timeMs / 1000} s to read`);
  if (stderr.includes(LAST_WORDS.memory) || stderr.includes("heap out of memory"))
    throw tooLarge(`it takes more than ${limits.memoryBytes / MIB} MiB of memory to read`);
  // Such as a machine that ran out of memory. Nothing says that the file is at fault.
  throw new Error(`The process that reads files ended with ${signal ?? `status ${status}`}. ${stderr.slice(-1000)}`);
}
