import { StepwellError } from "../../client/index.ts";

/** An error that another attempt cannot mend. A tool that throws it is not retried, and keeps the code. */
export function refusal(code: string, message: string): StepwellError {
  return Object.assign(new StepwellError(code, message), { nonRetryable: true });
}
