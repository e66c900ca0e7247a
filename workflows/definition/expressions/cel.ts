/** CEL as it behaves over JSON: integers and doubles mix, and lists and branches may hold different types. */
import { type ASTNode, Environment, Optional, type ParseResult } from "@marcbachmann/cel-js";
import type { Calendars, TimeSettings } from "../time/calendar.ts";
import { calculate, Interim, negated, settled } from "./arithmetic.ts";
import { runFunction } from "./functions/all.ts";
import type { Around } from "./functions/function.ts";
import { sortedBy } from "./functions/lists.ts";
import { METERED, UNMETERED, withMeters } from "./meters.ts";
import { spelledInAscii } from "./names.ts";
import { personIn } from "./person.ts";
import { AROUND, print } from "./print.ts";
import { burn } from "./runtime/fuel.ts";
import { asList, entriesOf, JsonMap, wrongType } from "./runtime/values.ts";

/** A class, so that the library passes it along without looking inside. */
class Setting implements Around {
  readonly time: TimeSettings;
  readonly calendars: Calendars | undefined;

  constructor({ time, calendars }: Around) {
    this.time = time;
    this.calendars = calendars;
  }
}

const OPTIONS = { unlistedVariablesAreDyn: true, homogeneousAggregateLiterals: false, enableOptionalTypes: true };
/** Holds what an author writes to the library's own limits. */
const parser = new Environment(OPTIONS);

// Printing makes a program that has passed those limits deeper and longer.
const environment = new Environment({ ...OPTIONS, limits: { maxDepth: 1000, maxAstNodes: 1_000_000 } })
  .registerType("Interim", { ctor: Interim, fields: {} })
  .registerType("Setting", { ctor: Setting, fields: {} })
  .registerFunction("__calculate(string, dyn, dyn): dyn", calculate)
  .registerFunction("__negate(dyn): dyn", negated)
  .registerFunction("__settle(dyn): dyn", settled)
  .registerFunction("__call(string, dyn, dyn): dyn", runFunction)
  .registerFunction("__present(dyn): dyn", (value: unknown) =>
    value instanceof Optional ? value.orValue(null) : value,
  )
  .registerFunction("__person(dyn, dyn): dyn", personIn)
  .registerFunction("__sortedBy(dyn, dyn): dyn", (items: unknown, keys: unknown[]) => sortedBy(asList(items), keys))
  .registerFunction(
    "__mapOf(dyn): dyn",
    (pairs: [unknown, unknown][]) => new JsonMap(pairs.map(([key, value]) => [String(key), value])),
  )
  .registerFunction("__pairs(dyn): dyn", (value: unknown) => {
    const pairs = Array.isArray(value) ? value.map((item, at) => [BigInt(at), item]) : entriesOf(value);
    if (!pairs) throw wrongType("a list or a map", value);
    burn(pairs.length);
    return pairs;
  });

export function parseTree(source: string): ASTNode {
  return parser.parse(spelledInAscii(source)).ast;
}

/** Throws for an unknown function, or for operands that can never fit. */
export function compileTree(tree: ASTNode): (variables: Record<string, unknown>, around: Around) => unknown {
  const checked = environment.parse(print(tree, UNMETERED)).check();
  if (!checked.valid) throw checked.error;
  // The meters hide types from the check, so they go into a program of their own.
  let text: string | undefined;
  let kept: ParseResult | undefined;
  return (variables, around) => {
    const scope = { ...variables, [AROUND]: new Setting(around) };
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
