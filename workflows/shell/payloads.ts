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
  const json = new TextDecoder().decode(data ?? undefined);
  // Our own workers write each number as it is read back, and those must stay numbers.
  const quoted = withLongNumbersQuoted(json, (written) => losesDigits(written) && String(Number(written)) !== written);
  return quoted === json ? value : JSON.parse(quoted);
}

/** Why an argument could not be decoded, if it could not. */
export function unreadable(value: unknown): string | undefined {
  return typeof value === "object" && value !== null && UNREADABLE in value
    ? asText(value[UNREADABLE] as Json)
    : undefined;
}
