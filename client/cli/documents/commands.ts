import type { Command } from "commander";
import { actor, numberIn, paged, printing, runs } from "../common/flags.ts";

export function addDocuments(cli: Command): void {
  const actions = (): Promise<typeof import("./actions.ts")> => import("./actions.ts");
  const number = numberIn(1, 2_000_000_000);
  cli.commandsGroup("Documents:");
  const documents = cli.command("documents").description("list, show, write, compare, check, release or export");
  const command = (usage: string, description: string): Command =>
    printing(documents, usage, description).option("--tenant <id>").addOption(actor());
  const versioned = (usage: string, description: string): Command =>
    command(usage, description).option("--at <version>", "default: the latest", number);

  paged(command("list", "list documents, newest first"))
    .option("--folder <name>")
    .option("--search <words>", "only those with all these in their title, id or folder")
    .action(runs(actions, "list"));
  versioned("show <id>", "show a version's blocks with their ids").action(runs(actions, "show"));
  paged(command("versions <id>", "list its versions")).action(runs(actions, "versions"));
  versioned("diff <id>", "show what a version changed")
    .option("--from <version>", "default: its parent", number)
    .action(runs(actions, "diff"));
  command("create <file>", "make a document from a Markdown file")
    .option("--id <id>")
    .option("--folder <name>")
    .option("--editors <who...>", "user ids, role:NAME or anyone")
    .action(runs(actions, "create"));
  command("write <id> <file>", "write a Markdown file as the next version")
    .requiredOption("--base <version>", "the version that the file was made from", number)
    .option("--comment <text>", "why")
    .action(runs(actions, "write"));
  command("rollback <id>", "bring back an earlier version, as a new one")
    .requiredOption("--to <version>", "the earlier one", number)
    .requiredOption("--base <version>", "the latest one that you have seen", number)
    .option("--comment <text>", "why")
    .action(runs(actions, "rollback"));
  versioned("check <id>", "run the gates; exits with 1 if one blocks").action(runs(actions, "check"));
  command("release <id>", "release a version for export")
    .argument("<version>", "the one that you have read", number)
    .action(runs(actions, "release"));
  versioned("export <id> [file]", "write a released version to a new file (default: to standard output)")
    .option("--format <name>", "markdown (the default), html, or a configured one")
    .action(runs(actions, "exportFile"));
  command("delete <id>", "delete it with all of its versions").action(runs(actions, "remove"));
}
