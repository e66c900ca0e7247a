/** What can be read off an expression's syntax tree. */
import type { ASTNode } from "@marcbachmann/cel-js";
import { callAt } from "./functions/all.ts";
import { nameOf } from "./names.ts";
import { boundBy } from "./print.ts";
import { PROFILES } from "./runtime/hidden-names.ts";

export function childrenOf(node: ASTNode): ASTNode[] {
  if (node.op === "value") return [];
  return callAt(node)?.args ?? [node.args].flat(3).filter((child): child is ASTNode => typeof child !== "string");
}

export function pathOf(node: ASTNode): string[] | undefined {
  if (node.op === "id") return [nameOf(node.args)];
  if (node.op !== "." && node.op !== ".?" && node.op !== "[]" && node.op !== "[?]") return undefined;
  const [target, field] = node.args;
  const key = typeof field === "string" ? nameOf(field) : field.op === "value" ? field.args : undefined;
  const parent = pathOf(target);
  return parent && (typeof key === "string" || typeof key === "bigint") ? [...parent, String(key)] : undefined;
}

const BUILT_IN_NAMES = "int uint double string bool bytes list map type null_type cel optional google".split(" ");

/** The paths that it reads, other than those that start with a `bound` name. */
export function citations(node: ASTNode, bound: string[]): string[][] {
  const path = pathOf(node);
  if (path) return [...bound, ...BUILT_IN_NAMES].includes(path[0] ?? "") ? [] : [path];
  if (node.op === "value") return [];
  const call = callAt(node);
  if (call) {
    const hidden = call.target.reads?.(call.args.length) ?? [];
    return [...hidden.map((name) => [name]), ...call.args.flatMap((arg) => citations(arg, bound))];
  }
  if (node.op === "rcall") {
    const [method, receiver, args] = node.args;
    const inner = [...bound, ...boundBy(method, args).map(nameOf)];
    return [...citations(receiver, bound), ...args.flatMap((arg) => citations(arg, inner))];
  }
  const own = node.op === "call" && node.args[0] === "person" ? [[PROFILES]] : [];
  return [...own, ...childrenOf(node).flatMap((child) => citations(child, bound))];
}
