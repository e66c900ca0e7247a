/** The systems that start orders, the portal that sends them messages, the clerk who decides, and the admin who answers incidents as the manual says. */
import { setTimeout as delay } from "node:timers/promises";
import { deliver } from "../client/sdk/deliver.ts";
import type { Stepwell } from "../client/sdk/stepwell.ts";
import type { Database } from "../infra/database/database.ts";
import type { Answer, Command } from "../workflows/contract/commands.ts";
import { isStepwellError, messageOf } from "../workflows/contract/errors.ts";
import type { Task } from "../workflows/contract/instance.ts";
import { isObject, type Json } from "../workflows/contract/json.ts";
import { REVIEWS_NEEDED } from "./autonomy.ts";
import { Dice } from "./dice.ts";
import { isWithdrawn, type Order, processOf, REQUESTER, replyOf } from "./orders.ts";
import { SECRET } from "./receiver.ts";
import { isOnThisEngine } from "./sealed.ts";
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
  root: string;
  owner: string;
  visit: number;
  earlier: number;
}

const LOOK_MS = 300;
const AGAIN_MS = 500;
const UPDATE_MS = 30_000;

const OPEN_TASKS = `
  select tasks.id, kind, node, visit, details, instances.id as owner, root.id as root,
    (select count(*) from tasks as other
     where other.uid = tasks.uid and other.node = tasks.node and other.kind = 'human' and other.number < tasks.number) as earlier
  from tasks join instances using (uid) join instances as root on root.uid = coalesce(instances.ancestors[1], instances.uid)
  where state = 'open'`;

export class Office {
  readonly sent: Sent[] = [];
  /** By order, the id of its instance. A trigger chooses one itself. */
  readonly ids = new Map<string, string>();
  /** How many orders have ended. */
  ended = 0;
  /** Why the latest request had to be repeated. */
  lastTrouble = "";
  readonly #stepwell: Stepwell;
  readonly #database: Database;
  readonly #world: string;
  readonly #serverUrl: string;
  readonly #signal: AbortSignal;
  /** By the id of its instance. */
  readonly #orders = new Map<string, Order>();
  /** By order, its start and all that must reach it before its review. */
  readonly #preludes = new Map<string, Promise<void>>();
  /** The first order's case earns autonomy. The others are not approved before that, so even a short run has cases on either side. */
  #earning: { by: Order | undefined; done: Promise<void> } | undefined;

  constructor(stepwell: Stepwell, database: Database, world: string, serverUrl: string, signal: AbortSignal) {
    this.#serverUrl = serverUrl;
    [this.#stepwell, this.#database, this.#world, this.#signal] = [stepwell, database, world, signal];
  }

  /** Keeps `atOnce` orders open, until all have ended or the signal aborts. */
  async work(orders: readonly Order[], atOnce: number, seed: number): Promise<void> {
    const errands = new Map<string, Promise<unknown>>();
    this.#earning = { by: orders[0], done: this.#untilEarned() };
    while (this.ended < orders.length && !this.#signal.aborted) {
      // Those on the sealed engine are open already, and must not be reviewed before they have been handed over.
      const due = orders.filter(({ begins }, at) => begins === "sealed" || at < this.ended + atOnce);
      for (const order of due) if (!this.#preludes.has(order.id)) this.#preludes.set(order.id, this.#prelude(order));
      await this.#insist(async () => {
        for (const task of await this.#database.query<OpenTask>(OPEN_TASKS)) {
          const [key, order] = [`${task.owner} ${task.id}`, this.#orders.get(task.root)];
          if (order && !errands.has(key)) errands.set(key, this.#answer(task, order, seed));
        }
        const [row] = await this.#database.query<{ count: number }>(
          "select count(*) from instances where ancestors = '{}' and closed_at is not null",
        );
        this.ended = row?.count ?? 0;
      });
      await delay(LOOK_MS);
    }
    await Promise.all([...errands.values(), ...this.#preludes.values()]);
  }

  /** It may be called again for the same order. */
  async start(order: Order): Promise<void> {
    const { id, input, begins } = order;
    const started = await this.#insist<{ id?: string | undefined }>(() =>
      begins === "by trigger"
        ? this.#deliver("orders", id, input)
        : this.#stepwell.start(processOf(order), input, { id, actor: REQUESTER }),
    );
    if (started?.id === undefined) return;
    this.ids.set(id, started.id);
    this.#orders.set(started.id, order);
  }

  async #prelude(order: Order): Promise<void> {
    await this.start(order);
    for (const [at, { name, afterMs }] of order.messages.entries()) {
      await delay(afterMs);
      await this.#insist(() => this.#deliver("portal", `${order.id}-${at}`, { order: order.id, name }));
    }
    if (order.begins !== "sealed") return;
    await this.#insist(async () => {
      if (!(await isOnThisEngine(this.#stepwell, order.id))) throw new Error(`${order.id} has not been handed over.`);
    });
  }

  async #untilEarned(): Promise<void> {
    const agreed = (): Promise<unknown[]> => this.#database.query("select from cases where is_right");
    while (((await this.#insist(agreed))?.length ?? REVIEWS_NEEDED) < REVIEWS_NEEDED) await delay(LOOK_MS);
  }

  #deliver(trigger: string, id: string, body: Json): ReturnType<typeof deliver> {
    return deliver(`${this.#serverUrl}/api/hooks/${trigger}`, { secret: SECRET, id, body });
  }

  async #answer(task: OpenTask, order: Order, seed: number): Promise<void> {
    const { owner, node, earlier } = task;
    if (task.kind === "human" && node === "review") {
      await this.#preludes.get(order.id);
      if (isWithdrawn(order)) return;
      // The requester tries first. That must be refused, which the checks see to.
      const own = { task: task.id, decision: "approve", actor: REQUESTER, commandId: `own ${task.id}` };
      await this.#insist(() => this.#stepwell.instance(owner).decide(own));
    }
    const reply =
      task.kind === "human"
        ? { actor: "clerk", ...replyOf(order, String(node), earlier) }
        : { actor: "ops", ...this.#remedy(task, order.id) };
    if (node === "review" && reply.decision === "approve" && order !== this.#earning?.by) await this.#earning?.done;
    const command = { ...reply, task: task.id, commandId: `${owner} ${task.id}` };
    const isIndirect = new Dice(seed, order.id, String(node), earlier).pick([true, false]);
    const { temporal } = this.#stepwell;
    const root = temporal.workflow.getHandle(task.root);
    const answer = await this.#insist<Sent["answer"]>(async () => {
      if (isIndirect && node === "review") return root.signal("decide", command).then(() => "signalled", notIfEnded);
      if (!isIndirect || owner === task.root) return this.#stepwell.instance(owner).decide(command);
      // As a stock client would, which leaves it to the root to pass the command on.
      return temporal
        .withDeadline(Date.now() + UPDATE_MS, () =>
          root.executeUpdate<Answer, [unknown]>("decide", { args: [command] }),
        )
        .catch(
          async (error) => (await this.#stepwell.instance(task.root).answer(command.commandId)) ?? notIfEnded(error),
        );
    });
    if (answer) this.sent.push({ order: order.id, owner, command, answer });
  }

  /** After an unknown outcome, the other system says whether the call was done. Anything else is tried again. */
  #remedy({ owner, visit, details }: OpenTask, order: string): { decision: string; data?: Json } {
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
