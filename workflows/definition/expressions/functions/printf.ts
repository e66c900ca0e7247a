/** CEL's `"%.2f".format([x])`. It rounds as `round` does, so a text never disagrees with the amount that is paid. */
import { Duration } from "@marcbachmann/cel-js/evaluator";
import { burn, burnWhole } from "../runtime/fuel.ts";
import { asDecimal, durationText, entriesOf, isNumeric, wrongType } from "../runtime/values.ts";

const MOST_PLACES = 100;
const STEPS_PER_CLAUSE = 50;
const BASES: Record<string, number> = { b: 2, o: 8, x: 16, X: 16 };

export function printf(text: string, values: unknown[]): string {
  burnWhole(values);
  let used = 0;
  return text.replace(/%(?:\.(\d+))?(.?)/gs, (clause, places: string | undefined, letter: string) => {
    if (clause === "%%") return "%";
    burn(STEPS_PER_CLAUSE);
    if (!/^[sdfeboxX]$/.test(letter))
      throw new Error(
        `does not know "${clause}". It has %s, %d, %.2f, %e, %x, %o and %b with no width, and %% for a per cent sign`,
      );
    if (used >= values.length) throw new Error(`has no value for "${clause}": its list has ${values.length}`);
    if (Number(places) > MOST_PLACES) throw new Error(`shows ${MOST_PLACES} places at most`);
    return clauseText(letter, Number(places ?? 6), values[used++]);
  });
}

function clauseText(letter: string, places: number, value: unknown): string {
  if (letter === "s") return plainText(value);
  if (letter === "d") return asDecimal(value).toFixed();
  if (letter === "f") return asDecimal(value).toDecimalPlaces(places).toFixed(places);
  if (letter === "e")
    return asDecimal(value)
      .toExponential(places)
      .replace(/(?<=e[+-])\d$/, "0$&");
  const digits = digitsOf(letter, value);
  return letter === "X" ? digits.toUpperCase() : digits;
}

function digitsOf(letter: string, value: unknown): string {
  if (letter === "b" && typeof value === "boolean") return value ? "1" : "0";
  const bytes = typeof value === "string" ? new TextEncoder().encode(value) : value;
  if (BASES[letter] === 16 && bytes instanceof Uint8Array) {
    burn(bytes.length);
    return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  }
  if (!isNumeric(value) || !asDecimal(value).isInteger()) throw wrongType(`a whole number for %${letter}`, value);
  return BigInt(value.valueOf()).toString(BASES[letter]);
}

function plainText(value: unknown): string {
  if (isNumeric(value)) return asDecimal(value).toFixed();
  if (value instanceof Date) return value.toISOString().replace(".000Z", "Z");
  if (value instanceof Duration) return durationText(value);
  if (value instanceof Uint8Array) return new TextDecoder().decode(value);
  if (Array.isArray(value)) return `[${value.map(plainText).join(", ")}]`;
  if (typeof value !== "object" || value === null) return String(value);
  const entries = entriesOf(value)?.map((entry) => entry.map(plainText).join(": "));
  if (!entries) throw wrongType("a value that can be shown", value);
  return `{${entries.sort().join(", ")}}`;
}
