import type { Role } from "../../workflows/contract/temporal.ts";
import type { Identity } from "../../workflows/engine/core/state.ts";
import type { Batch } from "../../workflows/engine/core/storage.ts";
import type { EmbeddingCall } from "../knowledge/embeddings/metered.ts";
import type { Batch1 } from "../logic/effects/format-1.ts";
import type { ChatCall } from "../model/gateway/observers.ts";

/** One attempt at an activity. */
export interface Attempt {
  role: Role;
  type: string;
  number: number;
  instance: Identity;
  /** Those of these that its request has. */
  request: Partial<{ node: string; visit: number; tool: string; call: number } & Batch & Pick<Batch1, "records">>;
}

/** One HTTP request. `route` is the pattern of its path. */
export interface Served {
  method: string;
  route: string;
  traceparent: string | undefined;
}

/** Something that looks on. It must not throw, nor change what it is shown. */
export interface Instrument {
  activity?<T>(attempt: Attempt, run: () => Promise<T>): Promise<T>;
  /** Called inside the activity that makes the request. */
  chat?(call: ChatCall, attempt: Attempt): void;
  embedding?(call: EmbeddingCall): void;
  /** `run` gives the status. */
  request?(served: Served, run: () => Promise<number>): Promise<number>;
}

/** The code of a failure, and never its message, which may quote data. */
export function errorTypeOf(error: unknown): string {
  const { type, code, status, name } = (error ?? {}) as Record<string, unknown>;
  return String([type, code, status, name].find((one) => /^\w{1,64}$/.test(String(one ?? ""))) ?? "_OTHER");
}
