/** An instance for somebody who sees only their part of it: what was asked for, and the steps so far. */
import { Check, CircleAlert, Hourglass, Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import { isFinalEvent, ofType } from "../../../workflows/contract/events.ts";
import { sectionAt } from "../inbox/sections.ts";
import { momentText } from "../language/format.ts";
import { t } from "../language/language.ts";
import { nodeName } from "../language/names.ts";
import { Failed } from "../parts/states.tsx";
import { Value } from "../parts/value.tsx";
import type { ProgressProps } from "./instance-page.tsx";

const SHOWN = 200;
/** These only steer the work, and mean nothing to a requester. */
const PLUMBING = ["choice", "split", "join", "end"];

const STANDINGS = {
  open: [Hourglass, "Under way"],
  "node.completed": [Check, "Done"],
  "node.failed": [CircleAlert, "Ran into a problem"],
  "node.cancelled": [Undo2, "Withdrawn"],
} as const;

export function Summary({ process, visits, stream: { events, error } }: ProgressProps): ReactNode {
  if (error) return <Failed error={error} />;
  const input = events.find(ofType("instance.started"))?.data.input ?? null;
  const request = sectionAt(process, "input", input);
  const ends = new Map(
    events.filter(ofType("node.completed", "node.failed", "node.cancelled")).map((event) => [event.visit, event]),
  );
  const hasEnded = events.some(({ type }) => isFinalEvent(type));
  const steps = events.filter(ofType("node.started")).filter(({ data }) => !PLUMBING.includes(data.type));
  return (
    <div className="card sections">
      {input !== null && JSON.stringify(input) !== "{}" && (
        <section>
          <h2>{request.title}</h2>
          <Value value={input} schema={request.schema} />
        </section>
      )}
      <section>
        <h2>{t("Steps")}</h2>
        <ol className="steps">
          {steps.slice(-SHOWN).map(({ seq, node = "", visit, time }) => {
            const end = ends.get(visit);
            const [Icon, standing] = STANDINGS[end?.type ?? (hasEnded ? "node.cancelled" : "open")];
            return (
              <li key={seq}>
                <Icon />
                <b>{visits.get(visit ?? 0)?.title ?? nodeName(process, node)}</b>
                <small className="dotted">
                  <span>{t(standing)}</span>
                  <time dateTime={end?.time ?? time}>{momentText(end?.time ?? time)}</time>
                </small>
              </li>
            );
          })}
        </ol>
      </section>
    </div>
  );
}
