/** Runs a user's function (a tool, a compensation or a hook) under a deadline, and gives its failure a code. */
import { isNonRetryable, messageOf, misconfigured, StepwellError } from "../../workflows/contract/errors.ts";
import { codeOfFailure } from "../logic/tools/policy.ts";
import { Refusal } from "../logic/tools/refusal.ts";
import { PassingFault, withDeadline } from "../runtime.ts";

/** Whether there is another attempt is for the workflow to say, unless the error has `nonRetryable: true`. */
export function calling(
  what: string,
  timeoutMs: number,
  code: string,
  run: (signal: AbortSignal) => unknown,
  isWrite = false,
): Promise<unknown> {
  return withDeadline(timeoutMs, what, async (signal) => {
    try {
      return await run(signal);
    } catch (error) {
      const reported = codeOfFailure(error, code, isWrite);
      const message = `${what} failed: ${messageOf(error)}`;
      const refusal = error instanceof Refusal ? error : undefined;
      if (refusal?.isMisconfigured && code === "TOOL_FAILED") throw misconfigured(code, message);
      if (isNonRetryable(error)) throw new StepwellError(reported, message);
      throw new PassingFault(reported, message, refusal?.retryAfterMs);
    }
  });
}
