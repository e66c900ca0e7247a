import { createInterface } from "node:readline/promises";
import { stringify } from "yaml";
import type { Result } from "../../../client/index.ts";
import type { Decide, Written } from "../author.ts";
import { refusal } from "../refusal.ts";

/** Text from files and models must not be able to move the cursor or retitle the terminal. */
export function say(text: string = ""): void {
  process.stdout.write(`${text.replace(/[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu, "\ufffd")}\n`);
}

export function sayFindings(findings: Written["findings"], warnings: Result["warnings"]): void {
  for (const { severity, gate, block, message } of findings)
    say(`  ${severity} ${gate}${block ? ` ${block}` : ""}: ${message}`);
  for (const { message } of warnings) say(`Warning: ${message}`);
}

/** Undefined once the person has pressed Ctrl-C or Ctrl-D. */
export async function ask(question: string): Promise<string | undefined> {
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const closed = new Promise<undefined>((resolve) => terminal.once("close", () => resolve(undefined)));
  const answer = await Promise.race([terminal.question(question).catch(() => undefined), closed]);
  terminal.close();
  return answer?.trim();
}

export function decider(approvesAll: boolean | undefined): Decide {
  if (!approvesAll && !process.stdin.isTTY)
    throw refusal("INVALID_INPUT", "This needs your approval. Run it at a terminal, or approve beforehand with --yes.");
  return async ({ details, decisions }) => {
    say(`\n${details.tool ?? details.title}\n${stringify(details.args ?? details.show, { lineWidth: 110 })}`);
    if (approvesAll) {
      say("Approved without asking.");
      return { decision: "approve" };
    }
    for (;;) {
      const typed = (await ask(`${decisions.join(", ")}? `)) ?? "reject";
      const [decision, another] = decisions.filter((name) => typed && name.startsWith(typed.toLowerCase()));
      if (decision && !another)
        return { decision, comment: decision === "revise" ? await ask("What should change? ") : undefined };
    }
  };
}
