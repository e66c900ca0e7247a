import { DefaultPayloadConverter, type Payload, type PayloadConverter } from "@temporalio/common";
import { messageOf } from "../contract/errors.ts";
import type { Json } from "../contract/json.ts";
import { asText } from "../contract/text.ts";

/** No JSON can produce a symbol, so no caller can fake the marker. */
const UNREADABLE: unique symbol = Symbol.for("stepwell.unreadable");

const standard = new DefaultPayloadConverter();

/** The stock converter throws before any handler runs, which would wedge the instance. This one hands on a marker. */
export const payloadConverter: PayloadConverter = {
  toPayload: (value) => standard.toPayload(value),
  fromPayload<T>(payload: Payload): T {
    try {
      const value = standard.fromPayload<T>(payload);
      if (ArrayBuffer.isView(value)) throw new Error("it is binary, and must be JSON");
      return value;
    } catch (error) {
      return { [UNREADABLE]: messageOf(error) } as T;
    }
  },
};

/** Why an argument could not be decoded, if it could not. */
export function unreadable(value: unknown): string | undefined {
  return typeof value === "object" && value !== null && UNREADABLE in value
    ? asText(value[UNREADABLE] as Json)
    : undefined;
}
