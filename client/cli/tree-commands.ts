import type { Command } from "commander";
import { numberIn, printing, runs } from "./flags.ts";

export function addTrees(cli: Command): void {
  printing(cli, "tree <id>", "show an instance with its children and items, and the tokens of each subtree")
    .option("--follow", "go on to its end (default at a terminal); with --json, one tree a line")
    .option("--no-follow", "show it once")
    .option("--depth <n>", "at most this many levels below it", numberIn(0, 100))
    .action(runs(() => import("./tree.ts"), "tree"));
  cli
    .command("pattern [name]")
    .helpGroup("Writing processes:")
    .description("list the built-in patterns, or print one as YAML")
    .option("--as <name>", "give the copy this name, also where it calls itself")
    .option("--json", "print JSON")
    .action(runs(() => import("./pattern.ts"), "pattern"));
}
