/** Two long runs. Nothing here is timed, so they go side by side. */
import { isDeepStrictEqual } from "node:util";
import { defaultPayloadConverter } from "@temporalio/client";
import { jsonBytes } from "../workflows/contract/json.ts";
import type { Carried } from "../workflows/shell/begin.ts";
import type { Row } from "./measure.ts";
import type { Rig } from "./rig.ts";
import { runsOf } from "./runs.ts";

const STEPS = 5000;

export function longRuns(rig: Rig): Promise<Row[]> {
  return Promise.all([stateSize(rig), waitingChild(rig)]);
}

/** A workflow's state can be seen where it crosses continue-as-new. This compares the first crossing with the last. */
async function stateSize(rig: Rig): Promise<Row> {
  const runs = await runsOf(rig.stepwell.temporal, await rig.run("toolLoop", { steps: STEPS }));
  const crossings = runs.flatMap(({ events }) => {
    const payload = events[0]?.workflowExecutionStartedEventAttributes?.input?.payloads?.[1];
    const state = payload && defaultPayloadConverter.fromPayload<Carried>(payload).state;
    return state ? { step: state.flow.visits.work ?? 0, bytes: jsonBytes(state) } : [];
  });
  const [first, last] = [crossings.at(0), crossings.at(-1)];
  if (!first || !last || first === last) throw new Error("The loop did not continue as new twice.");
  return {
    what: `state in a ${STEPS}-step loop (${runs.length} runs)`,
    measured: `${last.bytes} B at step ${last.step}`,
    baseline: `${first.bytes} B at step ${first.step}`,
    ratio: last.bytes / first.bytes,
    goal: [0.95, 1.05],
  };
}

async function waitingChild({ stepwell, stores }: Rig): Promise<Row> {
  const parent = await stepwell.start("parent", { steps: STEPS });
  const task = await parent.nextTask();
  await parent.waitFor(({ status }) => status === "interrupted");
  const crossings = (await runsOf(stepwell.temporal, parent.id)).length - 1;
  await parent.decide({ task: task.id, decision: "approve", actor: "ann" });
  const { result } = await parent.result();
  if (crossings === 0 || !isDeepStrictEqual(result, [STEPS, "ann"]))
    throw new Error(`The parent continued as new ${crossings} times, and gave ${JSON.stringify(result)}.`);
  const children = await stores.database.query<{ status: string }>(
    "select status from instances where process = 'approval'",
  );
  const completed = children.filter(({ status }) => status === "completed").length;
  return {
    what: `children of a parent that ran ${STEPS} steps beside them, and continued as new ${crossings} times`,
    measured: `${children.length} started, ${completed} completed`,
    baseline: "1 called",
    ratio: children.length === completed ? completed : 0,
    goal: [1, 1],
  };
}
