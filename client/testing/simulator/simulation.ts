import type { Answer, CommandName } from "../../../workflows/contract/commands.ts";
import { failureOf, hasCode, isStepwellError } from "../../../workflows/contract/errors.ts";
import { type InstanceEvent, ofType, type PublicEvent } from "../../../workflows/contract/events.ts";
import type { Layers, Status, Task } from "../../../workflows/contract/instance.ts";
import type { Json } from "../../../workflows/contract/json.ts";
import type { Definition } from "../../../workflows/definition/schema.ts";
import { durationMs } from "../../../workflows/definition/time/duration.ts";
import type { Effect } from "../../../workflows/engine/core/effects.ts";
import type { JournalRecord } from "../../../workflows/engine/core/journal.ts";
import type { Behaviours } from "../../../workflows/engine/core/node-behaviour.ts";
import type { Settled, State } from "../../../workflows/engine/core/state.ts";
import { layersOf, statusOf } from "../../../workflows/engine/queries.ts";
import { type Input, type Moment, type Step, step } from "../../../workflows/engine/step.ts";
import { BEHAVIOURS } from "../../../workflows/nodes/behaviours.ts";
import type { Trace } from "./fakes.ts";
import type { InstanceTree } from "./instance-tree.ts";
import type { MemoryRecords } from "./memory-records.ts";

/** A process that never waits for anybody would otherwise run a test for ever. */
const MOST_EFFECTS_IN_A_ROW = 1_000_000;

type Timer = Extract<Effect, { type: "timer" }>;

export interface Stage {
  definition: Definition;
  state: State;
  records: MemoryRecords;
  tree: InstanceTree;
}

/** One instance on the pure core, in virtual time. Its descendants run along with it. Make one with `simulate`. */
export class Simulation {
  behaviours: Behaviours = BEHAVIOURS;
  definition: Definition;
  readonly records: MemoryRecords;
  /** Of the whole tree. */
  readonly trace: Trace;
  /** Issued and not yet done, oldest first. */
  pending: Effect[] = [];
  /** While this is true nothing is stored, as in an outage. */
  storageDown = false;
  state: State;
  readonly #tree: InstanceTree;
  readonly #answers = new Map<string, Answer>();
  #unstored: JournalRecord[] = [];
  #tickets = 0;

  constructor({ definition, state, records, tree }: Stage) {
    this.definition = definition;
    this.state = state;
    this.records = records;
    this.trace = tree.trace;
    this.#tree = tree;
  }

  get id(): string {
    return this.state.identity.id;
  }

  get now(): number {
    return this.#tree.now;
  }

  /** Effects for which this holds are left running until `release`. */
  get holds(): (effect: Effect) => boolean {
    return this.#tree.holds;
  }

  set holds(holds: (effect: Effect) => boolean) {
    this.#tree.holds = holds;
  }

  /** Ended ones too, each after its parent. */
  get descendants(): Simulation[] {
    return this.#tree.descendantsOf(this);
  }

  get events(): PublicEvent[] {
    return this.records.events;
  }

  /** The nodes entered, in order. */
  get path(): string[] {
    return pathOf(this.events);
  }

  /** The result of an instance that has completed. */
  get result(): Json | undefined {
    return this.events.findLast(ofType("instance.completed"))?.data.result;
  }

  status(): Status {
    return copy(statusOf(this));
  }

  context(branch?: string): Layers {
    return copy(layersOf(this, branch));
  }

  /** The open task at a node, or the only one. Throws if there is none. */
  task(node?: string): Task {
    const { tasks, status } = this.status();
    const [task, another] = tasks.filter((open) => node === undefined || open.node === node);
    if (task && !another) return task;
    const open = tasks.map(
      (one) => `${one.kind} at ${one.node}${one.details.message ? ` (${one.details.message})` : ""}`,
    );
    throw new Error(
      `Expected one open task${node ? ` at ${node}` : ""}. The instance is ${status}, with: ${open.join("; ") || "no task"}.`,
    );
  }

  /** Sends a command and lets the instance run. Undefined if the command itself is still held up. */
  async send(name: CommandName, body: unknown): Promise<Answer | undefined> {
    const answer = this.post(name, body);
    await this.settle();
    return answer();
  }

  /** Answers the open task at a node. */
  decide(
    node: string,
    decision: string,
    actor: string,
    more: { comment?: string; data?: Json } = {},
  ): Promise<Answer | undefined> {
    return this.send("decide", { task: this.task(node).id, decision, actor, ...more });
  }

