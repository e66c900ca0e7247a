import type { Command } from "commander";
import { actor, numberIn, paged, printing, runs } from "../common/flags.ts";

const commaList = (text: string): string[] => [...new Set(text.split(",").map((item) => item.trim()))].filter(Boolean);

function addEvaluation(cli: Command): void {
  printing(cli, "eval <process.node>", "score an agent on its reviewed cases, or compare versions or models")
    .option("--cases <file>", "YAML, JSON or JSON Lines, in the place of the reviewed cases")
    .option(
      "--limit <n>",
      "the latest so many reviewed cases (default: 100), or the first of a file",
      numberIn(1, 100_000),
    )
    .option("--against <version>", "compare with a deployed version, with `latest`, or with a definition's file")
    .option("--model <names>", "run with each of these configured models, such as small,large", commaList)
    .option("--fields <paths>", "score only these fields (default: all that are expected)", commaList)
    .option("--check <condition>", "score by a condition on output, expected and input")
    .option("--judge <model>", "let this configured model score the answers")
    .option("--rubric <text>", "with --judge: what must be true of an answer")
    .option("--min-score <share>", "exit with 1 if a smaller share passes", numberIn(0, 1, false))
    .option("--max-worse <n>", "exit with 1 if more cases than this get worse", numberIn(0, 100_000))
    .option("--concurrency <n>", "cases at once (default: 4)", numberIn(1, 64))
    .option("--tenant <id>")
    .action(runs(() => import("./eval.ts"), "evalNode"));
  printing(
    cli,
    "backtest <file>",
    "replay recent instances through a changed definition, and list those that go another way",
  )
    .option("--last <n>", "so many instances (default: 1000)", numberIn(1, 100_000))
    .option("--from <time>", "only those started then or later")
    .option("--max-changed <n>", "exit with 1 if more than this many go another way", numberIn(0, 100_000))
    .option("--tenant <id>")
    .action(runs(() => import("./backtest.ts"), "backtest"));
}

export function addLearning(cli: Command): void {
  const reviews = (): Promise<typeof import("./reviews.ts")> => import("./reviews.ts");
  const libraries = (): Promise<typeof import("./libraries.ts")> => import("./libraries.ts");
  const below = (parent: Command, usage: string, description: string): Command =>
    printing(parent, usage, description).option("--tenant <id>").addOption(actor());
  cli.commandsGroup("Learning:");
  addEvaluation(cli);

  const autonomy = cli.command("autonomy").description("status, cases, stop or resume");
  below(
    autonomy,
    "status <process>",
    "agreement, the share unattended and the error bound of each reviewed node",
  ).action(runs(reviews, "status"));
  paged(below(autonomy, "cases <process.node>", "list a node's cases, or show why one went as it did"))
    .argument("[number]", "a case's number", numberIn(1, Number.MAX_SAFE_INTEGER))
    .action(runs(reviews, "cases"));
  below(autonomy, "stop <process.node>", "send every case to a person from now on").action(runs(reviews, "stop"));
  below(autonomy, "resume <process.node>", "let cases go unattended again, as far as that is earned").action(
    runs(reviews, "resume"),
  );

  const library = cli.command("library").description("add, list, search, show or remove reference documents");
  below(library, "add <library> <files...>", "add documents, each in the place of one with the same file name")
    .option("--type <mediaType>", "default: by each file's name")
    .action(runs(libraries, "add"));
  below(library, "list [library]", "list documents").action(runs(libraries, "list"));
  below(library, "search <library> <words...>", "find passages, as `retrieve` does")
    .option("--limit <n>", "at most this many (default: 5)", numberIn(1, 20))
    .action(runs(libraries, "search"));
  below(library, "show <citation>", "print the passage that a citation such as handbook#12 names").action(
    runs(libraries, "show"),
  );
  below(library, "remove <library> [document]", "remove a document, or the whole library").action(
    runs(libraries, "remove"),
  );
}
