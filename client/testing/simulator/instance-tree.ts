/** A simulated tree of instances: their clock, and what they do to each other. */

import { acceptInput } from "../../../activities/logic/effects/open.ts";
import { requireStarter } from "../../../activities/logic/effects/people.ts";
import { endOf, listedTask } from "../../../activities/logic/effects/tree.ts";
import { addArchived } from "../../../activities/logic/knowledge/flywheel.ts";
import { factsFor } from "../../../activities/logic/tools/policy.ts";
import { resolve } from "../../../workflows/context/values.ts";
import type { Answer } from "../../../workflows/contract/commands.ts";
import { type Failure, failureOf, isStepwellError } from "../../../workflows/contract/errors.ts";
import type { HookName } from "../../../workflows/contract/events.ts";
import { DEFAULT_TENANT, isClosed } from "../../../workflows/contract/instance.ts";
import type { ChildReport, Effect, Request } from "../../../workflows/engine/core/effects.ts";
import type { ChildStart, JournalRecord } from "../../../workflows/engine/core/journal.ts";
import type { Behaviours } from "../../../workflows/engine/core/node-behaviour.ts";
import { PARENT_SIGNALS } from "../../../workflows/engine/core/parent-signals.ts";
import type { State } from "../../../workflows/engine/core/state.ts";
import { publicTask } from "../../../workflows/engine/core/tasks.ts";
import { statusName } from "../../../workflows/engine/queries.ts";
import { initialState } from "../../../workflows/engine/step.ts";
import { type FakeEffects, fakeEffectsOf } from "./fake-effects.ts";
import type { Actor, Fakes, Trace } from "./fakes.ts";
import { MemoryCalls } from "./memory-calls.ts";
import { MemoryRecords } from "./memory-records.ts";
import { Simulation } from "./simulation.ts";

export type Start = Omit<ChildStart, "ancestry" | "processes" | "input"> &
  Partial<Pick<ChildStart, "ancestry" | "processes" | "input">> & {
    /** May change the state before the first step. */
    prepare?: ((state: State) => void) | undefined;
    /** In the place of the real ones. */
    behaviours?: Behaviours | undefined;
  };

export class InstanceTree {
  /** By id, which is also the uid here. Each comes after its parent. */
  readonly members = new Map<string, Simulation>();
  readonly trace: Trace = { modelCalls: [], summaryCalls: [], toolCalls: [], compensations: [] };
  holds: (effect: Effect) => boolean = () => false;
  roundTrips = false;
  now: number;
  readonly #fakes: Fakes;
  readonly #effects: FakeEffects;
  readonly #calls = new MemoryCalls();

  constructor(fakes: Fakes, now: number) {
    this.#fakes = fakes;
    this.#effects = fakeEffectsOf(fakes, this.trace);
    this.now = now;
  }

