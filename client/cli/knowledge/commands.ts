import type { Command } from "commander";

export function addKnowledge(cli: Command): void {
  cli.commandsGroup("Knowledge:");
}
