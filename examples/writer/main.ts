/** `npm run writer` */
import { fileURLToPath } from "node:url";
import { Argument, Command, InvalidArgumentError, Option } from "commander";
import { Author } from "./author.ts";
import * as actions from "./cli/actions.ts";
import { DATA, engineOn, serveConsole } from "./cli/engine.ts";
import { MEMORY_KINDS } from "./corpus/memories.ts";
import { TRAIT_NAMES } from "./corpus/profile.ts";
import { PLATFORMS } from "./editions/platforms.ts";

const cli = new Command("writer")
  .description("A writing assistant. Without a command, it takes sample articles from import to export.")
  .option("--as <identity>", "a separate author, whom the console does not show (the demo is: sample)")
  .option("--data <folder>", "where a started engine keeps its stores (default: examples/writer/.stepwell)");

function forAuthor<Args extends unknown[]>(
  action: (author: Author, ...args: Args) => Promise<unknown>,
  usual?: string,
): (...args: Args) => Promise<void> {
  return async (...args) => {
    const options = cli.opts<{ as?: string; data?: string }>();
    const running = await engineOn(options.data ?? DATA);
    const name = options.as ?? usual;
    try {
      await action(name === undefined ? await Author.ofConsole(running) : new Author(running, name), ...args);
    } finally {
      await running.stop();
    }
  };
}

function versionIn(text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be the number of a version.");
}

function portIn(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) < 65_536) return Number(text);
  throw new InvalidArgumentError("It must be a number from 0 to 65535.");
}

const command = (usage: string, description: string): Command => cli.command(usage).description(description);
const trait = (): Argument => new Argument("<trait>").choices(TRAIT_NAMES);
const yes = ["--yes", "approve without being asked"] as const;
const hidden = ["--private", "never show it to a model, and block a draft that quotes it"] as const;

cli
  .command("demo", { isDefault: true })
  .description("import the samples, write, edit, illustrate and export")
  .option("--out <folder>", "for the editions", fileURLToPath(new URL(".stepwell/editions", import.meta.url)))
  .option(...yes)
  .action(forAuthor(actions.demo, "sample"));
command("console", "serve the console, for doing all of this in a browser")
  .option("--port <number>", "0 takes any that is free", portIn, 7280)
  .action(({ port }) => serveConsole(cli.opts<{ data?: string }>().data ?? DATA, port));
command("import <paths...>", "import Markdown and HTML files, or folders of them")
  .option(...hidden)
  .option("--no-private", "undo an earlier --private, so that the front matter decides again")
  .action(forAuthor(actions.importFiles));
command("profile", "show the style profile with its evidence").action(forAuthor(actions.profile));
command("lock", "keep a trait as it is, or at a value, whatever is imported")
  .addArgument(trait())
  .argument("[value...]")
  .action(forAuthor(actions.lock));
command("unlock", "let a trait follow the articles again").addArgument(trait()).action(forAuthor(actions.unlock));
command("memories", "list opinions and experiences").action(forAuthor(actions.memories));
command("remember", "add an opinion or an experience")
  .addArgument(new Argument("<kind>").choices(MEMORY_KINDS))
  .argument("<text>")
  .option(...hidden)
  .action(forAuthor(actions.remember));
command("forget <key>", "delete a memory").action(forAuthor(actions.forget));
command("write <topic>", "outline, draft and review an article")
  .option("--notes <file>", "facts and experiences for this article")
  .option(...yes)
  .action(forAuthor(actions.write));
command("show [document]", "list the drafts, or show one with its block ids").action(forAuthor(actions.show));
command("edit <document> [message]", "ask for a change, or without a message chat about it")
  .option("--blocks <ids>", "change only these, as in b2,b3")
  .action(forAuthor(actions.edit));
command("ask <document> <question>", "ask about it, and change nothing").action(forAuthor(actions.question));
command("illustrate <document> <request>", "add diagrams, licensed images or official embeds")
  .option(...yes)
  .action(forAuthor(actions.illustrate));
command("export <document>", "release a version, and write its editions")
  .addOption(new Option("--for <platforms...>", "default: all").choices(PLATFORMS))
  .option("--at <version>", "default: the latest", versionIn)
  .option("--out <folder>", "for the editions", "editions")
  .action(forAuthor(actions.exportEditions));
command("erase", "remove the articles, drafts and memories, for good")
  .option(...yes)
  .action(forAuthor(actions.erase));

try {
  await cli.parseAsync();
} catch (error) {
  if (!(error instanceof Error && "code" in error)) throw error;
  process.stderr.write(`${error.code}: ${error.message.replace(/[^\P{Cc}\n]/gu, "\ufffd")}\n`);
  process.exitCode = 1;
}
process.exit();
