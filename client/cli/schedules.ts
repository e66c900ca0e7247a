/** Starting a process again and again, on a Temporal Schedule. */

import {
  ScheduleAlreadyRunning,
  type ScheduleHandle,
  ScheduleNotFoundError,
  type ScheduleSpec,
} from "@temporalio/client";
import { checkInput } from "../../activities/logic/effects/open.ts";
import { messageOf, StepwellError } from "../../workflows/contract/errors.ts";
import { DEFAULT_TENANT, startSchema } from "../../workflows/contract/instance.ts";
import type { Json } from "../../workflows/contract/json.ts";
import { parseWith, problemsText } from "../../workflows/contract/problems.ts";
import { withoutVersion } from "../../workflows/contract/process-name.ts";
import { scheduleClaim } from "../../workflows/contract/schedules.ts";
import { sign } from "../../workflows/contract/signing.ts";
import { TASK_QUEUES, WORKFLOW_TYPE } from "../../workflows/contract/temporal.ts";
import { DURATION_FORM, parseDuration } from "../../workflows/definition/time/duration.ts";
import { clockChangeExceptions } from "./clock-changes.ts";
import { deployedDefinition, type Options, recordsFor, withStepwell } from "./common/connect.ts";
import { print, remark, table } from "./common/output.ts";

const OVERLAPS = { allow: "ALLOW_ALL", skip: "SKIP", queue: "BUFFER_ALL" } as const;

/** A schedule's signature lasts until its key is withdrawn. */
const SIGNED_MS = 100 * 365 * 86_400_000;

interface Scheduling extends Options {
  cron?: string;
  every?: string;
  timeZone?: string;
  overlap: keyof typeof OVERLAPS;
  id?: string;
  input?: Json;
  actor?: string;
  tenant?: string;
}

function specOf({ cron, every, timeZone }: Scheduling): ScheduleSpec {
  if (cron !== undefined) return { cronExpressions: [cron], timezone: timeZone };
  if (every === undefined) throw new StepwellError("INVALID_INPUT", "Say when, with --cron or --every.");
  const ms = parseDuration(every) ?? 0;
  if (ms < 1000) throw new StepwellError("INVALID_INPUT", `--every must be ${DURATION_FORM}, and a second at least.`);
  return { intervals: [{ every: ms }] };
}

/** Temporal reads the cron expression, so its exceptions can be added only once the schedule exists. */
export async function allowForClockChanges(handle: ScheduleHandle, spec: ScheduleSpec): Promise<void> {
  const { calendars: [calendar] = [], timezone } = (await handle.describe()).spec;
  const exceptions = calendar && timezone ? clockChangeExceptions(calendar, timezone, Date.now()) : undefined;
  if (exceptions?.skip.length) await handle.update((previous) => ({ ...previous, spec: { ...spec, ...exceptions } }));
}

export function schedule(process: string, options: Scheduling): Promise<void> {
  const { input = {}, actor, tenant, id = withoutVersion(process) } = options;
  const spec = specOf(options);
  const parsed = parseWith(startSchema, { process, input, actor, tenant });
  if ("problems" in parsed) throw new StepwellError("INVALID_INPUT", problemsText(parsed.problems, "The start"));
  return withStepwell(options, async ({ temporal }, configuration) => {
    // A mistake would otherwise show only when the first instance fails.
    const deployed = await deployedDefinition(await recordsFor(configuration), process).catch((error) =>
      error.code === "UNAVAILABLE"
        ? remark(`The process and its input were not checked. ${error.message}`)
        : Promise.reject(error),
    );
    if (deployed) checkInput(deployed, input, configuration.limits);

    const [key] = configuration.signingKeys;
    const signature =
      key && sign(key, { tenant: tenant ?? DEFAULT_TENANT, id }, scheduleClaim(parsed.value), Date.now() + SIGNED_MS);
    const memo = { process, ...(tenant && { tenant }) };
    const action = {
      type: "startWorkflow",
      workflowType: WORKFLOW_TYPE,
      workflowId: id,
      taskQueue: TASK_QUEUES.workflow,
      memo,
    } as const;
    const handle = await temporal.schedule
      .create({
        scheduleId: id,
        spec,
        memo,
        policies: { overlap: OVERLAPS[options.overlap] },
        action: { ...action, args: [{ ...parsed.value, signature }] },
      })
      .catch((error) => {
        if (error instanceof ScheduleAlreadyRunning)
          throw new StepwellError(
            "ALREADY_EXISTS",
            `A schedule "${id}" exists. Give another --id, or run: stepwell unschedule ${id}`,
          );
        throw new StepwellError("INVALID_INPUT", `Temporal refused the schedule: ${messageOf(error.cause ?? error)}`);
      });
    await allowForClockChanges(handle, spec).catch(async (error) => {
      await handle.delete();
      throw new StepwellError(
        "UNAVAILABLE",
        `The schedule could not be fitted to its time zone, and was not made: ${messageOf(error)}`,
      );
    });
    const next = (await handle.describe()).info.nextActionTimes.slice(0, 3).map((time) => time.toISOString());
    print(options, { id, process, next }, () => `${id} starts ${process} at ${next.join(", ") || "no time"} …`);
  });
}

export function schedules(options: Options): Promise<void> {
  return withStepwell(options, async ({ temporal }) => {
    const items: { id: string; process: string; paused: boolean; next: string | null }[] = [];
    for await (const { scheduleId: id, action, memo, state, info } of temporal.schedule.list()) {
      if (action?.workflowType !== WORKFLOW_TYPE) continue;
      items.push({
        id,
        process: String(memo?.process ?? ""),
        paused: state.paused,
        next: info.nextActionTimes[0]?.toISOString() ?? null,
      });
    }
    const rows = items.map(({ id, process, paused, next }) => [id, process, paused ? "paused" : next]);
    print(options, { items, next: null }, () => table(["ID", "PROCESS", "NEXT"], rows, "There is no schedule."));
  });
}

export function unschedule(id: string, options: Options): Promise<void> {
  return withStepwell(options, async ({ temporal }) => {
    const handle = temporal.schedule.getHandle(id);
    const found = await handle
      .describe()
      .catch((error) => (error instanceof ScheduleNotFoundError ? undefined : Promise.reject(error)));
    if (found?.action.workflowType !== WORKFLOW_TYPE)
      throw new StepwellError("NOT_FOUND", `There is no schedule "${id}" that starts a process.`);
    await handle.delete();
    print(options, { ok: true }, () => `${id} starts nothing more. The instances that it has started go on.`);
  });
}
