/** A program for a process with little memory: tries the excesses that its arguments name, and prints a line for each. */
import { writeSync } from "node:fs";
import { isStepwellError } from "../../workflows/contract/errors.ts";
import { EXCESSES } from "./excesses.ts";

for (const name of process.argv.slice(2)) {
  const said = await (async () => EXCESSES[name][1]())().catch((error) =>
    isStepwellError(error) ? error : `CRASH ${error.stack}`,
  );
  const text = said?.code ? `${said.code}: ${said.message}` : String(said);
  writeSync(1, `${JSON.stringify([name, text.slice(0, 1000)])}\n`);
}
