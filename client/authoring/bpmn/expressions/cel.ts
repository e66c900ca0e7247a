/** Writes a model's expression as CEL. What JUEL converts by itself is spelt out, because CEL converts nothing. */
import { type Expression, giveUp, type Literal, literal, type Term, truthOf } from "./syntax.ts";

export type Kind = "string" | "number" | "boolean" | "array";

export interface Value {
  cel: string;
  /** Undefined where it is not known. */
  kind?: Kind | undefined;
  /** Whether it needs brackets as the operand of an operator that binds as tightly as `*`, `+`, `==`, `&&` or `||`. */
  looseness?: number;
}

/** How an expression uses a variable. `optional` is a test for whether it is there. */
export type Use = Kind | "optional" | undefined;
export type Reader = (name: string, use: Use) => Value;

const LOOSENESS: Record<string, number> = { "*": 1, "/": 1, "%": 1, "+": 2, "-": 2, "&&": 4, "||": 5, if: 6 };
const COMPARING = 3;
const RESERVED =
  /^(true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while)$/;

export function isIdentifier(name: string): boolean {
  return /^[\p{L}_][\p{L}\p{M}\d_]*$/u.test(name) && !RESERVED.test(name);
}

export function member(holder: string, name: string): string {
  return isIdentifier(name) ? `${holder}.${name}` : `${holder}[${JSON.stringify(name)}]`;
}

/** The same, but null where the field is missing. */
export function optionalMember(holder: string, name: string): string {
  return `${holder}${isIdentifier(name) ? `.?${name}` : `[?${JSON.stringify(name)}]`}.orValue(null)`;
}

export function template(cel: string): string {
  return `{{ ${cel} }}`;
}

/** Text from a model, for a key that takes a template. */
export function plainText(text: string): string {
  return text.replaceAll("{{", '{{ "{{" }}');
}

export function kindOfLiteral(value: Literal): Kind | undefined {
  return value === null ? undefined : (typeof value as Kind);
}

function within(looseness: number, value: Value): string {
  return (value.looseness ?? 0) > looseness ? `(${value.cel})` : value.cel;
}

function infix(op: string, left: Value, right: Value, kind: Kind | undefined): Value {
  const looseness = LOOSENESS[op] ?? COMPARING;
  const leftCel = within(looseness === COMPARING ? looseness - 1 : looseness, left);
  return { cel: `${leftCel} ${op} ${within(looseness - 1, right)}`, kind, looseness };
}

class Printer {
  readonly #read: Reader;
  readonly #coerces: boolean;

  constructor(read: Reader, coerces: boolean) {
    this.#read = read;
    this.#coerces = coerces;
  }

  /** The term as a value of that kind. */
  as(kind: Kind | undefined, term: Term = giveUp()): Value {
    const value = this.#print(term, kind);
    if (!kind || !value.kind || value.kind === kind) return value;
    if (!this.#coerces) giveUp();
    if (term.op === "value") {
      if (kind === "boolean") return this.#print(literal(truthOf(term.value) ?? giveUp()));
      const isNumber = kind === "number" && /^-?\d{1,15}(\.\d+)?$/.test(String(term.value));
      return isNumber ? this.#print(literal(Number(term.value))) : giveUp();
    }
    if (value.kind !== "string" || term.op === "text") giveUp();
    if (kind === "number") return { cel: `double(${value.cel})`, kind };
    return kind === "boolean"
      ? infix("==", { cel: `${within(0, value)}.lowerAscii()` }, { cel: '"true"' }, kind)
      : giveUp();
  }

  /** Of text and a number, JUEL compares two numbers. Of text and a boolean, two booleans. */
  #compare(op: string, left: Term, right: Term): Value {
    const isEquality = op === "==" || op === "!=";
    const useBeside = (other: Term): Use => {
      if (other.op !== "value") return other.op === "name" ? undefined : this.#print(other).kind;
      if (other.value === null) return isEquality ? "optional" : giveUp();
      return kindOfLiteral(other.value);
    };
    const [first, second] = [this.#print(left, useBeside(right)), this.#print(right, useBeside(left))];
    if (!first.kind || !second.kind || first.kind === second.kind) return infix(op, first, second, "boolean");
    const kind = first.kind === "string" ? second.kind : first.kind;
    return infix(op, this.as(kind, left), this.as(kind, right), "boolean");
  }

  #compute(op: string, left: Term, right: Term): Value {
    if (op === "+" && !this.#coerces) {
      const kind = this.#print(left).kind ?? this.#print(right).kind;
      return infix(op, this.as(kind, left), this.as(kind, right), kind);
    }
    const second = this.as("number", right);
    // CEL's 7 / 2 is 3.
    return infix(op, this.as("number", left), op === "/" ? { cel: `double(${second.cel})` } : second, "number");
  }

  #print(term: Term, use?: Use): Value {
    if (term.op === "value") return { cel: JSON.stringify(term.value), kind: kindOfLiteral(term.value) };
    if (term.op === "name") {
      if (term.fields.length === 0) return this.#read(term.name, use);
      const holder = this.#read(term.name, undefined);
      return holder.kind || use === "optional" ? giveUp() : { cel: term.fields.reduce(member, holder.cel) };
    }
    const [first = literal(null), second = literal(null), third] = term.args;
    switch (term.op) {
      case "!":
        return { cel: `!${within(0, this.as("boolean", first))}`, kind: "boolean", looseness: 1 };
      case "&&":
      case "||":
        return infix(term.op, this.as("boolean", first), this.as("boolean", second), "boolean");
      case "in":
        return infix("in", this.#print(first), this.as("array", second), "boolean");
      case "empty":
        return infix("in", this.#print(first, "optional"), { cel: '[null, "", []]' }, "boolean");
      case "size":
        return { cel: `size(${this.#print(first).cel})`, kind: "number" };
      case "list":
        return { cel: `[${term.args.map((item) => this.#print(item).cel).join(", ")}]`, kind: "array" };
      case "text": {
        const parts = term.args.map((part) => this.#print(part));
        const texts = parts.map((part) => (part.kind === "string" ? within(1, part) : `string(${part.cel})`));
        return { cel: texts.join(" + "), kind: "string", looseness: 2 };
      }
      case "if": {
        const parts = [this.as("boolean", first), this.#print(second, use), this.#print(third ?? giveUp(), use)];
        const [test, yes, no] = parts.map((part) => within(5, part));
        return { cel: `${test} ? ${yes} : ${no}`, looseness: 6 };
      }
      default:
        return term.op in LOOSENESS ? this.#compute(term.op, first, second) : this.#compare(term.op, first, second);
    }
  }
}

/** Throws `Untranslatable`, as `read` may. */
export function celOf({ term, coerces }: Expression, kind: Kind | undefined, read: Reader): Value {
  return new Printer(read, coerces).as(kind, term);
}
