/** The systems that start orders, the clerk who decides, and the admin who answers incidents as the manual says. */
import { setTimeout as delay } from "node:timers/promises";
import type { Stepwell } from "../client/sdk/stepwell.ts";
import type { Database } from "../infra/database/database.ts";
import type { Answer, Command } from "../workflows/contract/commands.ts";
import { isStepwellError, messageOf } from "../workflows/contract/errors.ts";
import type { Task } from "../workflows/contract/instance.ts";
import { isObject, type Json } from "../workflows/contract/json.ts";
import { Dice } from "./dice.ts";
import { decisionOf, type Order } from "./orders.ts";
import { deedsIn } from "./world.ts";

export interface Sent {
  order: string;
  /** The instance whose task it is. */
  owner: string;
  command: Command<"decide"> & { task: string; commandId: string };
  /** A signal has no answer: Temporal has only taken it. */
  answer: Answer | "signalled";
}

interface OpenTask extends Task {
  order: string;
  owner: string;
  visit: number;
  earlier: number;
}

const LOOK_MS = 300;
const AGAIN_MS = 500;
const UPDATE_MS = 30_000;

const OPEN_TASKS = `
  select tasks.id, kind, node, visit, details, instances.id as owner, root.id as "order",
    (select count(*) from tasks as other
     where other.uid = tasks.uid and other.node = tasks.node and other.kind = 'human' and other.number < tasks.number) as earlier
  from tasks join instances using (uid) join instances as root on root.uid = coalesce(instances.ancestors[1], instances.uid)
  where state = 'open'`;

export class Office {
  readonly sent: Sent[] = [];
  /** How many orders have ended. */
  ended = 0;
  /** Why the latest request had to be repeated. */
  lastTrouble = "";
  readonly #stepwell: Stepwell;
  readonly #database: Database;
  readonly #world: string;
  readonly #signal: AbortSignal;

  constructor(stepwell: Stepwell, database: Database, world: string, signal: AbortSignal) {
    [this.#stepwell, this.#database, this.#world, this.#signal] = [stepwell, database, world, signal];
  }

  /** Keeps `atOnce` orders open, until all have ended or the signal aborts. */
  async work(orders: readonly Order[], atOnce: number, seed: number): Promise<void> {
    const byId = new Map(orders.map((order) => [order.id, order]));
    const errands = new Map<string, Promise<unknown>>();
    let started = 0;
    while (this.ended < orders.length && !this.#signal.aborted) {
      for (const { id, input } of orders.slice(started, this.ended + atOnce)) {
        errands.set(
          id,
          this.#insist(() => this.#stepwell.start("order", input, { id })),
        );
        started++;
      }
      await this.#insist(async () => {
        for (const task of await this.#database.query<OpenTask>(OPEN_TASKS)) {
          const key = `${task.owner} ${task.id}`;
          if (!errands.has(key)) errands.set(key, this.#answer(task, byId.get(task.order) as Order, seed));
        }
        const [row] = await this.#database.query<{ count: number }>(
          "select count(*) from instances where ancestors = '{}' and closed_at is not null",
        );
        this.ended = row?.count ?? 0;
      });
      await delay(LOOK_MS);
    }
    await Promise.all(errands.values());
  }

  async #answer(task: OpenTask, order: Order, seed: number): Promise<void> {
    const { owner, node, earlier } = task;
    const reply =
      task.kind === "human"
        ? { actor: "clerk", decision: decisionOf(order, String(node), earlier) }
        : { actor: "ops", ...this.#remedy(task) };
    const command = { ...reply, task: task.id, commandId: `${owner} ${task.id}` };
    const isIndirect = new Dice(seed, order.id, String(node), earlier).pick([true, false]);
    const { temporal } = this.#stepwell;
    const root = temporal.workflow.getHandle(order.id);
    const answer = await this.#insist<Sent["answer"]>(async () => {
      if (isIndirect && node === "review") return root.signal("decide", command).then(() => "signalled", notIfEnded);
      if (!isIndirect || owner === order.id) return this.#stepwell.instance(owner).decide(command);
      // As a stock client would, which leaves it to the root to pass the command on.
      return temporal
        .withDeadline(Date.now() + UPDATE_MS, () =>
          root.executeUpdate<Answer, [unknown]>("decide", { args: [command] }),
        )
        .catch(
          async (error) => (await this.#stepwell.instance(order.id).answer(command.commandId)) ?? notIfEnded(error),
        );
    });
    if (answer) this.sent.push({ order: order.id, owner, command, answer });
  }

  /** After an unknown outcome, the other system says whether the call was done. Anything else is tried again. */
  #remedy({ owner, order, visit, details }: OpenTask): { decision: string; data?: Json } {
    const { code, tool, args } = details;
    const deeds = deedsIn(this.#world).filter((deed) => deed.order === order);
    if (code === "OUTCOME_UNKNOWN") {
      const done = deeds.find(
        ({ instance, key, isUndo }) => instance === owner && !isUndo && key.includes(`:${visit}:`),
      );
      return done ? { decision: "skip", data: done.result } : { decision: "retry" };
    }
    const isUndone =
      isObject(args) && deeds.some((deed) => deed.isUndo && deed.tool === tool && deed.what === args.what);
    return { decision: isUndone ? "skip" : "retry" };
  }

  /** Repeats a request until it gets through. Undefined if the run ends first. */
  async #insist<T>(request: () => Promise<T | undefined>): Promise<T | undefined> {
    while (!this.#signal.aborted) {
      try {
        return await request();
      } catch (error) {
        this.lastTrouble = `${isStepwellError(error) ? `${error.code}: ` : ""}${messageOf(error)}`;
        await delay(AGAIN_MS);
      }
    }
    return undefined;
  }
}

/** An attempt whose acknowledgement was lost may itself have ended the instance. Nothing has then been promised. */
function notIfEnded(error: unknown): undefined {
  if (error instanceof Error && error.name === "WorkflowNotFoundError") return undefined;
  throw error;
}
