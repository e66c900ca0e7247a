import { CancellationScope, sleep } from "@temporalio/workflow";
import { jsonBytes } from "../contract/json.ts";
import type { Effect } from "../engine/core/effects.ts";
import type { Identity, Settled, State } from "../engine/core/state.ts";
import type { Input } from "../engine/step.ts";
import { activityFailure, runEffect, summaryText } from "./activities.ts";
import type { Allowance } from "./allowance.ts";
import { signalInstance, startInstance } from "./children.ts";
import { runForeign } from "./foreign.ts";
import { LocalCalls } from "./local.ts";

/** Temporal allows 2,000 pending activities. */
const MOST_ACTIVITIES = 1000;

/** Runs the core's effects, each in a scope of its own so that it can be cancelled by itself. */
export class Dispatcher {
  readonly #instance: Identity;
  readonly #feed: (input: Input) => void;
  readonly #held = new Map<string, Effect>();
  readonly #running = new Map<string, { effect: Effect; scope: CancellationScope }>();
  /** Cancelling is a command too, so it waits for its share of a workflow task. */
  readonly #unwanted = new Set<CancellationScope>();
  readonly #local: LocalCalls;
  #activities = 0;

  constructor({ identity, settings }: State, feed: (input: Input) => void) {
    this.#instance = identity;
    this.#local = new LocalCalls(settings.limits.inlineValueBytes);
    this.#feed = feed;
  }

  get isQuiet(): boolean {
    return this.#activities === 0;
  }

  /** What has to cross into the next run: effects not yet started, and timers, whose deadlines are absolute. */
  get outstanding(): Effect[] {
    return [...[...this.#running.values()].map(({ effect }) => effect), ...this.#held.values()];
  }

  enqueue(effects: readonly Effect[]): void {
    for (const effect of effects) this.#held.set(effect.id, effect);
  }

  cancel(ids: readonly string[]): void {
    for (const id of ids) {
      this.#held.delete(id);
      const scope = this.#forget(id);
      if (scope) this.#unwanted.add(scope);
    }
  }

  /**
   * Stops the cancelled effects, and starts the held ones that `may` lets through.
   * False if some have to wait for the next workflow task.
   */
  start(allowance: Allowance, may: (effect: Effect) => boolean): boolean {
    for (const scope of this.#unwanted) {
      if (!allowance.take(0)) return false;
      this.#unwanted.delete(scope);
      scope.cancel();
    }
    for (const effect of this.#held.values()) {
      if (!may(effect) || (effect.type !== "timer" && this.#activities >= MOST_ACTIVITIES)) continue;
      if (!allowance.take(jsonBytes(effect.request))) return false;
      this.#held.delete(effect.id);
      this.#run(effect);
    }
    return true;
  }

  #run(effect: Effect): void {
    const scope = new CancellationScope();
    this.#running.set(effect.id, { effect, scope });
    if (effect.type !== "timer") this.#activities++;
    const settle = (settled: Settled): void => {
      if (!effect.isLocal) this.#local.endRow();
      if (this.#forget(effect.id)) this.#feed({ type: "result", effect: effect.id, settled });
    };
    scope
      .run(() => this.#perform(effect))
      .then(
        (value) => settle({ value: value ?? null }),
        (error) => settle({ failure: activityFailure(error) }),
      );
  }

  #perform(effect: Effect): Promise<unknown> {
    switch (effect.type) {
      case "timer":
        return sleep(Math.max(1, effect.request.at - Date.now()), { summary: summaryText(effect.summary) });
      case "startChild":
        return startInstance(this.#instance, effect.request, effect.summary, () =>
          this.#feed({ type: "report", id: effect.request.id, hasClosed: true }),
        );
      case "foreign":
        return runForeign(effect);
      case "signal":
        return signalInstance(this.#instance, effect.request);
      case "tool":
        return effect.isLocal ? this.#local.run(this.#instance, effect) : runEffect(this.#instance, effect);
      default:
        return runEffect(this.#instance, effect);
    }
  }

  #forget(id: string): CancellationScope | undefined {
    const running = this.#running.get(id);
    this.#running.delete(id);
    if (running && running.effect.type !== "timer") this.#activities--;
    return running?.scope;
  }
}
