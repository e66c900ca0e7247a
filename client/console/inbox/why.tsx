/** Why a task came to this person: on what ground they hold it, and which rule led here. */

import { Signpost } from "lucide-react";
import type { ReactNode } from "react";
import type { JsonObject } from "../../../workflows/contract/json.ts";
import type { ProcessView, TaskView } from "../../server/read-models/shapes.ts";
import { t } from "../language/language.ts";
import { awaitedText, conditionText, decisionName, nodeIn, seatName } from "../language/names.ts";
import { listIn, objectIn } from "../parts/json-schema.ts";
import { personName } from "../server/people.ts";
import { useLayers } from "../server/reads.ts";
import { type Me, seatsOf, useMe } from "../server/session.ts";

export interface TaskProps {
  task: TaskView;
  process: ProcessView | undefined;
}

export function seatOf({ assignees }: TaskView, me: Me): string | undefined {
  return seatsOf(me).find((seat) => assignees.includes(seat));
}

function groundOf(task: TaskView, me: Me): string {
  const seat = seatOf(task, me);
  if (!seat) return awaitedText(task);
  const handover = task.handovers.findLast(({ to }) => to === seat);
  const name = personName(String(handover?.by));
  if (handover?.mode === "delegate") return t("{name} asks for your advice, and will then decide.", { name });
  if (handover) return t("{name} passed it to you.", { name });
  if (listIn(task.details.escalatedTo).includes(seat)) return t("It was escalated to you, as nobody answered in time.");
  if (seat === "anyone") return t("Anyone may answer it.");
  if (seat === me.actor)
    return t(task.details.voters ? "You are one of the voters." : "It is assigned to you by name.");
  return t("You have {role}.", { role: seatName(seat) });
}

/** From the last entry of HISTORY, which says why the process went on as it did. */
function causeOf({ task, process }: TaskProps, last: JsonObject | undefined): string | undefined {
  if (typeof last?.node !== "string") return undefined;
  const { decision, by } = objectIn(last.output);
  if (nodeIn(process, last.node).type === "human" && decision && by) {
    return t("Before this, {name} chose “{decision}”.", {
      name: personName(String(by)),
      decision: decisionName(String(decision)),
    });
  }
  const guard = process?.arcs.find(
    ({ from, to, label }) =>
      from === last.node && to === task.node && label !== "" && String(last.reason).includes(label),
  );
  return guard && t("This rule applies: {rule}", { rule: conditionText(guard.label) });
}

export function Why({ task, process }: TaskProps): ReactNode {
  const me = useMe();
  const layers = useLayers(task.instance, task.kind === "human" && !task.partial ? task.visit : null);
  const cause = causeOf({ task, process }, layers.data?.HISTORY.at(-1));
  if (task.state !== "open") return null;
  return (
    <div className="notice">
      <Signpost />
      <div>
        <b>{t(seatOf(task, me) ? "Why it came to you" : "Why it waits")}</b>
        <p>{groundOf(task, me)}</p>
        {cause && <p>{cause}</p>}
      </div>
    </div>
  );
}
