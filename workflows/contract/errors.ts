/** The engine's stable codes. An `end` node's `error` adds codes of the author's own. */
export type ErrorCode =
  | "INVALID_COMMAND"
  | "INVALID_INPUT"
  | "INVALID_DEFINITION"
  | "INVALID_CONFIG"
  | "INVALID_TARGET"
  | "INVALID_OUTPUT"
  | "UNKNOWN_PROCESS"
  | "UNKNOWN_TOOL"
  | "NOT_FOUND"
  | "UNAUTHENTICATED"
  | "INSTANCE_OPEN"
  | "BLOCKED"
  | "NOT_LEARNED"
  | "ALREADY_EXISTS"
  | "FORBIDDEN"
  | "TASK_CLOSED"
  | "INSTANCE_CLOSED"
  | "IRREVERSIBLE"
  | "VERSION_CONFLICT"
  | "INVALID_PATCH"
  | "RELEASE_BLOCKED"
  | "NOT_RELEASED"
  | "OUTCOME_UNKNOWN"
  | "TOO_LARGE"
  | "BUSY"
  | "TIMEOUT"
  | "MAX_VISITS"
  | "MAX_SEND_BACKS"
  | "NOT_AWAITED"
  | "NO_ASSIGNEE"
  | "VOTE_SPLIT"
  | "NO_RULE"
  | "RULES_OVERLAP"
  | "POLICY_CHANGED"
  | "EXPRESSION_FAILED"
  | "MODEL_FAILED"
  | "CONTEXT_OVERFLOW"
  | "BUDGET_EXCEEDED"
  | "MAX_TURNS"
  | "MAX_TOOL_ERRORS"
  | "TOOL_FAILED"
  | "TOOL_REJECTED"
  | "COMPENSATION_FAILED"
  | "MERGE_CONFLICT"
  | "HOOK_REFUSED"
  | "HOOK_FAILED"
  | "CONTEXT_LOST"
  | "CONTEXT_DEGRADED"
  | "INSTANCE_RESET"
  | "DAMAGED"
  | "UNAVAILABLE"
  | "CANCELLED"
  | "TERMINATED"
  | "INTERNAL";

/** An error as data: what crosses Temporal, HTTP and the sandbox. */
export interface Failure {
  code: string;
  message: string;
  /** For the engine's own use: which of several things failed, such as whose budget. */
  about?: string;
}

/** An error with a stable code. Match with `hasCode`: classes do not cross the workflow sandbox. */
export class StepwellError extends Error implements Failure {
  override readonly name = "StepwellError";
  readonly code: string;
  declare about?: string;

  constructor(code: ErrorCode | (string & {}), message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export function isStepwellError(error: unknown): error is StepwellError {
  return typeof error === "object" && error !== null && "name" in error && error.name === "StepwellError";
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is StepwellError {
  return isStepwellError(error) && (codes as string[]).includes(error.code);
}

export function messageOf(error: unknown): string {
  return typeof error === "object" && error !== null && "message" in error ? String(error.message) : String(error);
}

/** Keeps the code of one of our errors, and gives any other the code `otherwise`. */
export function failureOf(error: unknown, otherwise: ErrorCode = "INTERNAL"): Failure {
  if (!isStepwellError(error)) return { code: otherwise, message: messageOf(error) };
  return { code: error.code, message: error.message, ...(error.about !== undefined && { about: error.about }) };
}

export function errorOf({ code, message, about }: Failure): StepwellError {
  return Object.assign(new StepwellError(code, message), about !== undefined && { about });
}

const CONFIGURATION = "configuration";
const CONFIGURATION_CODES = ["UNKNOWN_TOOL", "UNKNOWN_PROCESS", "NO_ASSIGNEE", "INVALID_CONFIG"];

/** For a fault of the configuration whose code can have other causes too, such as `MODEL_FAILED` for a wrong key. */
export function misconfigured(code: ErrorCode, message: string): StepwellError {
  return errorOf({ code, message, about: CONFIGURATION });
}

/** Such a fault says nothing about the business, so it is always an incident, and never takes an `onError` route. */
export function isConfigurationFault({ code, about }: Failure): boolean {
  return about === CONFIGURATION || CONFIGURATION_CODES.includes(code);
}

/** How a tool or a hook says that trying again would not help. */
export function isNonRetryable(error: unknown): boolean {
  return typeof error === "object" && error !== null && "nonRetryable" in error && error.nonRetryable === true;
}
