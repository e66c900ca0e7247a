import { parseFeel } from "./feel.ts";
import { parseJuel } from "./juel.ts";
import { attempt, type Expression } from "./syntax.ts";

const LONGEST = 1000;

/** Whether an engine would evaluate the text, and not take it as it stands. */
export function isExpression(text: string): boolean {
  return /^\s*=|[$#]\{/.test(text);
}

/** `= ...` is FEEL, and `${...}` is JUEL. Undefined for other text, and for what cannot be translated. */
export function parseExpression(written: string = ""): Expression | undefined {
  const text = written.trim();
  if (!isExpression(text) || text.length > LONGEST) return undefined;
  const coerces = !text.startsWith("=");
  return attempt(() => ({ term: coerces ? parseJuel(text) : parseFeel(text.slice(1)), coerces }));
}
