import { harmless } from "../../workflows/contract/terminal-text.ts";

export { harmless };

export function say(text: string = ""): void {
  process.stdout.write(`${harmless(text)}\n`);
}

/** Writes to standard error, for whatever is not a command's result. */
export function remark(text: string): void {
  process.stderr.write(`${harmless(text)}\n`);
}
