/** CEL as it behaves over JSON: integers and doubles mix, and lists and branches may hold different types. */
import { type ASTNode, Environment } from "@marcbachmann/cel-js";
import { estimateTokens } from "../context/tokens.ts";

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
  .registerFunction("__plus(dyn, dyn): dyn", (a: unknown, b: unknown) =>
    Array.isArray(a) && Array.isArray(b) ? [...a, ...b] : plus({ a, b }),
  )
  .registerFunction("__whole(dyn): dyn", (n: unknown) => (Number.isInteger(n) ? BigInt(n as number) : n));
const plus = environment.parse("a + b");

const LONGEST_RANGE = 100_000;
environment
  .registerFunction("tokens(string): int", (text: string) => BigInt(estimateTokens(text)))
  .registerFunction("list.flatten(): list", (list: unknown[]) => list.flat())
  .registerFunction("range(dyn): list<int>", (count: unknown) => {
    const length = typeof count === "bigint" ? Number(count) : count;
    if (typeof length !== "number" || !Number.isInteger(length) || length < 0 || length > LONGEST_RANGE)
      throw new Error(`range takes a whole number from 0 to ${LONGEST_RANGE}`);
    return Array.from({ length }, (_, at) => BigInt(at));
  });

/** Methods whose numeric arguments must be integers, although every number that comes from JSON is a double. */
const TAKES_INTEGERS = new Set(["substring", "indexOf", "lastIndexOf", "split"]);

export const STRING_LITERAL =
  /(?:\b[rR](?:"[^"\n]*"|'[^'\n]*'))|"""[\s\S]*?"""|'''[\s\S]*?'''|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'/;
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
  const program = environment.parse(print(tree));
  const checked = program.check();
  if (!checked.valid) throw checked.error;
  return program;
}

function print(node: ASTNode): string {
  const all = (nodes: ASTNode[]): string => nodes.map(print).join(", ");
  switch (node.op) {
    case "value":
      return `(${node.input.slice(node.start, node.end)})`;
    case "id":
      return node.args;
    case ".":
    case ".?":
      return `${print(node.args[0])}[${node.op.slice(1)}${JSON.stringify(nameOf(node.args[1]))}]`;
    case "[]":
    case "[?]":
      return `${print(node.args[0])}${node.op.slice(0, -1)}${print(node.args[1])}]`;
    case "call": {
      const [name, args] = node.args;
      return name === "has" && args[0]?.op === "." ? `${optional(args[0])}.hasValue()` : `${name}(${all(args)})`;
    }
    case "rcall": {
      const [name, receiver, args] = node.args;
      const printed = args.map((arg) => (TAKES_INTEGERS.has(name) ? `__whole(${print(arg)})` : print(arg)));
      return `${print(receiver)}.${name}(${printed.join(", ")})`;
    }
    case "list":
      return `[${all(node.args)}]`;
    case "map":
      return `{${node.args.map(([key, value]) => `${print(key)}: ${print(value)}`).join(", ")}}`;
    case "?:":
      return `(${print(node.args[0])} ? dyn(${print(node.args[1])}) : dyn(${print(node.args[2])}))`;
    case "!_":
    case "-_":
      return `(${node.op[0]}${print(node.args)})`;
    case "+":
      return `__plus(${all(node.args)})`;
    case "==":
    case "!=":
    case "in":
      return `(dyn(${print(node.args[0])}) ${node.op} dyn(${print(node.args[1])}))`;
    default:
      return `(${print(node.args[0])} ${node.op} ${print(node.args[1])})`;
  }
}

function optional(node: ASTNode): string {
  return node.op === "." ? `${optional(node.args[0])}[?${JSON.stringify(nameOf(node.args[1]))}]` : print(node);
}
