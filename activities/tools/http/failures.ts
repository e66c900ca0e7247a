/** What an HTTP failure says about the work: that nothing was done, or that nobody knows. */
import { messageOf, StepwellError } from "../../../workflows/contract/errors.ts";
import { isLostConnection } from "../../../workflows/contract/lost-connection.ts";
import { retryAfterOf } from "../../http-headers.ts";
import { Refusal } from "../../logic/tools/refusal.ts";

const TRY_LATER = [408, 425, 429, 503];
/** Envoy answers 503 also when the service had the request, and then hung up. */
const PASSED_ON = /reset reason: (connection termination|remote reset|protocol error)/i;

/** Undefined if the status leaves open whether the work was done, as 500, 502 and 504 do. */
export function refusalOf({ status, headers }: Response, message: string): Refusal | undefined {
  if (status === 503 && PASSED_ON.test(message)) return undefined;
  if (TRY_LATER.includes(status)) return new Refusal(message, "passing", retryAfterOf(headers));
  if (status === 401) return new Refusal(message, "misconfigured");
  // Some services, such as GitHub, report a rate limit as 403.
  if (status === 403 && headers.has("retry-after")) return new Refusal(message, "passing", retryAfterOf(headers));
  return (status >= 400 && status < 500) || status === 501 ? new Refusal(message, "final") : undefined;
}

/** For a request that may have arrived. A read can simply be made again. */
export function inDoubt(isWrite: boolean, message: string): Error {
  return isWrite ? new StepwellError("OUTCOME_UNKNOWN", message) : new Error(message);
}

/** For what `fetch` throws. */
export function connectionFailure(error: unknown, service: string, isWrite: boolean): Error {
  if (error instanceof Refusal) return error;
  const neverLeft = messageOf(error) === "fetch failed" && !isLostConnection(error);
  if (!neverLeft) return inDoubt(isWrite, `The connection to ${service} broke: ${causeOf(error)}`);
  return new Refusal(`No request reached ${service}: ${causeOf(error)}`, "passing");
}

/** `fetch` says only "fetch failed", and keeps the reason as its cause. */
export function causeOf(error: unknown): string {
  const cause = error instanceof Error ? error.cause : undefined;
  return cause instanceof Error ? cause.message || String((cause as NodeJS.ErrnoException).code) : messageOf(error);
}
