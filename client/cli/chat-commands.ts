import type { Command } from "commander";

export function addChat(_cli: Command): void {}
