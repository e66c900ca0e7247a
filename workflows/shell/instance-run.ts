import { allHandlersFinished, condition, setCurrentDetails, workflowInfo } from "@temporalio/workflow";
import type { Answer } from "../contract/commands.ts";
import { jsonBytes } from "../contract/json.ts";
import type { Definition } from "../definition/schema.ts";
import type { Effect } from "../engine/core/effects.ts";
import type { State } from "../engine/core/state.ts";
import type { Instance } from "../engine/core/step-context.ts";
import { type Input, isFinished, step } from "../engine/step.ts";
import { BEHAVIOURS } from "../nodes/behaviours.ts";
import { Alarm } from "./alarm.ts";
import { Allowance } from "./allowance.ts";
import type { Beginning, Carried } from "./begin.ts";
import { currentDetails } from "./details.ts";
import { Dispatcher } from "./dispatcher.ts";
import { Outbox } from "./outbox.ts";
import { Visibility } from "./visibility.ts";

const CARRIED_DEFINITION_BYTES = 64 * 1024;

/** One run of an instance: feeds inputs to the core, and carries out what it asks for. */
export class InstanceRun implements Instance {
  readonly behaviours = BEHAVIOURS;
  definition: Definition;
  readonly state: State;
  readonly #answer: (ticket: string, answer: Answer) => void;
  readonly #dispatcher: Dispatcher;
  readonly #outbox: Outbox;
  readonly #visibility: Visibility | undefined;
  readonly #allowance = new Allowance();
  readonly #nextTask = new Alarm();
  #stirred = true;
  /** A run that has done nothing must not continue as new, or it could do so for ever. */
  #progressed = false;
  #isHandingOver = false;

  constructor(beginning: Beginning, answer: (ticket: string, answer: Answer) => void) {
    this.definition = beginning.definition;
    this.state = beginning.state;
    this.#answer = answer;
    this.#visibility = beginning.searchAttributes ? new Visibility() : undefined;
    this.#dispatcher = new Dispatcher(this.state, (input) => this.feed(input));
    this.#outbox = new Outbox(beginning.head, {
      stored: (seq, { diverged }) => this.feed({ type: "stored", seq, diverged }),
      wake: () => this.#stir(),
    });
    this.#dispatcher.enqueue(beginning.effects);
    if (beginning.first) this.feed(beginning.first);
  }

  get syncError(): string | undefined {
    return this.#outbox.error;
  }

  feed(input: Input): void {
    // The sandbox's random numbers replay, and change only after an operator's reset.
    const entropy = Math.floor(Math.random() * 36 ** 6)
      .toString(36)
      .padStart(6, "0");
    const { definition, effects, cancelled, records, answers } = step(this.behaviours, this.definition, this.state, {
      ...input,
      now: Date.now(),
      entropy,
    });
    this.definition = definition;
    this.#dispatcher.cancel(cancelled);
    this.#dispatcher.enqueue(effects);
    this.#outbox.add(records);
    for (const { ticket, answer } of answers) this.#answer(ticket, answer);
    if (input.type !== "stored") this.#progressed = true;
    this.#stir();
  }

  /** Continues as new at the next quiet moment, so that a newer engine takes the instance. */
  handOver(): void {
    this.#isHandingOver = true;
    this.#stir();
  }

  /** Runs until the instance has finished, or gives what the next run needs. Call it in a non-cancellable scope. */
  async run(): Promise<Carried | undefined> {
    for (;;) {
      const isOver = (): boolean => allHandlersFinished() && (isFinished(this.state) || this.#hasDrained());
      await condition(() => this.#stirred || isOver());
      this.#stirred = false;
      setCurrentDetails(currentDetails(this, this.syncError));
      if (isOver()) return isFinished(this.state) ? undefined : this.#carried();
      this.#pump();
    }
  }

  #stir(): void {
    this.#stirred = true;
  }

  #pump(): void {
    const draining = this.#isDraining();
    // While draining, commands are still judged: their senders wait, and the run waits for its senders.
    // A sender that waits for a reply needs the steps that make it. Signals carry a command's effect through the tree.
    const mayAll = !draining || this.state.messages.senders.length > 0;
    const may = ({ id, type }: Effect): boolean => mayAll || type === "signal" || id.startsWith("commands.");
    const startedAll = this.#dispatcher.start(this.#allowance, may);
    const sent = this.#outbox.send(this.state, this.#allowance, draining);
    if (this.#outbox.isEmpty || (typeof sent === "object" && sent.standing)) this.#visibility?.show(this.state);
    if (!startedAll || sent === "later") this.#nextTask.set(1, "go on in the next workflow task", () => this.#stir());
  }

  /** Continue-as-new drops running activities, so new ones are held back first. An ending instance never continues. */
  #isDraining(): boolean {
    const { continueAsNewSuggested, historyLength } = workflowInfo();
    const isLong = continueAsNewSuggested || historyLength >= this.state.settings.limits.eventsPerRun;
    // A hand-over is not urgent, so it never holds other branches up while a long call runs.
    const isDue = (isLong && this.#progressed) || (this.#isHandingOver && this.#dispatcher.isQuiet);
    return isDue && !this.state.status.ending;
  }

  #hasDrained(): boolean {
    return (
      this.#isDraining() &&
      this.#dispatcher.isQuiet &&
      this.#outbox.isEmpty &&
      this.state.commands.queue.length + this.state.messages.senders.length === 0
    );
  }

  #carried(): Carried {
    return {
      fromRun: workflowInfo().runId,
      state: this.state,
      effects: this.#dispatcher.outstanding,
      head: this.#outbox.head,
      searchAttributes: this.#visibility !== undefined,
      ...(jsonBytes(this.definition) <= CARRIED_DEFINITION_BYTES && { definition: this.definition }),
    };
  }
}
