/**
 * Temporal lets a workflow have ten updates in flight. It refuses one more, and in doing so drops those that the workflow
 * has not yet accepted, so senders that keep trying can stop all of them from getting through. The commands that one
 * process sends to an instance therefore wait for their turn here.
 */
import { defaultGrpcRetryOptions, type GrpcRetryOptions, isGrpcServiceError } from "@temporalio/client";
import { hasCode, StepwellError } from "../../workflows/contract/errors.ts";

/** This leaves room for another process's command. */
const AT_ONCE = 8;
const MOST_WAITING = 1000;
const REFUSED = /in-flight update/i;
const DROPPED = /update was aborted/i;

/** What the commands for one instance know together, for as long as any is under way. */
export interface Traffic {
  /** Other processes are sending too, and Temporal has had no room for an update. */
  isCrowded: boolean;
}

interface Line extends Traffic {
  running: number;
  waiting: { go(): void; fail(error: unknown): void }[];
}

export class Turns {
  readonly #lines = new Map<string, Line>();

  /** Runs `send` once the commands that came before it, for the same instance, have made room. */
  async take<T>(id: string, send: (traffic: Traffic) => Promise<T>): Promise<T> {
    const line = this.#lines.get(id) ?? { running: 0, isCrowded: false, waiting: [] };
    this.#lines.set(id, line);
    if (line.waiting.length >= MOST_WAITING)
      throw new StepwellError("BUSY", `${MOST_WAITING} commands are already waiting for instance "${id}".`);
    if (line.running < AT_ONCE) line.running++;
    else await new Promise<void>((go, fail) => line.waiting.push({ go, fail }));
    try {
      return await send(line);
    } catch (error) {
      // Those behind it would each wait as long again, only to hear the same.
      if (hasCode(error, "UNAVAILABLE") && error.cause) for (const { fail } of line.waiting.splice(0)) fail(error);
      throw error;
    } finally {
      const next = line.waiting.shift();
      if (next) next.go();
      else if (--line.running === 0) this.#lines.delete(id);
    }
  }
}

/** Whether an update has failed because of the others. */
export function foundNoRoom(error: unknown): boolean {
  const cause = error instanceof Error ? error.cause : undefined;
  return isGrpcServiceError(cause) && (REFUSED.test(cause.details) || DROPPED.test(cause.details));
}

/** The SDK's own, except that an update for which there was no room is not sent again. */
export function retryOptions(): GrpcRetryOptions {
  const usual = defaultGrpcRetryOptions();
  return {
    ...usual,
    retryableDecider: (attempt, status) => !REFUSED.test(status.details) && usual.retryableDecider(attempt, status),
  };
}
