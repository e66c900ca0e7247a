import { spawnSync } from "node:child_process";
import { beforeAll, expect, test } from "vitest";
import { EXCESSES } from "./excesses.ts";

const HEAP_MB = 256;
/** Many times what all of them take. One that runs away takes hours. */
const KILL_MS = 240_000;
const NAMES = Object.keys(EXCESSES);
const said = new Map();

beforeAll(() => {
  const program = [`--max-old-space-size=${HEAP_MB}`, "--import", "tsx", "test/hostile/under-cap.ts", ...NAMES];
  const { stdout, stderr, signal } = spawnSync(process.execPath, program, {
    encoding: "utf8",
    timeout: KILL_MS,
    killSignal: "SIGKILL",
  });
  for (const line of stdout.split("\n").filter(Boolean)) said.set(...JSON.parse(line));
  said.set(NAMES[said.size], `The process ended with ${signal}: ${stderr.slice(0, 2000)}`);
}, 2 * KILL_MS);

test.each(NAMES)(`in ${HEAP_MB} MB, %s`, (name) => {
  expect(said.get(name) ?? "It was not reached.").toMatch(EXCESSES[name][0]);
});
