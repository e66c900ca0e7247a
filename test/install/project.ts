/** A user's folder outside the checkout, and the programs that they run in it. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll } from "vitest";

export const ROOT = resolve(import.meta.dirname, "../..");
const scratch = mkdtempSync(join(tmpdir(), "stepwell-install-"));

const OWN_SET_UP = /^(TEMPORAL_|OPENAI_|STEPWELL_(?!CACHE)|S3_|OTEL_|DATABASE_URL|NODE_(PATH|ENV|OPTIONS)|GIT_|VITEST)/;
const environment = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !OWN_SET_UP.test(name))),
  PATH: process.env.PATH.split(delimiter)
    .filter((folder) => !folder.endsWith("node_modules/.bin"))
    .join(delimiter),
  // npx must never fetch a stranger's package of the same name.
  npm_config_yes: "false",
  npm_config_audit: "false",
  npm_config_fund: "false",
  npm_config_prefer_offline: "true",
};

const running = new Set();
afterAll(async () => {
  await Promise.all([...running].map((program) => program.interrupt()));
  rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
});

export function start(cwd, [file, ...args], env = {}) {
  const child = spawn(file, args, { cwd, env: { ...environment, ...env }, detached: true, stdio: "pipe" });
  const program = {
    stdout: "",
    stderr: "",
    ended: once(child, "close").then(([code]) => running.delete(program) && code),
    hasEnded: () => !running.has(program),
    /** As Ctrl-C does: the whole group. */
    interrupt() {
      if (running.has(program)) process.kill(-child.pid, "SIGINT");
      return program.ended;
    },
  };
  for (const name of ["stdout", "stderr"])
    child[name].setEncoding("utf8").on("data", (text) => (program[name] += text));
  running.add(program);
  return program;
}

export async function run(cwd, command, env?) {
  const program = start(cwd, command, env);
  const code = await program.ended;
  if (code !== 0) throw new Error(`${command.join(" ")} exited with ${code}:\n${program.stdout}${program.stderr}`);
  return program.stdout;
}

export function emptyFolder(name) {
  mkdirSync(join(scratch, name));
  return join(scratch, name);
}

export async function packedFile() {
  const folder = emptyFolder("packed");
  const printed = await run(ROOT, ["npm", "pack", "--silent", "--pack-destination", folder]);
  return join(folder, printed.trim().split("\n").at(-1));
}

/** A repository of the working tree as it is, committed or not. */
export async function gitUrl() {
  const folder = emptyFolder("repository");
  const files = await run(ROOT, ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  for (const file of files.split("\0"))
    if (file && file !== "node_modules" && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(folder, file));
  const git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Snapshot"]]) await run(folder, [...git, ...args]);
  return `git+${pathToFileURL(folder)}`;
}
