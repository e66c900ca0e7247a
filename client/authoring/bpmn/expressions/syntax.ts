/** The part of JUEL and FEEL that can be translated, as one tree. */
import { losesDigits } from "../../../../workflows/contract/exact-numbers.ts";

export type Literal = string | number | boolean | null;

export const COMPARISONS = ["==", "!=", "<", "<=", ">", ">="] as const;
export const ARITHMETIC = ["+", "-", "*", "/", "%"] as const;
type Comparison = (typeof COMPARISONS)[number];
/** `text` joins its parts, as in `PT${hours}H`. `if` has the test, and then the two values. */
type Other = "&&" | "||" | "!" | "in" | "empty" | "size" | "list" | "text" | "if";
export type Operator = Comparison | (typeof ARITHMETIC)[number] | Other;

export type Term =
  { op: "value"; value: Literal } | { op: "name"; name: string; fields: string[] } | { op: Operator; args: Term[] };

export interface Expression {
  term: Term;
  /** JUEL takes the text "3" for the number 3, and "true" for true. FEEL does not. */
  coerces: boolean;
}

/** Thrown at whatever has no sure translation. */
class Untranslatable extends Error {}

export function giveUp(): never {
  throw new Untranslatable();
}

export function attempt<T>(translate: () => T): T | undefined {
  try {
    return translate();
  } catch (error) {
    if (error instanceof Untranslatable) return undefined;
    throw error;
  }
}

export function literal(value: Literal): Term {
  return { op: "value", value };
}

export function numberOf(digits: string): Term {
  return losesDigits(digits) || !Number.isFinite(Number(digits)) ? giveUp() : literal(Number(digits));
}

export function apply(op: Operator, ...args: Term[]): Term {
  return { op, args };
}

export function fieldOf(holder: Term, field: string): Term {
  return holder.op === "name" ? { ...holder, fields: [...holder.fields, field] } : giveUp();
}

export function negative(term: Term): Term {
  return term.op === "value" && typeof term.value === "number" ? literal(-term.value) : apply("-", literal(0), term);
}

export function namesIn(term: Term): string[] {
  if (term.op === "name") return [term.name];
  return term.op === "value" ? [] : term.args.flatMap(namesIn);
}

/** What a condition comes to once one variable is known. Undefined if that does not settle it. */
export function valueWith(term: Term, name: string, value: Literal): Literal | undefined {
  if (term.op === "value") return term.value;
  if (term.op === "name") return term.name === name && term.fields.length === 0 ? value : undefined;
  const [left, right] = term.args.map((arg) => valueWith(arg, name, value));
  const truths = [left, right].map(truthOf);
  if (term.op === "!") return truths[0] === undefined ? undefined : !truths[0];
  if (term.op === "&&" || term.op === "||") {
    const settling = term.op === "||";
    if (truths.includes(settling)) return settling;
    return truths.includes(undefined) ? undefined : !settling;
  }
  if ((term.op !== "==" && term.op !== "!=") || left === undefined || right === undefined) return undefined;
  return (String(left) === String(right)) === (term.op === "==");
}

export function truthOf(value: Literal | undefined): boolean | undefined {
  return ["true", "false"].includes(String(value)) ? String(value) === "true" : undefined;
}

const OPPOSITES: Record<string, Operator> = { "==": "!=", "<": ">=", ">": "<=" };

/** Whether one of the two always holds, as with `days <= 3` and `days > 3`. */
export function areOpposite(first: Term, second: Term): boolean {
  const negates = (one: Term, other: Term): boolean => {
    const op = OPPOSITES[one.op];
    const forms = [apply("!", one), ...(op && "args" in one ? [apply(op, ...one.args)] : [])];
    return forms.some((form) => JSON.stringify(form) === JSON.stringify(other));
  };
  return negates(first, second) || negates(second, first);
}
