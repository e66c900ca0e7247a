#!/usr/bin/env node
import { CommanderError } from "commander";
import { isStepwellError } from "../../workflows/contract/errors.ts";
import { printError } from "./common/output.ts";
import { program } from "./program.ts";

const EXIT = { failure: 1, usage: 2 };

// A reader such as `head` may close the pipe early.
process.stdout.on("error", () => process.exit());

const cli = program();
try {
  await cli.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : EXIT.usage;
  else if (isStepwellError(error)) {
    printError(error, process.argv.includes("--json"));
    process.exitCode = EXIT.failure;
  } else throw error;
}
// A configuration may hold connections of its own open.
process.stdout.write("", () => process.exit());
