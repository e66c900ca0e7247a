/** Follows the schemas of a definition through an expression, to find misspelt fields and values that cannot meet. */
import type { ASTNode } from "@marcbachmann/cel-js";
import { own } from "../../contract/json.ts";
import { suggest } from "../../contract/text.ts";
import { isOperator } from "../expressions/arithmetic.ts";
import { callAt } from "../expressions/functions/all.ts";
import type { Kind } from "../expressions/functions/function.ts";
import { nameOf } from "../expressions/names.ts";
import { boundBy } from "../expressions/print.ts";
import { childrenOf } from "../expressions/tree.ts";
import { COUNT, fieldOf, itemOf, misspelt, type Shape } from "./shapes.ts";

export type Names = Record<string, Shape>;
type Report = (fault: string) => void;

const LITERAL_KINDS: Record<string, Kind> = { string: "text", number: "number", bigint: "number", boolean: "boolean" };
const GIVE_TEXT = ["lowerAscii", "upperAscii", "trim", "join"];
const SIZE: Shape = { kind: "number", schema: COUNT };
const WORDS: Record<Kind, string> = {
  text: "text",
  number: "a number",
  boolean: "true or false",
  timestamp: "a timestamp",
  duration: "a duration",
  list: "a list",
  map: "a map",
};
/** By the kind that text has met. */
const TEXT_ADVICE: Partial<Record<Kind, string>> = {
  number: "Convert one with double() or string(), or leave out the quotes",
  timestamp: "Put the text into timestamp()",
  duration: "Put the text into duration(), or into timestamp() if it is a time",
  boolean: "Write true and false without quotes",
};

/** Reports each fault, and gives what is known of the expression's value. */
export function shapeAt(node: ASTNode, names: Names, report: Report): Shape {
  const one = (part: ASTNode): Shape => shapeAt(part, names, report);
  switch (node.op) {
    case "value":
      return { kind: own(LITERAL_KINDS, typeof node.args) };
    case "id":
      return own(names, nameOf(node.args)) ?? {};
    case ".":
    case ".?":
    case "[]":
    case "[?]": {
      const shape = selected(one(node.args[0]), node.args[1], one, report);
      // What follows `.?` is optional too, and has no kind until `orValue`.
      return isOptional(node) ? { ...shape, kind: undefined } : shape;
    }
    case "call":
    case "rcall":
      return resultOf(node, names, report);
    case "==":
    case "!=":
    case "<":
    case "<=":
    case ">":
    case ">=":
      compare(node.op, node.args, node.args.map(one), report);
      return { kind: "boolean" };
    case "in": {
      const [item, list] = node.args;
      const [shape, listShape] = [one(item), one(list)];
      const members = list.op === "list" ? list.args : [];
      const shapes = members.map((member) => shapeAt(member, names, () => {}));
      // A list of several kinds is meant to be one.
      if (new Set(shapes.map(({ kind }) => kind)).size === 1)
        for (const [at, member] of members.entries()) compare("==", [item, member], [shape, shapes[at] ?? {}], report);
      if (listShape.kind === "list") compare("==", [item, list], [shape, itemOf(listShape)], report);
      return { kind: "boolean" };
    }
    default: {
      const [left = {}, right = {}] = childrenOf(node).map(one);
      if (isOperator(node.op)) return computed(node.op, left, right, report);
      if (node.op === "-_") return { kind: left.kind };
      return node.op === "list" || node.op === "map" ? { kind: node.op } : {};
    }
  }
}

function isOptional(node: ASTNode): boolean {
  if (node.op === ".?" || node.op === "[?]") return true;
  return (node.op === "." || node.op === "[]") && isOptional(node.args[0]);
}

function selected(holder: Shape, selector: string | ASTNode, one: (part: ASTNode) => Shape, report: Report): Shape {
  const key = typeof selector === "string" ? nameOf(selector) : selector.op === "value" ? selector.args : one(selector);
  if (typeof key !== "string") return itemOf(holder);
  const fault = misspelt(holder, key);
  if (fault) report(fault);
  return fieldOf(holder, key);
}

