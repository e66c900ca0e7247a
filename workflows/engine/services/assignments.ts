/** Emits `task.assigned`. It compares who is awaited with who was, so no command or node has to remember to. */
import type { AwaitedPeople, OpenTask } from "../core/state.ts";
import type { StepContext } from "../core/step-context.ts";
import { emitTask, isUserId, keptOut, publicTask } from "../core/tasks.ts";

/** True if anybody new is awaited. Call it once all work has come to rest, so that a passing state tells nobody. */
export function announceAssignments(ctx: StepContext): boolean {
  let announced = false;
  for (const task of ctx.state.tasks.open) {
    const { assignees } = publicTask(task);
    const now = { assignees, delegators: task.delegations.map(({ from }) => from) };
    const added = newlyAwaited(task, task.announced ?? now, now);
    task.announced = now;
    if (added.length === 0) continue;
    const { title } = task.details;
    emitTask(ctx, "task.assigned", task, undefined, {
      kind: task.kind,
      added,
      assignees,
      exclude: keptOut(task),
      ...(typeof title === "string" && { title }),
    });
    announced = true;
  }
  return announced;
}

function newlyAwaited({ seats }: OpenTask, before: AwaitedPeople, now: AwaitedPeople): string[] {
  const added = now.assignees.filter((seat) => !before.assignees.includes(seat));
  // A role stays among the assignees while one of its members delegates, so their return does not show there.
  const returned = seats.every(isUserId) ? [] : before.delegators.filter((id) => !now.delegators.includes(id));
  return [...new Set([...added, ...returned])];
}
