/** The commands and their flags. What each one does is loaded only when it runs, so that the CLI starts fast. */

import { createRequire } from "node:module";
import { Command, Option } from "commander";
import { COMMAND_NAMES } from "../../workflows/contract/commands.ts";
import { addChanges } from "./change-commands.ts";
import { actor, json, numberIn, paged, printing, runs } from "./common/flags.ts";
import { addDocuments } from "./documents/commands.ts";
import { addKnowledge } from "./knowledge/commands.ts";
import { addLearning } from "./learning/commands.ts";
import { addServices } from "./service-commands.ts";

function addAuthoring(cli: Command): void {
  const definitions = (): Promise<typeof import("./definitions.ts")> => import("./definitions.ts");
  const testing = (): Promise<typeof import("./testing.ts")> => import("./testing.ts");
  cli.commandsGroup("Writing processes:");
  cli
    .command("init [dir]")
    .description("write a small project to start from")
    .action(runs(() => import("./init.ts"), "init"));
  printing(cli, "validate [files...]", "check definitions (default: those of the configuration)").action(
    runs(definitions, "validate"),
  );
  cli
    .command("schema")
    .description("print the JSON Schema of definitions, for editors")
    .action(runs(() => import("./schema.ts"), "schema"));
  printing(cli, "graph <file>", "print a definition as a Mermaid flowchart").action(runs(definitions, "graph"));
  printing(cli, "test [paths...]", "run scenario files (default: scenarios/ beside the configuration)")
    .option("--live", "run on Temporal, with the configured models")
    .option("--runs <n>", "with --live: runs of each scenario (default: 3)", numberIn(1, 1000))
    .option(
      "--pass-rate <share>",
      "the share of its runs that a scenario must pass (default: 1)",
      numberIn(0.01, 1, false),
    )
    .option("--name <text>", "only the scenarios or suites whose name holds this")
    .option("--junit <file>", "also write JUnit XML")
    .action(runs(testing, "test"));
  printing(cli, "record <id>", "print an instance as a scenario file")
    .option("--out <file>", "write it to a new file")
    .action(runs(testing, "record"));
  printing(cli, "deploy [files...]", "store new versions of definitions (default: those of the configuration)").action(
    runs(() => import("./deploy.ts"), "deploy"),
  );
  cli
    .command("import <file>")
    .description("write definitions from a BPMN 2.0 file, and list what is not carried over")
    .option("--out <dir>", "the folder to write them to", "processes")
    .option("--assignees <who>", "a user id, role:NAME or anyone, for tasks in no lane (default: a blank)")
    .option("--force", "replace files that exist")
    .option("--json", "print JSON")
    .action(runs(() => import("./import.ts"), "importFile"));
  cli
    .command("pattern [name]")
    .description("list the built-in patterns, or print one as YAML")
    .option("--as <name>", "give the copy this name, also where it calls itself")
    .option("--json", "print JSON")
    .action(runs(() => import("./pattern.ts"), "pattern"));
}

function addInstances(cli: Command): void {
  const steering = (): Promise<typeof import("./steering.ts")> => import("./steering.ts");
  const starting = (usage: string, description: string): Command =>
    printing(cli, usage, description)
      .option("--input <json>", "the input, or @FILE", json)
      .option("--id <id>", "the instance's id")
      .option("--tenant <id>", "its tenant")
      .addOption(actor());
  const commanding = (usage: string, description: string): Command =>
    printing(cli, usage, description)
      .addOption(actor().makeOptionMandatory())
      .option("--task <id>", "the task")
      .option("--comment <text>", "why")
      .option("--command-id <id>", "makes it safe to send again");
  cli.commandsGroup("Steering instances:");
  starting("run <process>", "start an instance, follow it, and ask at the terminal").action(runs(steering, "run"));
  printing(cli, "chat <process>", "talk to a process, or go on with the instance that has this id")
    .option("--input <json>", "the input, or @FILE", json)
    .option("--id <id>", "the instance's id; one that exists is resumed")
    .option("--tenant <id>", "its tenant")
    .option("--name <message>", "the conversation's `message`, if the process has several")
    .addOption(actor())
    .action(runs(() => import("./chat.ts"), "chat"));
  printing(cli, "upload <file>", "store a file, and print the reference to put in an input")
    .option("--type <mediaType>", "default: by its name")
    .option("--no-check", "store it even if it cannot be read, for people and tools only")
    .option("--tenant <id>")
    .action(runs(() => import("./upload.ts"), "upload"));
  starting("start <process>", "start an instance and print its id").action(runs(steering, "start"));
  commanding("decide <id> [decision]", "answer a task (default: the only open one)")
    .option("--decision <name>", "the decision, if not given as an argument")
    .option("--node <id>", "the task, by its node")
    .option("--data <json>", "the form, or @FILE", json)
    .action(runs(steering, "decide"));
  commanding("route-to <id> [node]", "leave along an edge or, as an admin, jump")
    .option("--to <node>", "the node, if not given as an argument")
    .option("--data <json>", "the form, or @FILE", json)
    .action(runs(steering, "routeTo"));
  commanding("route-back <id> [target]", "send work back to a node or visit")
    .option("--to <target>", "the target, if not given as an argument")
    .addOption(new Option("--then <how>", "how to go on").choices(["redo", "return"]))
    .option("--force", "as an admin, go back past what cannot be undone")
    .action(runs(steering, "routeBack"));
  printing(cli, "send", `send any command: ${COMMAND_NAMES.join(", ")}`)
    .argument("<id>")
    .argument("<command>")
    .argument("[json]", "its argument, or @FILE", json)
    .addOption(actor())
    .action(runs(steering, "send"));
  printing(cli, "message <process> <key> [name]", "send a message to the instance that has this key")
    .option("--data <json>", "its data, or @FILE", json)
    .option("--text <text>")
    .option("--tenant <id>")
    .option("--command-id <id>", "makes it safe to send again")
    .addOption(actor())
    .action(runs(() => import("./messages.ts"), "message"));
  printing(cli, "cancel <id>", "cancel an instance")
    .option("--actor <id>", "record who cancelled it, by way of the HTTP server")
    .action(runs(steering, "cancel"));
  printing(
    cli,
    "compensate <id>",
    "as an admin, undo the writes of an ended instance, or cancel an open one and undo them",
  )
    .addOption(actor().makeOptionMandatory())
    .option("--comment <text>", "why")
    .option("--tenant <id>", "the tenant of an ended instance")
    .action(runs(steering, "compensate"));
}

