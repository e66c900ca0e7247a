/** What the declarations of commands share. */

import { type Command, InvalidArgumentError, Option } from "commander";
import { readTextFile } from "../../../infra/config/text-file.ts";
import { messageOf } from "../../../workflows/contract/errors.ts";
import { readJson } from "../../../workflows/contract/exact-numbers.ts";
import type { Json } from "../../../workflows/contract/json.ts";

const ARGUMENT_FILE_BYTES = 2 * 1024 * 1024;

export function json(text: string): Json {
  try {
    return readJson(text.startsWith("@") ? readTextFile(text.slice(1), ARGUMENT_FILE_BYTES) : text);
  } catch (error) {
    throw new InvalidArgumentError(`It must be JSON, or @FILE: ${messageOf(error)}.`);
  }
}

export function numberIn(least: number, most: number, whole: boolean = true): (text: string) => number {
  return (text) => {
    const value = Number(text);
    if (text.trim() !== "" && value >= least && value <= most && (!whole || Number.isInteger(value))) return value;
    throw new InvalidArgumentError(`It must be a ${whole ? "whole " : ""}number from ${least} to ${most}.`);
  };
}

/** Commander passes the arguments, then the options, then itself. */
export function runs<Module>(load: () => Promise<Module>, name: keyof Module): (...args: unknown[]) => Promise<void> {
  return async (...args) => ((await load())[name] as (...given: unknown[]) => Promise<void>)(...args.slice(0, -1));
}

export function configured(parent: Command, usage: string, description: string): Command {
  return parent
    .command(usage)
    .description(description)
    .option("--config <file>", "the configuration (default: ./stepwell.config.ts)");
}

export function printing(parent: Command, usage: string, description: string): Command {
  return configured(parent, usage, description).option("--json", "print JSON");
}

export function paged(command: Command): Command {
  return command
    .option("--limit <n>", "at most this many (default: 100)", numberIn(1, 1000))
    .option("--after <cursor>", "the next page");
}

export function actor(): Option {
  return new Option("--actor <id>", "who is acting").env("STEPWELL_ACTOR");
}
