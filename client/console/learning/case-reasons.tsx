/** Why a case went unattended, or to a person: its score, the threshold, the evidence, and the cases behind the score. */
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { EventData } from "../../../workflows/contract/events.ts";
import type { Assessment, CaseOutcome } from "../../../workflows/contract/learning.ts";
import type { CaseDetail } from "../../../workflows/contract/learning-shapes.ts";
import { excerpt } from "../../../workflows/contract/text.ts";
import { scoreText, shareText } from "../language/format.ts";
import { type Phrase, t } from "../language/language.ts";
import { Badge, Facts } from "../parts/marks.tsx";
import { Loaded } from "../parts/states.tsx";
import { Text, Value } from "../parts/value.tsx";
import { get } from "../server/request.ts";
import { Link, pathTo } from "../shell/address.tsx";

export const OUTCOMES: Record<CaseOutcome, [name: Phrase, why: Phrase]> = {
  unattended: ["Unattended", "Its score reached the threshold, so nobody was asked."],
  audit: ["Audit", "Its score reached the threshold, and it was drawn at random for a person."],
  auditOwed: ["Audit", "It went to a person in the place of an earlier audit that was not answered."],
  belowThreshold: ["Score too low", "Its score was under the threshold, so it went to a person."],
  notEarned: ["Autonomy not earned", "The reviews so far do not show a low enough error, so it went to a person."],
  outsideWhen: ["Always reviewed", "The process sends every such case to a person."],
  stopped: ["Autonomy stopped", "An admin had stopped autonomy, so it went to a person."],
  sentBack: ["Sent back", "Work that has been sent back always goes to a person."],
  noModelAnswer: ["Always reviewed", "The answer was not a model's, so it went to a person."],
};

/** In the pane of a review's visit. */
export function VisitReasons({
  process,
  assessed,
}: {
  process: string;
  assessed: EventData<"review.assessed">;
}): ReactNode {
  return (
    <section className="stack">
      <h3>{t(assessed.outcome === "unattended" ? "Why it went unattended" : "Why it went to a person")}</h3>
      {assessed.case === null || assessed.score === null ? (
        <Verdict assessment={assessed} />
      ) : (
        <CaseReasons process={process} node={assessed.of} number={assessed.case} />
      )}
    </section>
  );
}

export function CaseReasons(props: { process: string; node: string; number: number; withCase?: true }): ReactNode {
  const path = ["processes", props.process, "reviews", props.node, "cases", String(props.number)];
  const query = useQuery({ queryKey: path, queryFn: () => get<CaseDetail>(path) });
  return (
    <Loaded query={query}>
      {({ text, answer, instance, assessment, precedents }) => (
        <div className="stack">
          {props.withCase && (
            <>
              <Text text={text} />
              <Value value={answer} />
              <Link to={pathTo(["instances", instance])}>{t("Open its instance")}</Link>
            </>
          )}
          {assessment && <Verdict assessment={assessment} />}
          <h3>{t(precedents.length > 0 ? "The most similar reviewed cases" : "No reviewed case was similar")}</h3>
          <ul className="precedents">
            {[...precedents.entries()].map(([at, { similarity, agrees, case: other }]) => (
              <li key={at}>
                <div className="row">
                  <Badge tone={agrees ? "good" : "bad"}>{t(agrees ? "Same answer" : "Another answer")}</Badge>
                  <small>{t("{share} alike", { share: shareText(similarity) })}</small>
                </div>
                {other ? (
                  <Link to={pathTo(["instances", other.instance])}>{excerpt(other.text, 200)}</Link>
                ) : (
                  t("It has been erased.")
                )}
                {!agrees && other?.review?.label != null && <Value value={other.review.label} />}
              </li>
            ))}
          </ul>
        </div>
      )}
    </Loaded>
  );
}

function Verdict({ assessment: { outcome, score, threshold, evidence } }: { assessment: Assessment }): ReactNode {
  const earned = threshold !== null && evidence;
  return (
    <>
      <p>{t(OUTCOMES[outcome][1])}</p>
      <Facts
        facts={[
          [t("Score"), score !== null && scoreText(score)],
          [t("Threshold"), threshold !== null && scoreText(threshold)],
          [t("Error bound"), earned && shareText(earned.bound)],
        ]}
      />
      {evidence && (
        <small>
          {t(
            earned
              ? "Of {n} reviewed cases with a score that high, {wrong} were wrong."
              : "Of {n} reviewed cases that count, {wrong} were wrong.",
            {
              n: evidence.reviews,
              wrong: evidence.errors,
            },
          )}
        </small>
      )}
    </>
  );
}
