import type { Command } from "commander";
import { actor, json, printing, runs } from "./flags.ts";

export function addChat(cli: Command): void {
  printing(cli, "chat <process>", "talk to a process, or go on with the instance that has this id")
    .option("--input <json>", "the input, or @FILE", json)
    .option("--id <id>", "the instance's id; one that exists is resumed")
    .option("--tenant <id>", "its tenant")
    .option("--name <message>", "the conversation's `message`, if the process has several")
    .addOption(actor())
    .action(runs(() => import("./chat.ts"), "chat"));
}
