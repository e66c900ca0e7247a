import { Argument, type Command, Option } from "commander";
import { DATE_ORDERS, DECIMAL_MARKS, MARKDOWN_LAYOUTS } from "../../../activities/knowledge/files/import-options.ts";
import { KNOWLEDGE_SCOPES, VISIBILITIES } from "../../../workflows/contract/knowledge.ts";
import { DECISIONS, MARKS, MATCHES } from "../../../workflows/contract/knowledge-entries.ts";
import { actor, numberIn, paged, printing, runs } from "../common/flags.ts";

const VALUE = "JSON, or else text";

function oneOf(flags: string, description: string, choices: readonly string[]): Option {
  return new Option(flags, description).choices(choices);
}

function placed(command: Command, scope: string, visibility: string): Command {
  return command
    .addOption(oneOf("--scope <scope>", scope, KNOWLEDGE_SCOPES))
    .option("--process <name>")
    .option("--node <id>")
    .addOption(oneOf("--visibility <who>", visibility, VISIBILITIES));
}

function filtered(command: Command): Command {
  return placed(command, "only this scope", "only these")
    .option("--search <words>", "only the entries that have all these words, or words that begin so")
    .option("--key <key>", "only this key, which may end in *");
}

function stating(command: Command): Command {
  return placed(command, "default: by --process and --node, and without them global", "default: private")
    .option("--confidence <n>", "default: 0.70", numberIn(0.5, 1, false))
    .addOption(actor());
}

export function addKnowledge(cli: Command): void {
  const managing = (): Promise<typeof import("./managing.ts")> => import("./managing.ts");
  const files = (): Promise<typeof import("./files.ts")> => import("./files.ts");
  const format = (otherwise: string): Option => oneOf("--format <format>", otherwise, ["csv", "jsonl", "md"]);
  cli.commandsGroup("Knowledge:");
  const knowledge = cli
    .command("knowledge")
    .description("list, show, add, import, export, delete, review, undo or give feedback");
  const command = (usage: string, description: string): Command =>
    printing(knowledge, usage, description).option("--tenant <id>");

  paged(filtered(command("list", "list entries, newest first")))
    .addOption(oneOf("--status <status>", "default: all but the retired", ["active", "dormant", "retired", "all"]))
    .action(runs(managing, "list"));
  paged(command("show <id>", "show an entry with the history of its confidence")).action(runs(managing, "show"));
  stating(command("add", "state an entry, in place of any other value on its key"))
    .argument("<key>")
    .argument("<value>", VALUE)
    .action(runs(managing, "add"));
  stating(command("import <file>", "add all the entries of a CSV, Excel, JSON Lines or Markdown file, or none"))
    .addOption(format("default: by the file's name"))
    .option("--key-column <name>", "the column of keys (default: key, question or term)")
    .option("--value-column <name>", "the column of values (default: value, answer or definition)")
    .option("--ignore-column <name>", "pass over this column; may be repeated", (name, others: string[] = []) => [
      ...others,
      name,
    ])
    .addOption(oneOf("--decimal <mark>", "how numbers are written (default: as the column shows)", DECIMAL_MARKS))
    .addOption(oneOf("--dates <order>", "day or month first (default: as the column shows)", DATE_ORDERS))
    .addOption(new Option("--text", "keep every cell's value as text, as written").conflicts(["decimal", "dates"]))
    .addOption(
      oneOf("--layout <layout>", "where Markdown has its entries (default: by what it holds)", MARKDOWN_LAYOUTS),
    )
    .option("--skip-bad-rows", "name the bad rows, and import the others")
    .option("--dry-run", "print what the file holds, and add nothing")
    .action(runs(files, "importFile"));
  filtered(command("export [file]", "write the entries as `import` reads them (default: to standard output)"))
    .addOption(format("default: by the file's name, or else jsonl"))
    .action(runs(files, "exportFile"));
  paged(command("review", "list the entries that wait for a person, or decide on one"))
    .argument("[id]")
    .addArgument(new Argument("[decision]").choices(DECISIONS))
    .addOption(oneOf("--mark <mark>", "list only these", MARKS))
    .option("--value <value>", `with replace: ${VALUE} (default: the value that last differed)`)
    .option("--comment <text>", "why")
    .addOption(actor())
    .action(runs(managing, "review"));
  command("undo <id>", "take back the latest review, correction or addition of an entry")
    .addOption(actor())
    .action(runs(managing, "undo"));
  command("delete <id>", "delete an entry and its history, for good").action(runs(managing, "remove"));
  command("feedback <id>", "score an entry against what proved right")
    .option("--value <value>", `the right value: ${VALUE}`)
    .addOption(oneOf("--match <how>", "or only how the entry compared with it", MATCHES).conflicts("value"))
    .option("--comment <text>", "why")
    .addOption(actor())
    .action(runs(managing, "feedback"));
}
