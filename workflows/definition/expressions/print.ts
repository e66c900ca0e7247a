/** Writes a syntax tree out again as the program that the library runs, with our operators and functions in place. */
import type { ASTNode } from "@marcbachmann/cel-js";
import { isOperator } from "./arithmetic.ts";
import { callAt } from "./functions/all.ts";
import type { Meters } from "./meters.ts";
import { nameOf } from "./names.ts";
import { patternOf } from "./pattern.ts";
import { PROFILES } from "./runtime/hidden-names.ts";

/** The name in the scope under which our functions find what lies around them. */
export const AROUND = "__around";

const LOOPS = ["all", "exists", "exists_one", "existsOne", "map", "filter", "sortBy", "transformList", "transformMap"];

/** The names that a macro binds: `x` in `list.map(x, x * 2)`, or `at` and `x` in `list.all(at, x, x > at)`. */
export function boundBy(method: string, args: ASTNode[]): string[] {
  if (!LOOPS.includes(method) && method !== "bind") return [];
  const count = args.length > 2 && method !== "map" && method !== "bind" ? 2 : 1;
  return args.slice(0, count).flatMap((arg) => (arg.op === "id" ? [arg.args] : []));
}

export function print(node: ASTNode, meters: Meters): string {
  const one = (part: ASTNode): string => print(part, meters);
  const all = (nodes: ASTNode[]): string => nodes.map(one).join(", ");
  const operand = (part: ASTNode): string => (part.op === "value" ? one(part) : meters.whole(one(part)));
  const key = (part: ASTNode): string => (part.op === "value" ? one(part) : meters.key(one(part)));
  const call = callAt(node);
  // Only an author may write NaN or Infinity. From data, either would slip through every comparison.
  if (call?.name === "double" && call.args[0]?.op === "value") return `double(${all(call.args)})`;
  if (call) return `__call("${call.name}", [${all(call.args)}], ${AROUND})`;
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
      return printMethod(name, one(receiver), args, meters);
    }
    case "list":
      return `[${all(node.args)}]`;
    case "map":
      return `{${node.args.map(([name, value]) => `${key(name)}: ${one(value)}`).join(", ")}}`;
    case "?:":
      return `(${one(node.args[0])} ? dyn(${one(node.args[1])}) : dyn(${one(node.args[2])}))`;
    case "!_":
      return `(!${one(node.args)})`;
    case "-_":
    case "+":
    case "-":
    case "*":
    case "/":
    case "%":
      return `__settle(${unsettled(node, meters)})`;
    case "==":
    case "!=": {
      // A comparison ends with the smaller side, and a literal is small.
      const [left, right] = node.args.map(node.args.some(({ op }) => op === "value") ? one : operand);
      return `(__present(${left}) ${node.op} __present(${right}))`;
    }
    case "in":
      return `(__present(${operand(node.args[0])}) in dyn(${meters.searched(`__present(${one(node.args[1])})`)}))`;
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

/** Within a chain of operators, results keep all their digits. */
function unsettled(node: ASTNode, meters: Meters): string {
  if (node.op === "-_") return `__negate(${unsettled(node.args, meters)})`;
  if (!isOperator(node.op)) return print(node, meters);
  const operands = (node.args as ASTNode[]).map((operand) => unsettled(operand, meters));
  return `__calculate("${node.op}", ${operands.join(", ")})`;
}

/** The library has loops over one variable only, so the others are written in terms of those. */
function printMethod(name: string, receiver: string, args: ASTNode[], meters: Meters): string {
  const printed = args.map((arg) => print(arg, meters));
  const [first, second] = boundBy(name, args);
  const method = name === "existsOne" ? "exists_one" : name;
  if (name === "value") return `dyn(${meters.method(name, receiver, printed)})`;
  // A default stands in for a number from JSON, and must divide as that would.
  if (name === "orValue" && args[0]?.op === "value" && typeof args[0].args === "bigint")
    return `dyn(${receiver}).orValue(dyn(double(${printed[0]})))`;
  if (name === "sortBy" && args.length === 2)
    return `cel.bind(__list, ${receiver}, __sortedBy(__list, ${meters.method("map", "__list", printed)}))`;
  if (second === undefined) return meters.method(method, receiver, printed);
  const bodies = printed.slice(2);
  if (name === "transformMap") bodies.push(`[dyn(${first}), dyn(${bodies.pop()})]`);
  const bound = bodies.map((body) => `cel.bind(${first}, __pair[0], cel.bind(${second}, __pair[1], ${body}))`);
  const loop = meters.method(name.startsWith("transform") ? "map" : method, `__pairs(${receiver})`, [
    "__pair",
    ...bound,
  ]);
  return name === "transformMap" ? `__mapOf(${loop})` : loop;
}
