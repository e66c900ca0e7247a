import { isGrpcServiceError, NamespaceNotFoundError, WorkflowNotFoundError } from "@temporalio/client";
import { isStepwellError, messageOf, StepwellError } from "../../workflows/contract/errors.ts";

const GRPC = {
  cancelled: 1,
  deadline: 4,
  denied: 7,
  exhausted: 8,
  precondition: 9,
  unavailable: 14,
  unauthenticated: 16,
};

export function unreachable(address: string, cause: unknown): StepwellError {
  return new StepwellError(
    "UNAVAILABLE",
    `Temporal at ${address} cannot be reached. Start it with \`stepwell dev\`, or set TEMPORAL_ADDRESS.`,
    { cause },
  );
}

/** One of Temporal's errors as one of ours, where it has a meaning for a caller. */
export function translate(error: unknown, address: string, id: string): unknown {
  if (isStepwellError(error)) return error;
  if (error instanceof WorkflowNotFoundError) return new StepwellError("NOT_FOUND", `There is no instance "${id}".`);
  if (error instanceof NamespaceNotFoundError)
    return new StepwellError(
      "UNAVAILABLE",
      `Temporal has no namespace "${error.namespace}". Check TEMPORAL_NAMESPACE.`,
    );
  if (isStepwellError((error as Error | undefined)?.cause)) return (error as Error).cause;
  if (`${messageOf(error)} ${messageOf((error as Error | undefined)?.cause)}`.includes("encoding: binary/encrypted"))
    return new StepwellError(
      "INVALID_CONFIG",
      `Instance "${id}" is encrypted. Set STEPWELL_ENCRYPTION_KEY, or use the HTTP API.`,
    );
  const cause = error instanceof Error && isGrpcServiceError(error.cause) ? error.cause : error;
  if (!isGrpcServiceError(cause)) return error;
  const code: number = cause.code;
  if (code === GRPC.unavailable) return unreachable(address, cause);
  if (code === GRPC.denied || code === GRPC.unauthenticated) {
    return new StepwellError(
      "UNAVAILABLE",
      `Temporal at ${address} refused the credentials. Check TEMPORAL_API_KEY and TEMPORAL_TLS_*.`,
    );
  }
  if (code === GRPC.deadline || code === GRPC.cancelled || code === GRPC.precondition) {
    const workers = "Are workers running for the roles workflow and storage (`stepwell worker`)?";
    return new StepwellError("UNAVAILABLE", `Instance "${id}" did not answer in time. ${workers}`, { cause });
  }
  if (/size exceeds limit|larger than max/i.test(cause.details))
    return new StepwellError("TOO_LARGE", "That is more than Temporal carries in one message.");
  return new StepwellError(
    code === GRPC.exhausted ? "BUSY" : "INVALID_INPUT",
    `Temporal refused: ${cause.details || messageOf(cause)}`,
    { cause },
  );
}
