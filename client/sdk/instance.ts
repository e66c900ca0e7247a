import { randomUUID } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import {
  ApplicationFailure,
  CancelledFailure,
  type Client,
  QueryNotRegisteredError,
  WorkflowFailedError,
  type WorkflowHandle,
  WorkflowNotFoundError,
  WorkflowUpdateFailedError,
} from "@temporalio/client";
import type { Answer, Command, CommandName } from "../../workflows/contract/commands.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import {
  DEFAULT_TENANT,
  isClosed,
  type Layers,
  NO_USAGE,
  type Result,
  type Status,
  type Task,
} from "../../workflows/contract/instance.ts";
import type { Json } from "../../workflows/contract/json.ts";
import { commandDigest } from "../../workflows/contract/signing.ts";
import { ownerOfTask } from "../../workflows/contract/tree.ts";
import { translate } from "./failures.ts";
import { signatureOf } from "./signature.ts";
import { foundNoRoom, type Insist, NO_ROOM, Turns } from "./turns.ts";

const QUERY_MS = 20_000;
const ASK_AGAIN_MS = 2000;
const COMMAND_MS = 60_000;
const POLL_MS = { first: 20, longest: 500 };

/** All handles on one connection take turns, whatever key they sign with. */
const turns = new WeakMap<Client, Turns>();

function turnsOf(client: Client): Turns {
  const known = turns.get(client) ?? new Turns();
  turns.set(client, known);
  return known;
}

/** The descendant whose task a command names, if it names one. */
export function ownerOf(command: object): string | undefined {
  return ("task" in command && typeof command.task === "string" && ownerOfTask(command.task)) || undefined;
}

/** A command, with the node ids in it narrowed to `Id`. */
type Naming<Name extends CommandName, Id extends string> = Command<Name> &
  (Name extends "decide"
    ? { node?: Id | undefined }
    : Name extends "routeTo" | "routeBack"
      ? { to: Id | number }
      : unknown);

export interface Link {
  client: Client;
  address: string;
  signingKey: string | undefined;
}

/**
 * One instance, through Temporal. A refused command is an answer. Everything else that goes wrong throws a
 * `StepwellError`.
 */
export class InstanceHandle<Value = Json, Id extends string = string> {
  readonly id: string;
  readonly #link: Link;
  #tenant: string | undefined;
  readonly #workflow: WorkflowHandle;

  constructor(link: Link, id: string, tenant?: string) {
    this.id = id;
    this.#link = link;
    this.#tenant = tenant;
    this.#workflow = link.client.workflow.getHandle(id);
  }

  async status(): Promise<Status> {
    const { status, memo } = await this.#call(QUERY_MS, () => this.#workflow.describe());
    if (status.name !== "TERMINATED" && status.name !== "TIMED_OUT") return this.#query("status");
    // A terminated run's own state, if it can be read at all, still says that it is waiting.
    const unknown = { process: String(memo?.process ?? ""), version: null, usage: NO_USAGE, warnings: [] };
    const last = await this.#query<Status>("status").catch(() => unknown);
    return { ...last, status: "terminated", active: [], tasks: [], backTargets: [] };
  }

