/** Runs the parts of an expression that need no data, to find those that fail whenever they are reached. */
import type { ASTNode } from "@marcbachmann/cel-js";
import { messageOf } from "../../contract/errors.ts";
import { excerpt } from "../../contract/text.ts";
import { compileTree } from "../expressions/cel.ts";
import { type Call, callAt, runFunction } from "../expressions/functions/all.ts";
import type { Around } from "../expressions/functions/function.ts";
import { sharingFuel } from "../expressions/runtime/fuel.ts";
import { childrenOf } from "../expressions/tree.ts";

const LONGEST_CAUSE = 300;

/** `calendars` are the names of those that are configured, if that is known. */
export function failingLiterals(tree: ASTNode, calendars: string[] | undefined): string[] {
  const faults: string[] = [];
  const visit = (node: ASTNode): void => {
    const before = faults.length;
    for (const child of childrenOf(node)) visit(child);
    if (faults.length > before) return;
    if (dropsFraction(node))
      faults.push("divides two ints, which drops the fraction. Write one with a point, such as 100.0, or use round()");
    try {
      sharingFuel(() => tryOut(node, calendars));
    } catch (error) {
      faults.push(`can never be evaluated: ${excerpt(messageOf(error).split("\n")[0] ?? "", LONGEST_CAUSE)}`);
    }
  };
  visit(tree);
  return faults;
}

/** Such as `19 / 100` or `int(price * 100) / 100`, which nobody writes to get a whole number. */
function dropsFraction(node: ASTNode): boolean {
  if (node.op !== "/") return false;
  const [dividend, { op, args: divisor }] = node.args;
  if (op !== "value" || typeof divisor !== "bigint" || divisor === 0n) return false;
  if (dividend.op === "value") return typeof dividend.args === "bigint" && dividend.args % divisor !== 0n;
  const call = callAt(dividend);
  return call?.name === "int" && call.args[0]?.op === "*";
}

/** A value, a negative number, or a list of those. Nothing larger is run, so that checking stays quick. */
function isLiteral(node: ASTNode): boolean {
  if (node.op === "list") return node.args.every(({ op }) => op === "value");
  return node.op === "value" || (node.op === "-_" && node.args.op === "value");
}

function valueOfLiteral(node: ASTNode): unknown {
  return node.op === "value" ? node.args : compileTree(node)({}, { time: {}, calendars: {} });
}

function tryOut(node: ASTNode, calendars: string[] | undefined): void {
  if ((node.op === "/" || node.op === "%") && node.args[1].op === "value" && Number(node.args[1].args) === 0)
    throw new Error("division by zero");
  const call = callAt(node);
  if (call?.name === "double") return void (call.args.every(isLiteral) && valueOfLiteral(node));
  const args = call && argumentsFor(call);
  if (!call || !args) return;
  const names = calendars ?? args.filter((arg) => typeof arg === "string");
  const around: Around = { time: {}, calendars: Object.fromEntries(names.map((name) => [name, {}])) };
  runFunction(call.name, args, around);
}

/** The call's literals, with an example in the place of anything else. */
function argumentsFor({ target, args }: Call): unknown[] | undefined {
  if (!args.some(isLiteral) || (!target.example && !args.every(isLiteral))) return undefined;
  return args.map((arg, at) => (isLiteral(arg) ? valueOfLiteral(arg) : target.example?.[at]));
}
