import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { LAST_WORDS } from "./jobs.ts";
import type { ConversionLimits } from "./limits.ts";

const EVERY_MS = 10;

/** Its code is text, since a thread cannot load TypeScript where Stepwell runs from its source. */
const THREAD = `
const { parentPort, workerData: { memoryBytes, timeMs, everyMs, lastWords } } = require("node:worker_threads");
function end(words) {
  try {
    require("node:fs").writeSync(2, words);
  } finally {
    process.kill(process.pid, "SIGKILL");
  }
}
setTimeout(() => end(lastWords.time), timeMs);
(function check() {
  if (process.memoryUsage.rss() > memoryBytes) end(lastWords.memory);
  setTimeout(check, everyMs);
})();
parentPort.postMessage("watching");
`;

/**
 * Ends this process when it passes a limit, even if its parent is gone. It watches from a thread, because a parser
 * keeps the main one busy, and it watches all memory, because V8's own limit leaves out buffers and WebAssembly.
 */
export async function startWatchdog({ memoryBytes, timeMs }: ConversionLimits): Promise<void> {
  const workerData = { memoryBytes, timeMs, everyMs: EVERY_MS, lastWords: LAST_WORDS };
  const thread = new Worker(THREAD, { eval: true, execArgv: [], workerData });
  await once(thread, "message");
  thread.unref();
}
