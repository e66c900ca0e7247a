/**
 * Keeps running activities in touch with Temporal, with few heartbeats: Temporal Cloud bills each one.
 *
 * A heartbeat does two things. It shows that the worker lives, for which a few in each heartbeat timeout are enough. And
 * its answer is the only way in which an activity hears that it is cancelled. For that, the worker asks each second how
 * the workflow stands, which is not billed, and sends a heartbeat at once for a call that is no longer wanted.
 */
import type { Context } from "@temporalio/activity";
import type { Client } from "@temporalio/client";

const LOOK_MS = 1000;
const ANSWER_MS = 5000;
/** One may then be lost without the call being given up. */
const BEATS_IN_A_TIMEOUT = 3;
/** Values of Temporal's `WorkflowExecutionStatus` and `PendingActivityState`. */
const WORKFLOW_RUNNING = 1;
const ACTIVITY_STARTED = 2;

/** The SDK holds a heartbeat back for this long after the one before. */
export const HEARTBEAT_THROTTLE_MS = 500;

interface Execution {
  workflowId: string;
  runId: string;
}

/** The calls of one workflow run that this worker is running. */
interface Run {
  calls: Set<Context>;
  timer: NodeJS.Timeout;
  isLooking: boolean;
}

const reasons = new WeakMap<Context, string>();

/** Shows in Temporal's Web UI why a call waits, until this is called again without a reason. */
export function showWaiting(call: Context, reason?: string): void {
  const isNews = reason !== undefined && !reasons.has(call);
  if (reason === undefined) reasons.delete(call);
  else reasons.set(call, reason);
  if (isNews) beat(call);
}

function beat(call: Context): void {
  call.heartbeat(reasons.get(call));
}

export class Heartbeats {
  readonly #client: Client;
  readonly #runs = new Map<string, Run>();

  constructor(client: Client) {
    this.#client = client;
  }

  /** Gives what to call once the activity has ended. */
  keep(call: Context): () => void {
    const { isLocal, heartbeatTimeoutMs, workflowExecution: execution } = call.info;
    if (isLocal || !execution) return () => {};
    const beating = heartbeatTimeoutMs ? setInterval(beat, heartbeatTimeoutMs / BEATS_IN_A_TIMEOUT, call) : undefined;
    const run: Run = this.#runs.get(execution.runId) ?? {
      calls: new Set(),
      timer: setInterval(() => void this.#look(execution, run), LOOK_MS),
      isLooking: false,
    };
    this.#runs.set(execution.runId, run);
    run.calls.add(call);
    return () => {
      clearInterval(beating);
      run.calls.delete(call);
      if (run.calls.size > 0) return;
      clearInterval(run.timer);
      this.#runs.delete(execution.runId);
    };
  }

  async #look(execution: Execution, run: Run): Promise<void> {
    if (run.isLooking) return;
    run.isLooking = true;
    const asked = [...run.calls].filter(({ cancellationSignal }) => !cancellationSignal.aborted);
    // Without an answer every call gets its heartbeat, which costs more but misses no cancellation.
    const wanted = await this.#wantedAttempts(execution).catch(() => undefined);
    run.isLooking = false;
    for (const call of asked)
      if (run.calls.has(call) && wanted?.get(call.info.activityId) !== call.info.attempt) beat(call);
  }

  /** By activity id, the attempt that the workflow is waiting for. */
  async #wantedAttempts(execution: Execution): Promise<Map<string, number>> {
    const { workflowService, options } = this.#client;
    const { workflowExecutionInfo, pendingActivities } = await this.#client.withDeadline(Date.now() + ANSWER_MS, () =>
      workflowService.describeWorkflowExecution({ namespace: options.namespace, execution }),
    );
    if (workflowExecutionInfo?.status !== WORKFLOW_RUNNING) return new Map();
    const started = pendingActivities.filter(({ state }) => state === ACTIVITY_STARTED);
    return new Map(started.map(({ activityId, attempt }) => [activityId ?? "", attempt ?? 0]));
  }
}
