/** CEL as it behaves over JSON: integers and doubles mix, and lists and branches may hold different types. */
import { type ASTNode, Environment, type ParseResult } from "@marcbachmann/cel-js";
import { estimateTokens } from "../../contract/tokens.ts";
import { burn, stepsOfText } from "./fuel.ts";
import { METERED, type Meters, UNMETERED, withMeters } from "./meters.ts";
import { patternOf } from "./pattern.ts";
import { PROFILES, personIn } from "./person.ts";

type Numeric = number | bigint;

const environment = new Environment({
  unlistedVariablesAreDyn: true,
  homogeneousAggregateLiterals: false,
  enableOptionalTypes: true,
});

const ARITHMETIC: Record<string, (a: number, b: number) => number> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "%": (a, b) => a % b,
};
for (const [operator, apply] of Object.entries(ARITHMETIC)) {
  const mixed = (a: Numeric, b: Numeric): number => apply(Number(a), Number(b));
  environment.registerOperator(`double ${operator} int: double`, mixed);
  environment.registerOperator(`int ${operator} double: double`, mixed);
  if (operator === "%") environment.registerOperator("double % double: double", mixed);
}

const TIMESTAMP = "google.protobuf.Timestamp";
environment
  .registerFunction(`string(${TIMESTAMP}): string`, (time: Date) => time.toISOString())
  .registerFunction(`timestamp(${TIMESTAMP}): ${TIMESTAMP}`, (time: Date) => time)
  .registerFunction("__plus(dyn, dyn): dyn", (a: unknown, b: unknown) => {
    const areLists = Array.isArray(a) && Array.isArray(b);
    burn(areLists ? a.length + b.length : stepsOfText(a) + stepsOfText(b));
    return areLists ? [...a, ...b] : plus({ a, b });
  })
  .registerFunction("__whole(dyn): dyn", (n: unknown) => (Number.isInteger(n) ? BigInt(n as number) : n));
const plus = environment.parse("a + b");

const LONGEST_RANGE = 100_000;
const STEPS_PER_NUMBER = 4;
environment
  .registerFunction("tokens(string): int", (text: string) => BigInt(estimateTokens(text)))
  .registerFunction("__person(dyn, dyn): dyn", personIn)
  .registerFunction("list.flatten(): list", (list: unknown[]) => list.flat())
  .registerFunction("range(dyn): list<int>", (count: unknown) => {
    const length = typeof count === "bigint" ? Number(count) : count;
    if (typeof length !== "number" || !Number.isInteger(length) || length < 0 || length > LONGEST_RANGE)
      throw new Error(`range takes a whole number from 0 to ${LONGEST_RANGE}`);
    burn(STEPS_PER_NUMBER * length);
    return Array.from({ length }, (_, at) => BigInt(at));
  });

/** Methods whose numeric arguments must be integers, although every number that comes from JSON is a double. */
const TAKES_INTEGERS = new Set(["substring", "indexOf", "lastIndexOf", "split"]);