function addReading(cli: Command): void {
  const reading = (): Promise<typeof import("./reading.ts")> => import("./reading.ts");
  cli.commandsGroup("Looking at instances:");
  const listing = (usage: string, description: string): Command =>
    paged(printing(cli, usage, description))
      .option("-q, --search <words>", "only those that hold all these words")
      .addOption(new Option("--csv", "print the whole list as CSV").conflicts("json"));
  listing("list", "list instances, newest first")
    .option("--key <key>")
    .option("--where <condition...>", "on an index field, such as 'amount >= 5000'")
    .option("--from <time>", "started then or later")
    .option("--to <time>", "started before this time, or by the end of this date")
    .option("--version <n>", "of the process", numberIn(1, 999_999_999))
    .option("--incident", "only those with an open incident")
    .option("--process <name>")
    .option("--status <status>")
    .option("--tenant <id>")
    .action(runs(reading, "list"));
  printing(cli, "status <id>", "show where an instance stands").action(runs(reading, "status"));
  printing(cli, "context <id>", "show its six layers")
    .option("--branch <name>", "those of a branch")
    .action(runs(reading, "context"));
  printing(cli, "events <id>", "show its events")
    .option("--follow", "go on to its end; with --json, one event a line")
    .action(runs(reading, "events"));
  paged(printing(cli, "files <id> [path]", "list its files under a folder, or print one")).action(
    runs(reading, "files"),
  );
  printing(
    cli,
    "prompt <id> <visit>",
    "show what the model was sent and answered in a visit, or in a node's latest",
  ).action(runs(reading, "prompt"));
  listing("tasks [id]", "list open tasks, or closed ones")
    .addOption(new Option("--state <state>", "default: open, or with --decided-by closed").choices(["open", "closed"]))
    .option("--decided-by <id>", "only those that this person decided, voted on or advised on")
    .option("--actor <id>", "only this person's")
    .option("--tenant <id>")
    .action(runs(reading, "tasks"));
  printing(cli, "tree <id>", "show an instance with its children and items, and the tokens of each subtree")
    .option("--follow", "go on to its end (default at a terminal); with --json, one tree a line")
    .option("--no-follow", "show it once")
    .option("--depth <n>", "at most this many levels below it", numberIn(0, 100))
    .action(runs(() => import("./tree.ts"), "tree"));
  printing(cli, "export <id>", "write its audit bundle: definition, events, decisions, prompts, files and hashes")
    .option("--out <file>", "the ZIP file (default: ID.audit.zip)")
    .option("--force", "replace a file that exists")
    .action(runs(() => import("./export.ts"), "exportBundle"));
}

export function program(): Command {
  const cli = new Command("stepwell")
    .description("A process-driven agent engine on Temporal.")
    .version(createRequire(import.meta.url)("stepwell/package.json").version)
    // Or `--version`, and any value that begins with -V, would end a subcommand with success.
    .enablePositionalOptions()
    .exitOverride();
  for (const add of [
    addServices,
    addAuthoring,
    addInstances,
    addChanges,
    addReading,
    addKnowledge,
    addLearning,
    addDocuments,
  ])
    add(cli);
  pointToHelp(cli, cli.name());
  return cli;
}

function pointToHelp(command: Command, path: string): void {
  command.showHelpAfterError(`See ${path} --help.`);
  for (const below of command.commands) pointToHelp(below, `${path} ${below.name()}`);
}
