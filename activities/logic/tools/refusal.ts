/** A call that certainly did nothing, whatever its message says of timeouts or connections. */
export class Refusal extends Error {
  /** Another attempt would be refused too. */
  readonly nonRetryable: boolean;
  /** Only a change of the configuration can help, as for a wrong key. */
  readonly isMisconfigured: boolean;
  readonly retryAfterMs: number | undefined;

  constructor(message: string, kind: "passing" | "final" | "misconfigured", retryAfterMs?: number) {
    super(message);
    this.nonRetryable = kind !== "passing";
    this.isMisconfigured = kind === "misconfigured";
    this.retryAfterMs = retryAfterMs;
  }
}
