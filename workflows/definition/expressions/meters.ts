/** The library counts nothing, so a program is printed with calls that pay for each costly operation before it runs. */
import type { Environment } from "@marcbachmann/cel-js";
import { UnsignedInt } from "@marcbachmann/cel-js/evaluator";
import { patternOf } from "./pattern.ts";
import { burn, burnWhole, stepsOfText } from "./runtime/fuel.ts";

/** Each takes printed operands. */
export interface Meters {
  /** An operand that may be read in full. */
  whole(operand: string): string;
  /** An index, or a key in a map literal. */
  key(operand: string): string;
  /** The right side of `in`. */
  searched(operand: string): string;
  call(name: string, args: string[]): string;
  method(name: string, receiver: string, args: string[]): string;
}

export const UNMETERED: Meters = {
  whole: (operand) => operand,
  key: (operand) => operand,
  searched: (operand) => operand,
  call: (name, args) => `${name}(${args.join(", ")})`,
  method: (name, receiver, args) => `${receiver}.${name}(${args.join(", ")})`,
};

const LOOPS = ["all", "exists", "exists_one", "map", "filter"];
/** They take no time to speak of, and some are macros, whose arguments must stay as they are. */
const FREE = ["has", "dyn", "type", "bind", "of", "none", "or", "orValue", "hasValue", "value"];
/** A loop's body is taken to cost a step for so many of its characters. */
const BODY_CHARS_PER_STEP = 8;
const COMPARISONS_PER_STEP = 4096;
/** At worst, each character of a text meets each instruction of a pattern. */
const INSTRUCTIONS_PER_PASS = 5;

export const METERED: Meters = {
  whole: (operand) => `__read(${operand})`,
  key: (operand) => `__key(${operand})`,
  searched: (operand) => `__searched(${operand})`,
  call(name, args) {
    const paid = args.map((arg) => `__pay("${name}", ${arg}, null)`);
    return UNMETERED.call(name, FREE.includes(name) ? args : paid);
  },
  method(name, receiver, args) {
    if (FREE.includes(name)) return UNMETERED.method(name, receiver, args);
    if (LOOPS.includes(name)) {
      const steps = Math.ceil(args.join().length / BODY_CHARS_PER_STEP);
      return UNMETERED.method(name, `__loop(${receiver}, ${steps})`, args);
    }
    const [first, ...others] = args;
    if (first === undefined) return UNMETERED.method(name, `__pay("${name}", ${receiver}, null)`, []);
    if (name === "matches") return `__matches(${receiver}, ${first})`;
    return `cel.bind(__arg, ${first}, ${UNMETERED.method(name, `__pay("${name}", ${receiver}, __arg)`, ["__arg", ...others])})`;
  },
};

function sizeOf(value: unknown): number {
  if (typeof value === "string" || Array.isArray(value) || value instanceof Uint8Array) return value.length;
  if (value instanceof Map) return value.size;
  return typeof value === "object" && value !== null ? Object.keys(value).length : 0;
}

/** What a function costs, beyond reading the text that it is given. */
function stepsOf(name: string, subject: unknown, argument: unknown): number {
  const sumOf = (steps: (item: unknown) => number): number =>
    Array.isArray(subject) ? subject.reduce((sum, item) => sum + 1 + steps(item), 0) : 0;
  switch (name) {
    case "join":
      return sumOf((item) => stepsOfText(item) + stepsOfText(argument));
    case "json":
      return sizeOf(subject);
    case "contains":
      return (sizeOf(subject) * sizeOf(argument)) / COMPARISONS_PER_STEP;
    // The library counts the keys of a map literal.
    case "size":
      return typeof subject === "object" && !Array.isArray(subject) && !(subject instanceof Map) ? sizeOf(subject) : 0;
    default:
      return 0;
  }
}

export function withMeters(environment: Environment): Environment {
  return environment
    .clone()
    .registerFunction("__read(dyn): dyn", (value: unknown) => {
      burnWhole(value);
      return value;
    })
    .registerFunction("__key(dyn): dyn", (key: unknown) => {
      if (typeof key === "object" && key !== null && !(key instanceof UnsignedInt))
        throw new Error("a key or an index must be a string, a number or a boolean");
      burn(stepsOfText(key));
      return key;
    })
    .registerFunction("__searched(dyn): dyn", (value: unknown) => {
      if (Array.isArray(value)) burnWhole(value);
      return value;
    })
    .registerFunction("__loop(dyn, int): dyn", (items: unknown, steps: bigint) => {
      burn(sizeOf(items) * Number(steps));
      return items;
    })
    .registerFunction("__pay(string, dyn, dyn): dyn", (name: string, subject: unknown, argument: unknown) => {
      burn(stepsOfText(subject) + stepsOfText(argument) + stepsOf(name, subject, argument));
      return subject;
    })
    .registerFunction("__matches(dyn, dyn): bool", (text: unknown, source: unknown) => {
      if (typeof text !== "string" || typeof source !== "string")
        throw new Error("matches takes a string and a pattern");
      burn(source.length);
      const pattern = patternOf(source);
      const size = pattern.programSize();
      burn(size + stepsOfText(text) * (1 + size / INSTRUCTIONS_PER_PASS));
      return pattern.test(text);
    });
}