function resultOf(node: ASTNode & { op: "call" | "rcall" }, names: Names, report: Report): Shape {
  const call = callAt(node);
  if (call) {
    for (const [at, arg] of call.args.entries()) {
      const { kind, name } = shapeAt(arg, names, report);
      if (name && kind === "text" && typeof call.target.example?.[at] === "number")
        report(`gives ${name}, which is text, to ${call.name}(). Convert it with double()`);
    }
    const isWhole =
      ["int", "math.ceil", "math.floor", "math.round"].includes(call.name) ||
      (call.name === "round" && call.args.length === 1);
    return { kind: call.target.gives, ...(isWhole && { schema: { type: "integer" } }) };
  }
  const [name] = node.args;
  if (node.op === "call") {
    for (const arg of node.args[1]) shapeAt(arg, names, report);
    return name === "size" ? SIZE : {};
  }
  const [, receiver, args] = node.args;
  const subject = shapeAt(receiver, names, report);
  const bound = boundBy(name, args);
  const inner = { ...names, ...Object.fromEntries(bound.map((variable) => [nameOf(variable), {}])) };
  const last = bound.at(-1);
  if (last !== undefined && name !== "bind") inner[nameOf(last)] = itemOf(subject);
  for (const arg of args.slice(bound.length)) shapeAt(arg, inner, report);
  if (name === "size") return SIZE;
  return name === "filter" || name === "sortBy"
    ? { ...subject, kind: "list" }
    : { kind: GIVE_TEXT.includes(name) ? "text" : undefined };
}

function wordsFor({ kind, name }: Shape): string {
  const words = kind ? WORDS[kind] : "";
  return name ? `${name}, which is ${words},` : words;
}

function mismatch(verb: string, left: Shape, right: Shape): string {
  const other = left.kind === "text" ? right.kind : right.kind === "text" ? left.kind : undefined;
  const advice = other && TEXT_ADVICE[other];
  return `${verb} ${wordsFor(left)} with ${wordsFor(right).replace(/,$/, "")}${advice ? `. ${advice}` : ""}`;
}

function compare(operator: string, nodes: ASTNode[], [left = {}, right = {}]: Shape[], report: Report): void {
  // Two literals are the author's own test of what CEL does, and no data can surprise them.
  if (nodes.every(({ op }) => op === "value")) return;
  if (left.kind && right.kind && left.kind !== right.kind) {
    report(mismatch("compares", left, right));
    return;
  }
  if (operator !== "==" && operator !== "!=") return;
  for (const [at, { schema, name }] of [left, right].entries()) {
    const literal = nodes[1 - at];
    if (!Array.isArray(schema?.enum) || literal?.op !== "value" || typeof literal.args !== "string") continue;
    if (!schema.enum.includes(literal.args))
      report(
        `compares ${name} with "${literal.args}", which it can never be.${suggest(literal.args, schema.enum.map(String))}`,
      );
  }
}

function computed(operator: string, left: Shape, right: Shape, report: Report): Shape {
  if (!left.kind || !right.kind) return {};
  const kinds = [left.kind, right.kind];
  if (kinds.includes("text") && left.kind !== right.kind) report(mismatch("combines", left, right));
  else if (kinds.includes("text") && operator !== "+")
    report(`uses ${operator} on text. Convert it with double() or timestamp()`);
  else if (kinds.includes("timestamp") && kinds.includes("number"))
    report(`${mismatch("combines", left, right)}. Write a duration, such as duration("3d")`);
  else if (left.kind === "timestamp") return { kind: right.kind === "timestamp" ? "duration" : "timestamp" };
  return left.kind === right.kind && left.kind !== "duration" ? { kind: left.kind } : {};
}
