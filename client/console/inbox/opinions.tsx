/** What others have said on a task: votes, advice, and the notes of those who passed it on. */

import type { ReactNode } from "react";
import { isEqual, type JsonObject } from "../../../workflows/contract/json.ts";
import type { TaskView } from "../../server/read-models/shapes.ts";
import { listText } from "../language/format.ts";
import { type Phrase, t } from "../language/language.ts";
import { decisionName, seatName } from "../language/names.ts";
import { listIn, objectIn, simplified } from "../parts/json-schema.ts";
import { Bar } from "../parts/marks.tsx";
import { Remark } from "../parts/people.tsx";
import { Value } from "../parts/value.tsx";
import { personName } from "../server/people.ts";
import { ownFormOf, sharedFormOf, tallyOf } from "./tasks.ts";

const HANDOVERS: Record<string, Phrase> = {
  transfer: "{name} handed it over to {other}",
  delegate: "{name} asked {other} for advice",
  add: "{name} added {other}",
  remove: "{name} removed {other}",
};

export function handoverText(name: string, { mode, to }: JsonObject): string {
  return t(HANDOVERS[String(mode)] ?? "{name} added {other}", { name, other: seatName(String(to)) });
}

export function choiceText(phrase: Phrase, { by, decision }: JsonObject): string {
  return t(phrase, { name: personName(String(by)), decision: decisionName(String(decision)) });
}

function hasWords({ comment, data = null }: JsonObject): boolean {
  return Boolean(comment) || (data !== null && !isEqual(data, {}));
}

/** The comment and the filled-in form of a decision, a vote or a piece of advice. */
export function Said({ task, answer }: { task: TaskView; answer: JsonObject }): ReactNode {
  const { decision, comment, data } = answer;
  const form = ownFormOf(task, String(decision)) ?? sharedFormOf(task);
  return (
    <div className="stack close said">
      {comment && <Value value={comment} />}
      {hasWords({ data: data ?? null }) && <Value value={data} schema={form && simplified(form)} />}
    </div>
  );
}

export function Opinions({ task }: { task: TaskView }): ReactNode {
  const { details, handovers } = task;
  const votes = listIn(details.votes).map(objectIn);
  const said = [
    ...handovers.map((one) => ({ one, did: handoverText(personName(String(one.by)), one) })),
    ...listIn(details.advice)
      .map(objectIn)
      .map((one) => ({ one, did: choiceText("{name} advises “{decision}”", one) })),
    ...votes.map((one) => ({ one, did: choiceText("{name} voted “{decision}”", one) })),
  ];
  const needed = Number(details.needed ?? 0);
  if (said.length === 0 && !needed) return null;
  const { passing, inFavour } = tallyOf(task);
  const awaited = listIn(details.voters).filter((voter) => !votes.some(({ seat }) => seat === voter));
  return (
    <section className="card stack">
      <h3>{t(needed ? "Votes" : "What others have said")}</h3>
      {needed > 0 && (
        <div className="tally">
          <p>
            {t("“{decision}” has {n} of the {needed} votes that it needs.", {
              decision: passing.map(decisionName).join(" / "),
              n: inFavour,
              needed,
            })}
          </p>
          <Bar share={inFavour / needed} />
          {task.state === "open" && awaited.length > 0 && (
            <small>
              {t("Yet to vote: {people}", { people: listText(awaited.map((one) => seatName(String(one)))) })}
            </small>
          )}
        </div>
      )}
      {[...said.entries()].map(([at, { one, did }]) => (
        <Remark key={at} by={String(one.by)} did={did}>
          {hasWords(one) && <Said task={task} answer={one} />}
        </Remark>
      ))}
    </section>
  );
}