/** One that is never closed takes the rest of the text, which would otherwise be searched again from each quote. */
export const STRING_LITERAL =
  /(?:\b[rR](?:"[^"\n]*"|'[^'\n]*'))|"""[\s\S]*?"""|'''[\s\S]*?'''|"(?:\\[\s\S]?|[^"\\])*(?:"|$)|'(?:\\[\s\S]?|[^'\\])*(?:'|$)/;
const LITERAL_OR_LETTER = new RegExp(`${STRING_LITERAL.source}|((?![a-zA-Z])[\\p{L}\\p{M}])`, "gu");

/** CEL's names are ASCII. Other letters are spelled out for its parser, and `nameOf` gives them back. */
export function parseTree(source: string): ASTNode {
  const ascii = source.replace(LITERAL_OR_LETTER, (text, letter?: string) =>
    letter ? `_U${letter.codePointAt(0)?.toString(16)}_` : text,
  );
  return environment.parse(ascii).ast;
}

export function nameOf(spelled: string): string {
  return spelled.replace(/_U([0-9a-f]{2,5})_/g, (_, hex: string) => String.fromCodePoint(Number.parseInt(hex, 16)));
}

/** Throws for an unknown function, or for operands that can never fit. */
export function compileTree(tree: ASTNode): (scope: Record<string, unknown>) => unknown {
  const checked = environment.parse(print(tree, UNMETERED)).check();
  if (!checked.valid) throw checked.error;
  // The meters hide types from the check, so they go into a program of their own.
  let text: string | undefined;
  let kept: ParseResult | undefined;
  return (scope) => {
    metering ??= withMeters(environment);
    text ??= print(tree, METERED);
    if (kept) return kept(scope);
    const program = metering.parse(text);
    if (!BINDING.test(text)) kept = program;
    return program(scope);
  };
}

/** The library leaves the last scope of a loop or a binding on the program, where an instance's data would outlive it. */
const BINDING = /__loop\(|\.bind\(/;

let metering: Environment | undefined;

function print(node: ASTNode, meters: Meters): string {
  const one = (part: ASTNode): string => print(part, meters);
  const all = (nodes: ASTNode[]): string => nodes.map(one).join(", ");
  const operand = (part: ASTNode): string => (part.op === "value" ? one(part) : meters.whole(one(part)));
  const key = (part: ASTNode): string => (part.op === "value" ? one(part) : meters.key(one(part)));
  switch (node.op) {
    case "value":
      return `(${node.input.slice(node.start, node.end)})`;
    case "id":
      return node.args;
    case ".":
    case ".?":
      return `${one(node.args[0])}[${node.op.slice(1)}${JSON.stringify(nameOf(node.args[1]))}]`;
    case "[]":
    case "[?]":
      return `${one(node.args[0])}${node.op.slice(0, -1)}${key(node.args[1])}]`;
    case "call": {
      const [name, args] = node.args;
      if (name === "has" && args[0]?.op === ".") return `${optional(args[0], meters)}.hasValue()`;
      if (name === "person" && args.length === 1) return meters.call("__person", [PROFILES, ...args.map(one)]);
      return meters.call(name, args.map(one));
    }
    case "rcall": {
      const [name, receiver, args] = node.args;
      if (name === "matches" && args[0]?.op === "value" && typeof args[0].args === "string") patternOf(args[0].args);
      const printed = args.map((arg) => (TAKES_INTEGERS.has(name) ? `__whole(${one(arg)})` : one(arg)));
      return meters.method(name, one(receiver), printed);
    }
    case "list":
      return `[${all(node.args)}]`;
    case "map":
      return `{${node.args.map(([name, value]) => `${key(name)}: ${one(value)}`).join(", ")}}`;
    case "?:":
      return `(${one(node.args[0])} ? dyn(${one(node.args[1])}) : dyn(${one(node.args[2])}))`;
    case "!_":
    case "-_":
      return `(${node.op[0]}${one(node.args)})`;
    case "+":
      return `__plus(${all(node.args)})`;
    case "==":
    case "!=": {
      // A comparison ends with the smaller side, and a literal is small.
      const [left, right] = node.args.map(node.args.some(({ op }) => op === "value") ? one : operand);
      return `(dyn(${left}) ${node.op} dyn(${right}))`;
    }
    case "in":
      return `(dyn(${operand(node.args[0])}) in dyn(${meters.searched(one(node.args[1]))}))`;
    case "<":
    case "<=":
    case ">":
    case ">=":
      return `(${operand(node.args[0])} ${node.op} ${operand(node.args[1])})`;
    default:
      return `(${one(node.args[0])} ${node.op} ${one(node.args[1])})`;
  }
}

function optional(node: ASTNode, meters: Meters): string {
  if (node.op !== ".") return print(node, meters);
  return `${optional(node.args[0], meters)}[?${JSON.stringify(nameOf(node.args[1]))}]`;
}
