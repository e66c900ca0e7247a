import { isObject, type Json, valueAt } from "../../../workflows/contract/json.ts";
import { asText } from "../../../workflows/contract/text.ts";
import { retryAfterOf } from "../../http-headers.ts";
import { numberAt, textAt } from "../apis/fields.ts";

/** An error as a provider reported it, with an HTTP status or inside a 200. It never leaves the gateway. */
export class ProviderError extends Error {
  /** Of the response, or else the one that the error claims. */
  readonly status: number | undefined;
  /** The code, type and parameter, and the message: providers put the telling word in any of them. */
  readonly words: string;
  /** The request was turned away, so no tokens were made. */
  readonly isRefusal: boolean;
  readonly retryAfterMs: number | undefined;
  /** What the model wrote, if that is what the provider objects to. */
  readonly generation: string;

  constructor(body: Json, response?: { status: number; headers: Headers }) {
    const outer = (Array.isArray(body) ? body[0] : body) ?? "";
    const error = valueAt(outer, ["error"]) ?? valueAt(outer, ["response", "error"]) ?? outer;
    const said = asText(valueAt(error, ["message"]) ?? valueAt(error, ["detail"]) ?? error);
    // A router keeps the words of the provider behind it apart from its own.
    super([said, textAt(error, "metadata", "raw")].filter(Boolean).join(": "));
    const claimed = numberAt(error, "status_code") ?? numberAt(error, "code") ?? 0;
    this.status = response?.status ?? (claimed >= 400 && claimed < 600 ? claimed : undefined);
    this.words = [...["code", "type", "param"].map((key) => textAt(error, key)), this.message].join(" ");
    this.isRefusal = response !== undefined;
    this.retryAfterMs = response && retryAfterOf(response.headers);
    this.generation = textAt(error, "failed_generation");
  }
}

export function reportsError(body: Json): boolean {
  if (!isObject(body)) return false;
  return (
    Boolean(body.error || valueAt(body, ["response", "error"])) || body.object === "error" || body.type === "error"
  );
}
