/**
 * Temporal lets a workflow have ten updates in flight. It refuses one more, and in doing so drops those that the workflow
 * has not yet accepted, so senders that keep trying can stop all of them from getting through. The commands that one
 * process sends to an instance therefore wait for their turn here.
 */
import { setTimeout as delay } from "node:timers/promises";
import { defaultGrpcRetryOptions, type GrpcRetryOptions, isGrpcServiceError } from "@temporalio/client";
import { hasCode, StepwellError } from "../../workflows/contract/errors.ts";

/** This leaves room for another process's command. */
const AT_ONCE = 8;
const MOST_WAITING = 1000;
const PAUSE_MS = { first: 500, longest: 8000, inAll: 60_000 };
const REFUSED = /in-flight update/i;
const DROPPED = /update was aborted/i;

/** An update's outcome when Temporal has not taken it. */
export const NO_ROOM: unique symbol = Symbol("no room");

/** Sends an update until Temporal has room for it. */
export type Insist = <T>(update: () => Promise<T | typeof NO_ROOM>) => Promise<T>;

/** The commands for one instance. */
interface Line {
  running: number;
  waiting: { go(): void; fail(error: unknown): void }[];
  /** Once other processes have crowded the instance, these commands go one at a time. This is the last of them. */
  last?: Promise<unknown>;
}

export class Turns {
  readonly #lines = new Map<string, Line>();

  /** Runs `send` once the commands that came before it, for the same instance, have made room. */
  async take<T>(id: string, send: (insist: Insist) => Promise<T>): Promise<T> {
    const line: Line = this.#lines.get(id) ?? { running: 0, waiting: [] };
    this.#lines.set(id, line);
    if (line.waiting.length >= MOST_WAITING)
      throw new StepwellError("BUSY", `${MOST_WAITING} commands are already waiting for instance "${id}".`);
    if (line.running < AT_ONCE) line.running++;
    else await new Promise<void>((go, fail) => line.waiting.push({ go, fail }));
    try {
      return await send((update) => insist(line, update));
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

async function insist<T>(line: Line, update: () => Promise<T | typeof NO_ROOM>): Promise<T> {
  const outcome = line.last ? NO_ROOM : await update();
  if (outcome !== NO_ROOM) return outcome;
  const mine = (line.last ?? delay(PAUSE_MS.first)).then(() => withGrowingPauses(update));
  line.last = mine.catch(() => undefined);
  return mine;
}

async function withGrowingPauses<T>(update: () => Promise<T | typeof NO_ROOM>): Promise<T> {
  const deadline = Date.now() + PAUSE_MS.inAll;
  for (let pause = PAUSE_MS.first; Date.now() < deadline; pause = Math.min(2 * pause, PAUSE_MS.longest)) {
    const outcome = await update();
    if (outcome !== NO_ROOM) return outcome;
    await delay(pause * (1 + Math.random()));
  }
  throw new StepwellError("BUSY", "The instance is busy with other commands. Send this one again.");
}

/** Whether an update has failed because of the others. */
export function foundNoRoom(error: unknown): boolean {
  const cause = error instanceof Error ? error.cause : undefined;
  return isGrpcServiceError(cause) && (REFUSED.test(cause.details) || DROPPED.test(cause.details));
}

/** The SDK's own, except that an update for which there was no room is left to `insist`. */
export function retryOptions(): GrpcRetryOptions {
  const usual = defaultGrpcRetryOptions();
  return {
    ...usual,
    retryableDecider: (attempt, status) => !REFUSED.test(status.details) && usual.retryableDecider(attempt, status),
  };
}
