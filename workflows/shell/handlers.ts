import {
  ApplicationFailure,
  defineQuery,
  defineSignal,
  defineUpdate,
  setDefaultSignalHandler,
  setHandler,
} from "@temporalio/workflow";
import { type Answer, COMMAND_NAMES } from "../contract/commands.ts";
import { isStepwellError } from "../contract/errors.ts";
import { type Layers, NO_USAGE, type Status } from "../contract/instance.ts";
import { isObject } from "../contract/json.ts";
import { asText } from "../contract/text.ts";
import { PARENT_SIGNALS, type ParentSignal } from "../engine/core/parent-signals.ts";
import type { Instance } from "../engine/core/step-context.ts";
import { answerOf, layersOf, statusOf } from "../engine/queries.ts";
import type { Input } from "../engine/step.ts";
import { BEHAVIOURS } from "../nodes/behaviours.ts";
import type { Carried } from "./begin.ts";
import { treeSignal } from "./children.ts";
import type { InstanceRun } from "./instance-run.ts";
import { unreadable } from "./payloads.ts";

/**
 * The instance's signals, updates and queries. What arrives before the definition has been loaded is kept, in order.
 */
export class Handlers {
  readonly #early: Input[] = [];
  readonly #senders = new Map<string, (answer: Answer) => void>();
  #run: InstanceRun | undefined;
  #tickets = 0;

  constructor(argument: unknown, carried: Carried | undefined) {
    for (const name of COMMAND_NAMES) {
      setHandler(defineSignal<[unknown]>(name), (body) => this.#command(name, body));
      setHandler(
        defineUpdate<Answer, [unknown]>(name),
        (body) => new Promise((answered) => this.#command(name, body, answered)),
      );
    }
    setHandler(treeSignal("report"), (id) => this.feed({ type: "report", id: typeof id === "string" ? id : "" }));
    for (const name of Object.keys(PARENT_SIGNALS) as ParentSignal[])
      setHandler(treeSignal(name), () => this.feed(PARENT_SIGNALS[name]));
    setDefaultSignalHandler((name, body) => this.#command(name, body));

    const instance = (): Instance | undefined =>
      this.#run ?? (carried && { behaviours: BEHAVIOURS, state: carried.state, definition: { name: "", nodes: {} } });
    const start = isObject(argument) ? argument : {};
    setHandler(defineQuery<Status>("status"), () => this.#status(instance(), asText(start.process ?? "")));
    setHandler(defineQuery<Layers, [unknown]>("context"), (options) => {
      const known = instance();
      if (known) return layers(known, options);
      return {
        SYSTEM: "",
        PROCESS: { input: start.input ?? {}, vars: {} },
        KNOWLEDGE: [],
        HISTORY: [],
        WORKING: {},
        EPHEMERAL: {},
      };
    });
    setHandler(defineQuery<Answer | null, [unknown]>("command"), (id) => {
      const known = instance();
      const { commandId, digest } = isObject(id) ? id : { commandId: id, digest: undefined };
      return known ? answerOf(known.state, commandId, digest) : null;
    });
  }

  attach(run: InstanceRun): void {
    this.#run = run;
    for (const input of this.#early.splice(0)) run.feed(input);
  }

  feed(input: Input): void {
    if (this.#run) this.#run.feed(input);
    else this.#early.push(input);
  }

  answer(ticket: string, answer: Answer): void {
    this.#senders.get(ticket)?.(answer);
    this.#senders.delete(ticket);
  }

  #command(name: string, body: unknown, answered?: (answer: Answer) => void): void {
    const ticket = String(++this.#tickets);
    if (answered) this.#senders.set(ticket, answered);
    this.feed({ type: "command", name, body, ticket, unreadable: unreadable(body) });
  }

  #status(instance: Instance | undefined, process: string): Status {
    if (!instance) {
      const name = process.replace(/@\d+$/, "");
      return {
        status: "running",
        process: name,
        version: null,
        active: [],
        tasks: [],
        backTargets: [],
        usage: NO_USAGE,
        warnings: [],
      };
    }
    const error = this.#run?.syncError;
    const { written, stored } = instance.state.journal;
    return { ...statusOf(instance), ...(error && { sync: { error, waitingEvents: written - stored } }) };
  }
}

function layers(instance: Instance, options: unknown): Layers {
  const branch = isObject(options) ? options.branch : options;
  try {
    return layersOf(instance, typeof branch === "string" ? branch : undefined);
  } catch (error) {
    throw isStepwellError(error) ? ApplicationFailure.nonRetryable(error.message, error.code) : error;
  }
}
