import { DefaultPayloadConverter, type Payload, type PayloadConverter } from "@temporalio/common";
import { messageOf } from "../contract/errors.ts";
import { losesDigits, withLongNumbersQuoted } from "../contract/exact-numbers.ts";
import type { Json } from "../contract/json.ts";
import { asText } from "../contract/text.ts";

/** No JSON can produce a symbol, so no caller can fake the marker. */
const UNREADABLE: unique symbol = Symbol.for("stepwell.unreadable");

/** Set on the globals of a run whose engine read long numbers rounded, which its replay must do again. */
const ROUNDS_NUMBERS = "stepwellRoundsNumbers";

const standard = new DefaultPayloadConverter();

/** The stock converter throws before any handler runs, which would wedge the instance. This one hands on a marker. */
export const payloadConverter: PayloadConverter = {
  toPayload: (value) => standard.toPayload(value),
  fromPayload<T>(payload: Payload): T {
    try {
      const value = standard.fromPayload<T>(payload);
      if (ArrayBuffer.isView(value)) throw new Error("it is binary, and must be JSON");
      return ROUNDS_NUMBERS in globalThis ? value : exactly(payload, value);
    } catch (error) {
      return { [UNREADABLE]: messageOf(error) } as T;
    }
  },
};

export function roundNumbersInThisRun(): void {
  Object.assign(globalThis, { [ROUNDS_NUMBERS]: true });
}

/** A client or a tool in Java or Python may send a 19-digit id as a number. It is read as text. */
function exactly<T>({ data }: Payload, value: T): T {
  if (!data?.length) return value;
  const json = new TextDecoder().decode(data);
  // A number that was a double for its writer, as our own workers' are, stays one. Python and Java end it in `.0`.
  const wasDouble = (written: string): boolean => String(Number(written)) === written.replace(/\.0$/, "");
  const quoted = withLongNumbersQuoted(json, (written) => losesDigits(written) && !wasDouble(written));
  return quoted === json ? value : JSON.parse(quoted);
}

/** Why an argument could not be decoded, if it could not. */
export function unreadable(value: unknown): string | undefined {
  return typeof value === "object" && value !== null && UNREADABLE in value
    ? asText(value[UNREADABLE] as Json)
    : undefined;
}
