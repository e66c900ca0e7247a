import type { Command } from "commander";

export function addTrees(_cli: Command): void {}
