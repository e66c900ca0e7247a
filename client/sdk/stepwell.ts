import { randomUUID } from "node:crypto";
import {
  Client,
  type ConnectionOptions,
  WorkflowExecutionAlreadyStartedError,
  WorkflowNotFoundError,
} from "@temporalio/client";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { DEFAULT_TENANT, type Start } from "../../workflows/contract/instance.ts";
import type { Json } from "../../workflows/contract/json.ts";
import { withoutVersion } from "../../workflows/contract/process-name.ts";
import { DEFAULT_TEMPORAL_ADDRESS, TASK_QUEUES, WORKFLOW_TYPE } from "../../workflows/contract/temporal.ts";
import { openConnection, temporalEnvironment } from "./connection.ts";
import { PayloadCipher } from "./encryption.ts";
import { translate } from "./failures.ts";
import { InstanceHandle, type Link } from "./instance.ts";
import { nameOf, type ProcessRef, type StartArguments } from "./process/define.ts";
import { claimAsSent, signatureOf } from "./signature.ts";

const START_MS = 20_000;

/** Temporal's standard environment variables fill in what this leaves out. */
export interface ConnectOptions {
  /** The first encrypts payloads, and any decrypts. Default: `STEPWELL_ENCRYPTION_KEY`. */
  encryptionKeys?: readonly string[] | undefined;
  /** Signs each start and command. Whoever holds it can act as anybody. Default: `STEPWELL_SIGNING_KEY`. */
  signingKey?: string | undefined;
  address?: string | undefined;
  namespace?: string | undefined;
  connection?: Omit<ConnectionOptions, "address">;
}

export interface StartOptions extends Pick<Start, "actor" | "via" | "tenant" | "signature"> {
  /** The same id and arguments again start nothing new. Default: a random one. */
  id?: string | undefined;
}

function keysIn(variable: string): string[] {
  return (process.env[variable] ?? "").split(",").flatMap((key) => key.trim() || []);
}

export function newId(process: string): string {
  return `${withoutVersion(process)}-${randomUUID().slice(0, 13)}`;
}

/** A typed face on a stock Temporal client. It holds no database credentials. */
export class Stepwell {
  readonly temporal: Client;
  readonly #link: Link;

  constructor(temporal: Client, address: string = "its configured address", signingKey?: string) {
    this.temporal = temporal;
    this.#link = { client: temporal, address, signingKey };
  }

  static async connect(options: ConnectOptions = {}): Promise<Stepwell> {
    const environment = temporalEnvironment();
    const address = options.address ?? environment.connectionOptions.address ?? DEFAULT_TEMPORAL_ADDRESS;
    const connection = await openConnection({ ...environment.connectionOptions, ...options.connection, address });
    const { encryptionKeys = keysIn("STEPWELL_ENCRYPTION_KEY") } = options;
    const dataConverter = { payloadCodecs: encryptionKeys.length > 0 ? [new PayloadCipher(encryptionKeys)] : [] };
    return new Stepwell(
      new Client({ connection, dataConverter, namespace: options.namespace ?? environment.namespace ?? "default" }),
      address,
      options.signingKey ?? keysIn("STEPWELL_SIGNING_KEY")[0],
    );
  }

  /** The same connection, with another signing key or none. */
  signingWith(key: string | undefined): Stepwell {
    return new Stepwell(this.temporal, this.#link.address, key);
  }

  /** By its name, or with its types by what `defineProcess` gave. Either way it must have been deployed. */
  start<Value = Json>(process: string, input?: Json, options?: StartOptions): Promise<InstanceHandle<Value>>;
  start<Input, Value, Id extends string>(
    process: ProcessRef<Input, Value, Id>,
    ...rest: StartArguments<NoInfer<Input>, StartOptions>
  ): Promise<InstanceHandle<Value, Id>>;
  async start(named: string | ProcessRef, input: Json = {}, options: StartOptions = {}): Promise<InstanceHandle> {
    const { actor, via, tenant } = options;
    return this.#start({ process: nameOf(named), input, actor, via, tenant }, options);
  }

  /**
   * As an admin, compensates the writes that an ended instance has left standing. That is the work of a new instance,
   * whose incidents and warnings are like any other's. It gives the one that is doing so or has, or else starts one.
   */
  async compensate(ended: string, { actor, tenant }: Pick<StartOptions, "actor" | "tenant">): Promise<InstanceHandle> {
    for (let round = 1; ; round++) {
      const id = `${ended}-compensation${round > 1 ? `-${round}` : ""}`;
      const described = await this.temporal.workflow
        .getHandle(id)
        .describe()
        .catch((error) =>
          error instanceof WorkflowNotFoundError ? undefined : Promise.reject(translate(error, this.#link.address, id)),
        );
      if (!described) return this.#start({ process: "compensation", actor, tenant, compensates: ended }, { id });
      if (["RUNNING", "COMPLETED"].includes(described.status.name)) return this.instance(id, { tenant });
    }
  }

  async #start(argument: Start, options: StartOptions): Promise<InstanceHandle> {
    const { process, actor, tenant } = argument;
    const { id = newId(process) } = options;
    const memo = { process, ...(tenant && { tenant }), startedWith: claimAsSent("start", argument).digest };
    const signature = options.signature ?? signatureOf(this.#link.signingKey, { tenant, id }, "start", argument);
    const workflow = {
      workflowId: id,
      taskQueue: TASK_QUEUES.workflow,
      args: [{ ...argument, signature }],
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
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw translate(error, this.#link.address, id);
      const existing = await this.temporal.workflow.getHandle(id).describe();
      if (existing.memo?.startedWith !== memo.startedWith) {
        throw new StepwellError("ALREADY_EXISTS", `An instance "${id}" exists, and was started with other arguments.`);
      }
    }
    return this.instance(id, { tenant: tenant ?? DEFAULT_TENANT });
  }

  /** A signature names the tenant. It is looked up for an instance that the SDK or the HTTP server started. */
  instance<Value = Json, Id extends string = string>(
    id: string,
    options: { tenant?: string | undefined } = {},
  ): InstanceHandle<Value, Id> {
    return new InstanceHandle(this.#link, id, options.tenant);
  }

  /** `instance`, with the types of a process. Nothing checks that the instance is one of that process. */
  instanceOf<Value, Id extends string>(
    _process: ProcessRef<unknown, Value, Id>,
    id: string,
    options: { tenant?: string | undefined } = {},
  ): InstanceHandle<Value, Id> {
    return this.instance(id, options);
  }

  close(): Promise<void> {
    return this.temporal.connection.close();
  }
}
