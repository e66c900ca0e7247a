import { blank } from "../../../workflows/definition/common/blank.ts";
import type { Context } from "./context.ts";
import { bodyOf, type Element, nameOf } from "./model.ts";
import { oneLine, slug } from "./names.ts";

const EXPRESSION = /^=|[{}()]/;

function role(name: string): string[] {
  return slug(name) ? [`role:${slug(name)}`] : [];
}

/** The people that the task itself names, in an engine's extension or as BPMN's performers. */
function namedBy(task: Element, { ledger }: Context): string[] {
  const setting = (key: string): string => ledger.setting(task, key, `assignmentDefinition.${key}`);
  const listOf = (text: string, prefix: string = ""): string[] =>
    EXPRESSION.test(text)
      ? [blank(`who this stands for: ${oneLine(text)}`)]
      : text.split(",").flatMap((one) => (oneLine(one) ? prefix + oneLine(one) : []));
  const assignee = listOf(setting("assignee"));
  if (assignee.length > 0) return assignee;
  const candidates = [...listOf(setting("candidateUsers")), ...listOf(setting("candidateGroups"), "role:")];
  if (candidates.length > 0) return candidates;
  return (task.resources ?? []).flatMap(({ resourceRef, resourceAssignmentExpression }) => {
    const expression = bodyOf(resourceAssignmentExpression?.expression);
    return expression ? blank(`who this stands for: ${expression}`) : role(nameOf(resourceRef));
  });
}

/** Who does a task, and the lane if that is what says so. A lane also holds what is inside its subprocesses. */
export function assigneesOf(task: Element, context: Context): { assignees: string[]; lane?: Element } {
  const named = [...new Set(namedBy(task, context))];
  if (named.length > 0) return { assignees: named };
  for (let holder: Element | undefined = task; holder; holder = holder.$parent) {
    const lane = context.lanes.get(holder);
    if (lane && slug(nameOf(lane))) return { assignees: role(nameOf(lane)), lane };
  }
  return { assignees: [context.assignees ?? blank("a user id or role:NAME or anyone")] };
}
