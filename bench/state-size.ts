import { defaultPayloadConverter } from "@temporalio/client";
import { jsonBytes } from "../workflows/contract/json.ts";
import type { Carried } from "../workflows/shell/begin.ts";
import type { Row } from "./measure.ts";
import type { Rig } from "./rig.ts";

const STEPS = 5000;

/** A workflow's state can be seen where it crosses continue-as-new. This compares the first crossing with the last. */
export async function stateSize({ stepwell }: Rig): Promise<Row[]> {
  const instance = await stepwell.start("toolLoop", { steps: STEPS });
  await instance.result();
  const crossings: { step: number; bytes: number }[] = [];
  for (let runId: string | undefined, more = true; more; more = Boolean(runId)) {
    const { events } = await stepwell.temporal.workflow.getHandle(instance.id, runId).fetchHistory();
    const started = events?.[0]?.workflowExecutionStartedEventAttributes;
    const payload = started?.input?.payloads?.[1];
    const state = payload && defaultPayloadConverter.fromPayload<Carried>(payload).state;
    if (state) crossings.unshift({ step: state.visits.work ?? 0, bytes: jsonBytes(state) });
    runId = started?.continuedExecutionRunId ?? undefined;
  }
  const [first, last] = [crossings.at(0), crossings.at(-1)];
  if (!first || !last || first === last) throw new Error("The loop did not continue as new twice.");
  return [
    {
      what: `state in a ${STEPS}-step loop (${crossings.length + 1} runs)`,
      measured: `${last.bytes} B at step ${last.step}`,
      baseline: `${first.bytes} B at step ${first.step}`,
      ratio: last.bytes / first.bytes,
      goal: [0.95, 1.05],
    },
  ];
}