  async open(id: string, { process, startedBy, ancestry, processes, ...start }: Start): Promise<Simulation> {
    const { limits, tools, hooks, catalogue } = this.#fakes;
    const definition = await catalogue.load(process.hash);
    const records = new MemoryRecords(id);
    let refusal: Failure | undefined;
    const allowed = requireStarter(definition, ancestry ? undefined : (startedBy ?? undefined), this.#fakes.directory);
    const accepted = await allowed
      .then(() => acceptInput(definition, { input: start.input, startedBy }, limits, records))
      .catch((error) => {
        if (!isStepwellError(error)) throw error;
        refusal = failureOf(error);
        return { input: null };
      });
    const settings = {
      limits,
      tools: await factsFor(definition, async () => tools),
      hooks: Object.keys(hooks) as HookName[],
      ...(processes && { processes }),
    };
    const identity = { uid: id, id, tenant: DEFAULT_TENANT };
    const state = initialState({ identity, process, startedBy, settings, ...accepted, ancestry }, this.now);
    start.prepare?.(state);
    const member = new Simulation({ definition, state, records, tree: this });
    member.behaviours = start.behaviours ?? member.behaviours;
    this.members.set(id, member);
    member.feed({ type: "start", refusal });
    return member;
  }

  /** Takes from a stored record what concerns other instances. */
  note(by: Simulation, record: JournalRecord): void {
    this.#calls.add(by, record);
  }

  async perform(member: Simulation, effect: Exclude<Effect, { type: "timer" }>): Promise<unknown> {
    switch (effect.type) {
      case "startChild": {
        const { id } = effect.request;
        const start = this.#calls.children.get(id)?.start as ChildStart;
        await this.open(id, { ...start, input: await resolve(start.input, member.records) });
        return { adopted: false };
      }
      case "signal": {
        const { to, name } = effect.request;
        const other = this.members.get(to);
        if (name === "report") other?.feed({ type: name, id: member.id });
        else other?.feed(name === "cancel" ? { type: name } : PARENT_SIGNALS[name]);
        return null;
      }
      case "isAlive":
        return !isClosed(statusName((this.members.get(effect.request.id) as Simulation).state));
      case "children":
        return this.#reports(member, effect.request);
      case "forward":
        return this.#forward(member, effect.request);
      case "calls":
        return this.#calls.within(member, effect.request.scope);
      case "leftCall":
        return this.#calls.left(member, effect.request);
      case "standing":
        return this.#calls.standing(member, effect.request);
      case "archive":
        return [...(effect.request.withChildren ? this.#liveDescendants(member) : []), member]
          .map(({ definition, records }) => this.#fakes.knowledge.archive(definition.name, records.liveLessons()))
          .reduce(addArchived);
      case "foreign":
      case "keepResult":
        throw new Error("A simulated tool is never foreign.");
      default: {
        const maker = effect.type === "compensate" ? this.members.get(effect.request.call.by?.id ?? "") : undefined;
        return (this.#effects[effect.type] as (actor: Actor, request: unknown) => Promise<unknown>)(
          maker ?? member,
          effect.request,
        );
      }
    }
  }

  descendantsOf({ id }: Simulation): Simulation[] {
    return [...this.members.values()].filter(({ state }) => state.ancestry?.ancestors.some((one) => one.id === id));
  }

  #liveDescendants(parent: Simulation): Simulation[] {
    return [...this.#calls.children].flatMap(([id, called]) => {
      const child = this.members.get(id);
      const isLive = called.parent === parent.id && parent.records.isLive(called.visit);
      return isLive && child?.state.status.ending?.status === "completed"
        ? [child, ...this.#liveDescendants(child)]
        : [];
    });
  }

  async #reports(parent: Simulation, { ids, tasks: most }: Request<"children">): Promise<ChildReport[]> {
    const reports: ChildReport[] = [];
    for (const child of ids.flatMap((id) => this.members.get(id) ?? [])) {
      const { id, state, records, result } = child;
      const { status, usage, warnings, error } = child.status();
      const stores = { child: records, parent: parent.records };
      const end = await endOf({ status, usage, warnings, error, result }, stores, this.#fakes.limits.inlineValueBytes);
      const tasks = end
        ? []
        : [child, ...this.descendantsOf(child)].flatMap((one) => one.state.tasks.open.map(publicTask));
      const room = most - reports.reduce((sum, report) => sum + report.tasks.length, 0);
      const irreversible = Object.values(state.calls.irreversible)[0]?.tool ?? null;
      reports.push({
        id,
        status,
        tasks: tasks.slice(0, room).map(listedTask),
        taskTotal: tasks.length,
        irreversible,
        ...(end && { end }),
      });
    }
    return reports;
  }

  async #forward(sender: Simulation, { to, name, body }: Request<"forward">): Promise<Answer> {
    const answers: (Answer | undefined)[] = [];
    for (const member of this.descendantsOf(sender).reverse()) {
      if (to === null ? member.state.tasks.open.length === 0 : member.id !== to) continue;
      const answer = member.post(name, body);
      while (!answer() && (await member.advance()));
      answers.push(answer());
    }
    return (
      answers.find((one) => one?.ok) ??
      answers[0] ?? { ok: false, code: "TASK_CLOSED", message: "No descendant has such a task." }
    );
  }
}