  context(branch?: string): Promise<Layers> {
    return this.#query<Layers>("context", branch === undefined ? {} : { branch }).catch((error) => {
      // Under encryption, Temporal hands on only this stand-in for the text of a failed query.
      throw error.message === "Encoded failure"
        ? new StepwellError("NOT_FOUND", `No branch "${branch}" is open.`)
        : error;
    });
  }

  /** The answer that a command got, or null if it has had none. */
  answer(commandId: string): Promise<Answer | null> {
    return this.#query("command", commandId);
  }

  /**
   * Sends a command as an update. Give it a `commandId` to be able to send it again safely. One about a descendant's
   * task goes straight to that descendant.
   */
  async send<Name extends CommandName>(name: Name, command: Naming<Name, Id>): Promise<Answer> {
    const owner = ownerOf(command) ?? this.id;
    if (owner !== this.id) return new InstanceHandle(this.#link, owner, await this.#tenantToSign()).send(name, command);
    return turnsOf(this.#link.client).take(this.id, (insist) => this.#sendNow(name, command, insist));
  }

  async #sendNow<Name extends CommandName>(name: Name, command: Naming<Name, Id>, insist: Insist): Promise<Answer> {
    const tenant = await this.#tenantToSign();
    // A signature that came with the command covers it as it is.
    const commandId = command.commandId ?? (command.signature ? undefined : randomUUID());
    const argument = { ...command, commandId };
    argument.signature ??= signatureOf(this.#link.signingKey, { tenant, id: this.id }, name, argument);
    const asked = { commandId, digest: commandDigest(name, JSON.parse(JSON.stringify(argument))) };
    // With one id for all its tries, Temporal cannot take it twice.
    const options = { args: [argument] as [unknown], updateId: randomUUID() };
    const update = (): Promise<Answer | typeof NO_ROOM | undefined> =>
      this.#workflow.executeUpdate<Answer, [unknown]>(name, options).catch((error) => {
        if (error instanceof WorkflowNotFoundError || error instanceof WorkflowUpdateFailedError) return undefined;
        return foundNoRoom(error) ? NO_ROOM : Promise.reject(error);
      });
    const answer = await insist(() => this.#call(COMMAND_MS, update));
    if (answer) return answer;
    const { status } = await this.status();
    const first =
      status === "terminated" || commandId === undefined ? null : await this.#query<Answer | null>("command", asked);
    if (first) return first;
    if (!isClosed(status))
      throw new StepwellError("UNAVAILABLE", `Instance "${this.id}" did not take the command. Send it again.`);
    return {
      ok: false,
      code: name === "decide" ? "TASK_CLOSED" : "INSTANCE_CLOSED",
      message: `The instance has ended as ${status}.`,
    };
  }

  decide(command: Naming<"decide", Id>): Promise<Answer> {
    return this.send("decide", command);
  }

  routeTo(command: Naming<"routeTo", Id>): Promise<Answer> {
    return this.send("routeTo", command);
  }

  routeBack(command: Naming<"routeBack", Id>): Promise<Answer> {
    return this.send("routeBack", command);
  }

  retract(command: Command<"retract">): Promise<Answer> {
    return this.send("retract", command);
  }

  reassign(command: Command<"reassign">): Promise<Answer> {
    return this.send("reassign", command);
  }

  complete(command: Command<"complete">): Promise<Answer> {
    return this.send("complete", command);
  }

  message(command: Command<"message">): Promise<Answer> {
    return this.send("message", command);
  }

  /** Retries every incident in the tree, or those at `node` or with `code`. */
  retry(command: Command<"retry">): Promise<Answer> {
    return this.send("retry", command);
  }

  pause(command: Command<"pause">): Promise<Answer> {
    return this.send("pause", command);
  }

  resume(command: Command<"resume">): Promise<Answer> {
    return this.send("resume", command);
  }

  /** Cancels it, and compensates its writes. For one that has ended, use `Stepwell.compensate`. */
  compensate(command: Command<"compensate">): Promise<Answer> {
    return this.send("compensate", command);
  }

  async cancel(): Promise<Answer> {
    const { status } = await this.#call(QUERY_MS, () => this.#workflow.describe());
    if (status.name !== "RUNNING")
      return { ok: false, code: "INSTANCE_CLOSED", message: "The instance has already ended." };
    await this.#call(QUERY_MS, () => this.#workflow.cancel());
    return { ok: true };
  }

  /** Waits for the end. A failed instance throws its code; any other end throws `CANCELLED` or `TERMINATED`. */
  result(): Promise<Result<Value>> {
    return this.#workflow.result().catch((error) => {
      if (!(error instanceof WorkflowFailedError)) throw translate(error, this.#link.address, this.id);
      const { cause } = error;
      if (cause instanceof ApplicationFailure) throw new StepwellError(cause.type ?? "INTERNAL", cause.message);
      const how = cause instanceof CancelledFailure ? "cancelled" : "terminated";
      throw new StepwellError(how.toUpperCase(), `Instance "${this.id}" was ${how}.`);
    });
  }

  /** Asks for the status until `wanted` holds or the instance has ended. */
  async waitFor(wanted: (status: Status) => unknown, signal?: AbortSignal): Promise<Status> {
    for (let pause = POLL_MS.first; ; pause = Math.min(pause * 1.5, POLL_MS.longest)) {
      const status = await this.status();
      if (wanted(status) || isClosed(status.status)) return status;
      await delay(pause, undefined, { signal });
    }
  }

  /** The first open task, at `node` if that is given. Throws `INSTANCE_CLOSED` if the instance ends without one. */
  async nextTask(node?: Id, signal?: AbortSignal): Promise<Task> {
    const taskIn = ({ tasks }: Status): Task | undefined =>
      tasks.find((task) => node === undefined || task.node === node);
    const status = await this.waitFor(taskIn, signal);
    const task = taskIn(status);
    if (task) return task;
    throw new StepwellError(
      "INSTANCE_CLOSED",
      `The instance has ended as ${status.status}${status.error ? `: ${status.error.message}` : "."}`,
    );
  }

  async #tenantToSign(): Promise<string | undefined> {
    if (this.#link.signingKey === undefined) return undefined;
    this.#tenant ??= await this.#call(QUERY_MS, async () => {
      const own = await this.#workflow.describe();
      const rootId = own.rootExecution?.workflowId ?? this.id;
      const isKnown = own.memo?.tenant !== undefined || rootId === this.id;
      const { memo } = isKnown ? own : await this.#link.client.workflow.getHandle(rootId).describe();
      return String(memo?.tenant ?? DEFAULT_TENANT);
    });
    return this.#tenant;
  }

  /**
   * A query that meets a run as it continues as new must wait until that whole run has been replayed. So a slow one is
   * asked once more, which reaches the next run.
   */
  #query<T>(name: string, ...args: unknown[]): Promise<T> {
    const asking = new AbortController();
    const { signal } = asking;
    const ask = (): Promise<T> =>
      this.#link.client
        .withAbortSignal(signal, () => this.#workflow.query<T, unknown[]>(name, ...args))
        .catch((error) => {
          // The SDK reports any error that a query handler throws under this name.
          throw error instanceof QueryNotRegisteredError ? new StepwellError("NOT_FOUND", error.message) : error;
        });
    const askTwice = (): Promise<T> => Promise.race([ask(), delay(ASK_AGAIN_MS, undefined, { signal }).then(ask)]);
    return this.#call(QUERY_MS, askTwice).finally(() => asking.abort());
  }

  #call<T>(ms: number, call: () => Promise<T>): Promise<T> {
    return this.#link.client
      .withDeadline(Date.now() + ms, call)
      .catch((error) => Promise.reject(translate(error, this.#link.address, this.id)));
  }
}
