import { CancellationScope, sleep } from "@temporalio/workflow";
import { summaryText } from "./activities.ts";

/** One timer that can be set again, and that leaves no rejection unhandled when it is cleared. */
export class Alarm {
  #scope: CancellationScope | undefined;

  /** Does nothing if it is already set. */
  set(ms: number, summary: string, ring: () => void): void {
    if (this.#scope) return;
    const scope = new CancellationScope();
    this.#scope = scope;
    const rang = (): void => {
      if (this.#scope !== scope) return;
      this.#scope = undefined;
      ring();
    };
    scope.run(() => sleep(Math.max(1, ms), { summary: summaryText(summary) })).then(rang, () => undefined);
  }

  clear(): void {
    this.#scope?.cancel();
    this.#scope = undefined;
  }
}
