import { randomUUID } from "node:crypto";
import { Client, Connection, type ConnectionOptions, WorkflowExecutionAlreadyStartedError } from "@temporalio/client";
import { loadClientConnectConfig } from "@temporalio/envconfig";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { hashOf } from "../../workflows/contract/hash.ts";
import type { Start } from "../../workflows/contract/instance.ts";
import type { Json } from "../../workflows/contract/json.ts";
import { DEFAULT_TEMPORAL_ADDRESS, TASK_QUEUES, WORKFLOW_TYPE } from "../../workflows/contract/temporal.ts";
import { translate, unreachable } from "./failures.ts";
import { InstanceHandle } from "./instance.ts";

const CONNECT_MS = 5000;
const START_MS = 20_000;

/** Temporal's standard environment variables fill in what this leaves out. */
export interface ConnectOptions {
  address?: string | undefined;
  namespace?: string | undefined;
  connection?: Omit<ConnectionOptions, "address">;
}

export interface StartOptions extends Pick<Start, "actor" | "tenant"> {
  /** The same id and arguments again start nothing new. Default: a random one. */
  id?: string | undefined;
}

/** A typed face on a stock Temporal client. It holds no database credentials. */
export class Stepwell {
  readonly temporal: Client;
  readonly #address: string;

  constructor(temporal: Client, address: string = "its configured address") {
    this.temporal = temporal;
    this.#address = address;
  }

  static async connect(options: ConnectOptions = {}): Promise<Stepwell> {
    const environment = loadClientConnectConfig();
    const address = options.address ?? environment.connectionOptions.address ?? DEFAULT_TEMPORAL_ADDRESS;
    const settings = { connectTimeout: CONNECT_MS, ...environment.connectionOptions, ...options.connection, address };
    const connection = await Connection.connect(settings).catch((error) => Promise.reject(unreachable(address, error)));
    return new Stepwell(
      new Client({ connection, namespace: options.namespace ?? environment.namespace ?? "default" }),
      address,
    );
  }

  async start<Value = Json>(
    process: string,
    input: Json = {},
    options: StartOptions = {},
  ): Promise<InstanceHandle<Value>> {
    const { actor, tenant, id = `${process.replace(/@.*/, "")}-${randomUUID().slice(0, 13)}` } = options;
    const argument: Start = { process, input, actor, tenant };
    const memo = { process, startedWith: hashOf(argument) };
    const workflow = {
      workflowId: id,
      taskQueue: TASK_QUEUES.workflow,
      args: [argument],
      memo,
      staticSummary: `${process}${actor ? `, started by ${actor}` : ""}`
        .replace(/[^\p{L}\p{N} ,.@-]/gu, " ")
        .slice(0, 100),
      workflowIdReusePolicy: "REJECT_DUPLICATE" as const,
    };
    try {
      await this.temporal.withDeadline(Date.now() + START_MS, () =>
        this.temporal.workflow.start(WORKFLOW_TYPE, workflow),
      );
    } catch (error) {
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw translate(error, this.#address, id);
      const existing = await this.temporal.workflow.getHandle(id).describe();
      if (existing.memo?.startedWith !== memo.startedWith) {
        throw new StepwellError("ALREADY_EXISTS", `An instance "${id}" exists, and was started with other arguments.`);
      }
    }
    return this.instance(id);
  }

  instance<Value = Json>(id: string): InstanceHandle<Value> {
    return new InstanceHandle(this.temporal, this.#address, id);
  }

  close(): Promise<void> {
    return this.temporal.connection.close();
  }
}
