/** Every function that Stepwell defines, and how a call in a syntax tree finds its own. */
import type { ASTNode } from "@marcbachmann/cel-js";
import { messageOf } from "../../../contract/errors.ts";
import { own } from "../../../contract/json.ts";
import { likelySpelling } from "../../../contract/text.ts";
import { burn, stepsOfText } from "../runtime/fuel.ts";
import { CONVERSIONS } from "./conversions.ts";
import type { Around, CelFunction, Functions } from "./function.ts";
import { LISTS } from "./lists.ts";
import { LOCALE } from "./locale.ts";
import { MATH } from "./math.ts";
import { STRINGS } from "./strings.ts";
import { TIME } from "./time.ts";

const FUNCTIONS: Functions = { ...CONVERSIONS, ...STRINGS, ...LISTS, ...MATH, ...TIME, ...LOCALE };
const NAMESPACES = ["math", "lists", "sets", "strings"];
/** The library's functions and macros, and those that `print.ts` rewrites. */
const OTHERS = `has dyn type bool size bytes uint person .size .startsWith .endsWith .contains .matches .lowerAscii
  .upperAscii .trim .join .json .hex .string .base64 .at .all .exists .exists_one .existsOne .map .filter .sortBy
  .transformList .transformMap .bind .of .none .or .orValue .hasValue .value`.split(/\s+/);
/** What other languages call them. */
const INSTEAD: Record<string, string> = {
  len: "size",
  ".length": ".size",
  ".includes": ".contains",
  ".toLowerCase": ".lowerAscii",
  ".toUpperCase": ".upperAscii",
  ".toString": "string",
  ".toFixed": "formatNumber",
  max: "math.greatest",
  min: "math.least",
  "math.max": "math.greatest",
  "math.min": "math.least",
  date: "timestamp",
};

export interface Call {
  name: string;
  target: CelFunction;
  /** A method's receiver is the first. */
  args: ASTNode[];
}

/** Undefined unless the node calls a function of ours. Throws for a name that nobody defines, or a wrong count. */
export function callAt(node: ASTNode): Call | undefined {
  const written = writtenCall(node);
  if (!written) return undefined;
  const { name, args } = written;
  const target = own(FUNCTIONS, name);
  if (!target) {
    if (OTHERS.includes(name)) return undefined;
    throw new Error(`there is no function ${shown(name)}${suggestionFor(name)}`);
  }
  const receivers = Number(name.startsWith("."));
  const [least = 0, most = 0] = target.takes.map((count) => count - receivers);
  const count = args.length - receivers;
  if (count >= least && count <= most) return { name, target, args };
  const wanted = least === most ? least : Number.isFinite(most) ? `${least} to ${most}` : `${least} or more`;
  throw new Error(`${shown(name)} takes ${wanted} argument${most === 1 ? "" : "s"}, and got ${count}`);
}

function writtenCall(node: ASTNode): { name: string; args: ASTNode[] } | undefined {
  if (node.op === "call") return { name: node.args[0], args: node.args[1] };
  if (node.op !== "rcall") return undefined;
  const [method, receiver, args] = node.args;
  const asMethod = { name: `.${method}`, args: [receiver, ...args] };
  if (receiver.op !== "id" || !NAMESPACES.includes(receiver.args)) return asMethod;
  // A loop's variable may be called `lists` too.
  const name = `${receiver.args}.${method}`;
  const isMethod = asMethod.name in FUNCTIONS || OTHERS.includes(asMethod.name);
  return name in FUNCTIONS || !isMethod ? { name, args } : asMethod;
}

function shown(name: string): string {
  return `${name}()`;
}

function suggestionFor(name: string): string {
  const names = [...Object.keys(FUNCTIONS), ...OTHERS];
  const lastPart = (one: string): string | undefined => one.split(".").at(-1);
  const likely =
    own(INSTEAD, name) ?? names.find((one) => lastPart(one) === lastPart(name)) ?? likelySpelling(name, names);
  return likely === undefined ? "" : `. Did you mean ${shown(likely)}?`;
}

export function runFunction(name: string, args: unknown[], around: Around): unknown {
  burn(args.reduce((steps: number, arg) => steps + stepsOfText(arg), 1));
  try {
    return own(FUNCTIONS, name)?.run(args, around);
  } catch (error) {
    // Once the fuel is spent, this throws that error again, as it is.
    burn(0);
    throw new Error(`${shown(name)} ${messageOf(error)}`);
  }
}