  /** Hands in a command without running anything, so that several can race. Gives a way to read its answer. */
  post(name: string, body: unknown): () => Answer | undefined {
    const ticket = String(++this.#tickets);
    this.feed({ type: "command", name, body, ticket });
    return () => this.#answers.get(ticket);
  }

  async cancel(): Promise<void> {
    this.feed({ type: "cancel" });
    await this.settle();
  }

  /** Lets time pass, firing each timer at its own moment. */
  async wait(duration: string | number): Promise<void> {
    const until = this.now + (typeof duration === "string" ? durationMs(duration) : duration);
    for (let due = this.#timers()[0]; due && due.timer.request.at <= until; due = this.#timers()[0]) {
      await due.member.perform(due.timer);
      await this.settle();
    }
    this.#tree.now = until;
  }

  /** The next that a process has set, and not the engine for itself. */
  nextTimer(): Timer | undefined {
    return this.#timers().find(({ timer }) => !timer.id.startsWith("liveness."))?.timer;
  }

  /** Lets the held effects of a node finish, or all of them. */
  async release(node?: string): Promise<void> {
    const isMeant = (one: Effect): boolean => this.holds(one) && (node === undefined || nodeOfEffect(one) === node);
    for (const member of [...this.#tree.members.values()]) {
      for (const effect of member.pending.filter(isMeant)) await member.perform(effect);
    }
    await this.settle();
  }

  /** Does everything that takes no time and is not held. */
  async settle(): Promise<void> {
    for (let done = 0, before = -1; done > before; ) {
      before = done;
      for (const member of this.#tree.members.values()) {
        while (await member.advance()) {
          if (++done > MOST_EFFECTS_IN_A_ROW)
            throw new Error(`The process has not come to rest after ${MOST_EFFECTS_IN_A_ROW} effects.`);
        }
      }
    }
  }

  /** Does one such thing, in this instance alone. False if there was none. */
  async advance(): Promise<boolean> {
    if (this.store()) return true;
    const effect = this.pending.find((one) => one.type !== "timer" && !this.holds(one));
    if (effect) await this.perform(effect);
    return effect !== undefined;
  }

  /** Stores the records made so far. False if there were none to store. */
  store(): boolean {
    const seq = this.#unstored.at(-1)?.event.seq;
    if (seq === undefined || this.storageDown) return false;
    for (const record of this.#unstored.splice(0)) {
      this.records.add(record);
      this.#tree.note(this, record);
    }
    this.feed({ type: "stored", seq });
    return true;
  }

  /** Does one effect and feeds its result back, whether or not it is still wanted. */
  async perform(effect: Effect): Promise<void> {
    this.pending = this.pending.filter(({ id }) => id !== effect.id);
    if (effect.type === "timer") this.#tree.now = Math.max(this.now, effect.request.at);
    this.feed({
      type: "result",
      effect: effect.id,
      settled: effect.type === "timer" ? { value: null } : await this.#attempts(effect),
    });
  }

  feed(input: Input): void {
    const { definition, effects, cancelled, records, answers } = this.step({
      ...input,
      now: this.now,
      entropy: "sim",
    });
    this.definition = definition;
    this.pending = [...this.pending.filter(({ id }) => !cancelled.includes(id)), ...copy(effects)];
    this.#unstored = this.#unstored.concat(copy(records));
    for (const { ticket, answer } of answers) this.#answers.set(ticket, answer);
    if (this.#tree.roundTrips) this.state = copy(this.state);
  }

  /** The pure core. The tests of a hand-over put a sealed engine's in its place. */
  step(input: Input & Moment): Step {
    return step(this.behaviours, this.definition, this.state, input);
  }

  #timers(): { member: Simulation; timer: Timer }[] {
    return [...this.#tree.members.values()]
      .flatMap((member) => member.pending.flatMap((timer) => (timer.type === "timer" ? { member, timer } : [])))
      .sort((a, b) => a.timer.request.at - b.timer.request.at);
  }

  async #attempts(effect: Exclude<Effect, { type: "timer" }>): Promise<Settled> {
    let isInDoubt = false;
    for (let attempt = 1; ; attempt++) {
      try {
        return { value: copy(await this.#tree.perform(this, effect)) };
      } catch (error) {
        if (!isStepwellError(error)) throw error;
        const isPassing = "isPassing" in error && error.isPassing;
        // As on a worker, a plain failure says nothing of an earlier attempt that may have made the write.
        const failure = { ...failureOf(error), ...(isInDoubt && { code: "OUTCOME_UNKNOWN" }) };
        if (!isPassing || attempt >= (effect.attempts ?? 1)) return { failure };
        isInDoubt ||=
          effect.type === "tool" && effect.changesWorld === true && hasCode(error, "TIMEOUT", "OUTCOME_UNKNOWN");
      }
    }
  }
}

export function pathOf(events: readonly InstanceEvent[]): string[] {
  return events.flatMap(({ type, node }) => (type === "node.started" && node) || []);
}

/** The node that a model call, tool call or compensation is for. */
export function nodeOfEffect(effect: Effect): string | undefined {
  if (effect.type === "compensate") return effect.request.call.node;
  return effect.type === "model" || effect.type === "tool" ? effect.request.node : undefined;
}

/** As the wire would carry it. */
function copy<T>(value: T): T {
  return JSON.parse(JSON.stringify(value));
}
