/** Moves the open instances of older engines to the current one. Each continues as new at its next quiet moment. */
import { ApplicationFailure, type Client, WorkflowNotFoundError } from "@temporalio/client";
import { messageOf } from "../../workflows/contract/errors.ts";
import {
  ENGINE,
  engineMark,
  HAND_OVER,
  HAND_OVER_NOT_NEEDED,
  WORKFLOW_TYPE,
} from "../../workflows/contract/temporal.ts";

export const OPEN_INSTANCES = `WorkflowType = '${WORKFLOW_TYPE}' AND ExecutionStatus = 'Running'`;
/** Temporal lists the patch ids of a run under this search attribute. */
const ON_OLDER_ENGINES = `${OPEN_INSTANCES} AND (TemporalChangeVersion IS NULL OR TemporalChangeVersion != '${engineMark(ENGINE)}')`;

/** Each one makes a workflow worker replay a history. */
const AT_ONCE = 4;
const ANSWER_MS = 10_000;
/** So many failures in a row mean that the workflow workers are still the old ones, or are down. */
const FAILURES_IN_A_ROW = 20;
/** A run has at least this many events by the time it has loaded its definition. */
const OPENING_EVENTS = 12;

export async function countOnOlderEngines(client: Client): Promise<number> {
  return (await client.workflow.count(ON_OLDER_ENGINES)).count;
}

/** Asks every such instance once. Throws if some could not be asked, which the next round tries again. */
export async function handOver(client: Client, signal: AbortSignal): Promise<void> {
  const listed = client.workflow.list({ query: ON_OLDER_ENGINES })[Symbol.asyncIterator]();
  let failure: string | undefined;
  let inARow = 0;
  const askInTurn = async (): Promise<void> => {
    while (inARow < FAILURES_IN_A_ROW && !signal.aborted) {
      const { done, value } = await listed.next();
      if (done) return;
      const problem = await ask(client, value.workflowId);
      inARow = problem === undefined ? 0 : inARow + 1;
      failure ??= problem;
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, askInTurn));
  if (failure !== undefined && !signal.aborted) throw new Error(failure);
}

/** Gives what went wrong, if anything did. */
async function ask(client: Client, id: string): Promise<string | undefined> {
  const update = (): Promise<unknown> => client.workflow.getHandle(id).executeUpdate(HAND_OVER, { args: [ENGINE] });
  try {
    // It is not aborted when the worker stops: the SDK would go on retrying it, on a connection that has been closed.
    await client.withDeadline(Date.now() + ANSWER_MS, update);
    return undefined;
  } catch (error) {
    const cause = error instanceof Error && error.cause instanceof ApplicationFailure ? error.cause : undefined;
    if (error instanceof WorkflowNotFoundError || cause?.type === HAND_OVER_NOT_NEEDED) return undefined;
    // An instance that has only just started is listed without its mark, and has no handler until it is open.
    const { historyLength } = await client.workflow.getHandle(id).describe();
    return historyLength < OPENING_EVENTS
      ? undefined
      : `${id} did not take the request (${messageOf(cause ?? error)}). Do workflow workers of this release run?`;
  }
}
