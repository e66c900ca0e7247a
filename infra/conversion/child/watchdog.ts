import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { LAST_WORDS } from "../jobs.ts";
import type { ConversionLimits } from "../limits.ts";

const EVERY_MS = 10;

/** Its code is text, since a thread cannot load TypeScript where Stepwell runs from its source. */
const THREAD = `
const { parentPort, workerData: { memoryBytes, timeMs, everyMs, lastWords, peak } } = require("node:worker_threads");
function end(words) {
  try {
    require("node:fs").writeSync(2, words + " at " + peak[0] + " bytes");
  } finally {
    process.kill(process.pid, "SIGKILL");
  }
}
setTimeout(() => end(lastWords.time), timeMs);
(function check() {
  peak[0] = Math.max(peak[0], process.memoryUsage.rss());
  if (peak[0] > memoryBytes) end(lastWords.memory);
  setTimeout(check, everyMs);
})();
parentPort.postMessage("watching");
`;

/**
 * Ends this process when it passes a limit, even if its parent is gone. It watches from a thread, because a parser
 * keeps the main one busy, and it watches all memory, because V8's own limit leaves out buffers and WebAssembly.
 *
 * Gives a function that tells the most memory so far. The system's own count would include the parent's.
 */
export async function startWatchdog({ memoryBytes, timeMs }: ConversionLimits): Promise<() => number> {
  const peak = new Float64Array(new SharedArrayBuffer(Float64Array.BYTES_PER_ELEMENT));
  const workerData = { memoryBytes, timeMs, everyMs: EVERY_MS, lastWords: LAST_WORDS, peak };
  const thread = new Worker(THREAD, { eval: true, execArgv: [], workerData });
  await once(thread, "message");
  thread.unref();
  return () => Math.max(peak[0] ?? 0, process.memoryUsage.rss());
}
