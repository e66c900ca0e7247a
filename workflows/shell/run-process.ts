/** The workflow of the current engine. */
import "./native-date.ts";
import {
  ApplicationFailure,
  CancellationScope,
  CancelledFailure,
  continueAsNew,
  setCurrentDetails,
} from "@temporalio/workflow";
import type { Result } from "../contract/instance.ts";
import type { State } from "../engine/core/state.ts";
import { endStatus } from "../engine/services/closing.ts";
import { carriedState, open, resume } from "./begin.ts";
import { offerHandOver } from "./hand-over.ts";
import { Handlers } from "./handlers.ts";
import { InstanceRun } from "./instance-run.ts";
import { restoreSandboxDate } from "./native-date.ts";
import { dropPromiseStacks } from "./stacks.ts";

restoreSandboxDate();
dropPromiseStacks();

/** One instance of a process. `continued` is for the engine alone: callers pass one argument. */
export async function runProcess(argument: unknown, continued?: unknown): Promise<Result> {
  const carried = carriedState(continued);
  const handlers = new Handlers(argument, carried);
  // Cancellation is only an input to the core, so that it cannot kill a `sync` in flight or the final flush.
  CancellationScope.current().cancelRequested.catch(() => handlers.feed({ type: "cancel" }));

  return CancellationScope.nonCancellable(async () => {
    setCurrentDetails("Waiting for a storage worker to load the definition: `stepwell worker --role storage`.");
    const run = new InstanceRun(carried ? await resume(carried) : await open(argument, continued), (ticket, answer) =>
      handlers.answer(ticket, answer),
    );
    handlers.attach(run);
    offerHandOver(() => run.handOver());
    const next = await run.run();
    if (!next) return resultOf(run.state);
    const { name, version } = run.state.process;
    return continueAsNew<typeof runProcess>({ process: `${name}@${version}` }, next);
  });
}

function resultOf(state: State): Result {
  const { ending, warnings } = state.status;
  const { usage } = state.budget;
  if (ending?.status === "failed")
    throw ApplicationFailure.nonRetryable(ending.error.message.toWellFormed(), ending.error.code);
  if (ending?.status !== "completed") throw new CancelledFailure("The instance was cancelled.");
  const status = endStatus(state, ending) === "completed" ? "completed" : "completed_with_warnings";
  return { status, result: ending.result, warnings, usage };
}
