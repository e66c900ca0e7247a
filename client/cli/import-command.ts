import type { Command } from "commander";
import { runs } from "./flags.ts";

export function addImport(cli: Command): void {
  cli
    .command("import <file>")
    .helpGroup("Writing processes:")
    .description("write definitions from a BPMN 2.0 file, and list what is not carried over")
    .option("--out <dir>", "the folder to write them to", "processes")
    .option("--assignees <who>", "a user id, role:NAME or anyone, for tasks in no lane (default: a blank)")
    .option("--force", "replace files that exist")
    .option("--json", "print JSON")
    .action(runs(() => import("./import.ts"), "importFile"));
}
