/** For each reviewed node of a process: how often people agree, how much goes unattended, and under which bound. */
import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { CaseRow, ReviewedNode } from "../../../workflows/contract/learning-shapes.ts";
import type { Page } from "../../../workflows/contract/records.ts";
import { asText, excerpt } from "../../../workflows/contract/text.ts";
import type { ProcessView } from "../../server/read-models/shapes.ts";
import { momentText, NOTHING, scoreText, shareText } from "../language/format.ts";
import { t } from "../language/language.ts";
import { nodeName } from "../language/names.ts";
import { Ask, Dialog } from "../parts/dialog.tsx";
import { Ago, Badge, Facts, Scrolls } from "../parts/marks.tsx";
import { Listed, Refusal } from "../parts/states.tsx";
import { cache } from "../server/cache.ts";
import { personName } from "../server/people.ts";
import { REFRESH_MS, useList } from "../server/reads.ts";
import { get, put } from "../server/request.ts";
import { mayChangeAll, useMe } from "../server/session.ts";
import { useAddress } from "../shell/address.tsx";
import { CaseReasons, OUTCOMES } from "./case-reasons.tsx";
import { Trends } from "./trends.tsx";

export function Reviews({ process }: { process: ProcessView }): ReactNode {
  const { data } = useQuery({
    queryKey: ["reviews", process.name],
    queryFn: () => get<Page<ReviewedNode>>(["processes", process.name, "reviews"]),
    enabled: !process.partial,
    refetchInterval: ({ state }) => Boolean(state.data?.items.length) && 5 * REFRESH_MS,
  });
  return data?.items.map((reviewed) => <Review key={reviewed.node} {...{ process, reviewed }} />);
}

function Review({ process, reviewed }: { process: ProcessView; reviewed: ReviewedNode }): ReactNode {
  const { node, autonomy, cases, agreed, unattended, latest, stopped, driftAt } = reviewed;
  const title = t("Reviews of {step}", { step: nodeName(process, node) });
  const earned = latest && latest.threshold !== null ? latest.evidence : null;
  return (
    <section className="card stack reviews" aria-label={title}>
      <div className="row apart">
        <div className="row">
          <h2>{title}</h2>
          {autonomy && (
            <Badge tone={stopped ? "bad" : earned ? "good" : "wait"}>
              {t(stopped ? "Autonomy stopped" : earned ? "Autonomy earned" : "Autonomy not earned")}
            </Badge>
          )}
        </div>
        {autonomy && <AutonomySwitch process={process.name} reviewed={reviewed} />}
      </div>
      <Facts
        large
        facts={[
          [t("Reviewers agreed"), reviewed.reviewed > 0 ? shareText(agreed / reviewed.reviewed) : NOTHING],
          [t("Unattended"), autonomy && (cases > 0 ? shareText(unattended / cases) : NOTHING)],
          [t("Error bound"), autonomy && (earned ? shareText(earned.bound) : NOTHING)],
          [t("Error allowed"), autonomy && shareText(autonomy.maxError)],
        ]}
      />
      <small>
        {[
          t("Of the latest {n} cases, people have reviewed {reviewed}.", { n: cases, reviewed: reviewed.reviewed }),
          autonomy &&
            t("{n} were audits, of which {wrong} were wrong. {open} more are open.", {
              n: reviewed.audits,
              wrong: reviewed.auditsWrong,
              open: reviewed.auditsOpen,
            }),
          driftAt &&
            t("Reviewers began to disagree more, so the evidence was started again on {time}.", {
              time: momentText(driftAt),
            }),
          stopped?.by &&
            t("{name} stopped autonomy on {time}.", { name: personName(stopped.by), time: momentText(stopped.time) }),
        ]
          .filter(Boolean)
          .join(" ")}
      </small>
      <Trends reviewed={reviewed} />
      <Cases process={process.name} node={node} />
    </section>
  );
}

/** Stopping is never harmful, and so takes one click. Resuming is asked about. */
function AutonomySwitch({
  process,
  reviewed: { node, stopped },
}: {
  process: string;
  reviewed: ReviewedNode;
}): ReactNode {
  const me = useMe();
  const { query, refine } = useAddress();
  const close = (): void => refine({ resume: undefined });
  const { mutate, isPending, error } = useMutation({
    async mutationFn(stop: boolean) {
      await put(["processes", process, "reviews", node, "autonomy"], { stopped: stop }, { actor: me.actor });
      await cache.invalidateQueries({ queryKey: ["reviews", process] });
      close();
    },
  });
  if (!mayChangeAll(me)) return null;
  return (
    <>
      <button
        type="button"
        className="button"
        disabled={isPending}
        onClick={() => (stopped ? refine({ resume: node }) : mutate(true))}
      >
        {t(stopped ? "Resume autonomy" : "Stop autonomy")}
      </button>
      {query.resume === node ? (
        <Ask
          title={t("Resume autonomy")}
          action={t("Let them go unattended")}
          sending={{ isPending, error }}
          onSubmit={() => mutate(false)}
          onClose={close}
        >
          <p>{t("Cases will go unattended again, as far as the reviews allow.")}</p>
        </Ask>
      ) : (
        <Refusal error={error} />
      )}
    </>
  );
}

function Cases({ process, node }: { process: string; node: string }): ReactNode {
  const { query, refine } = useAddress();
  const list = useList<CaseRow>(["processes", process, "reviews", node, "cases"], { limit: 10 });
  const [chosenNode, chosen] = query.case?.split(":") ?? [];
  return (
    <>
      <Listed list={list} empty={null}>
        {(cases) => (
          <Scrolls label={t("Latest cases")}>
            <table className="data">
              <thead>
                <tr>
                  <th>{t("Case")}</th>
                  <th className="number">{t("Score")}</th>
                  <th>{t("What became of it")}</th>
                  <th>{t("Answered")}</th>
                </tr>
              </thead>
              <tbody>
                {cases.map(({ number, text, answer, score, assessment, review, time }) => (
                  <tr key={number}>
                    <th scope="row">
                      <button type="button" className="case-link" onClick={() => refine({ case: `${node}:${number}` })}>
                        {excerpt(text || asText(answer), 80)}
                      </button>
                    </th>
                    <td className="number">{score === null ? NOTHING : scoreText(score)}</td>
                    <td>
                      <div className="row">
                        {assessment && (
                          <Badge tone={assessment.outcome === "unattended" ? "busy" : "plain"}>
                            {t(OUTCOMES[assessment.outcome][0])}
                          </Badge>
                        )}
                        {review && (
                          <Badge tone={review.isRight ? "good" : "bad"}>
                            {t(review.isRight ? "Found right" : "Found wrong")}
                          </Badge>
                        )}
                      </div>
                    </td>
                    <td>
                      <Ago time={time} />
                    </td>
                  </tr>
                ))}
              </tbody>
            </table>
          </Scrolls>
        )}
      </Listed>
      {chosenNode === node && (
        <Dialog title={t("Case {n}", { n: String(chosen) })} onClose={() => refine({ case: undefined })}>
          <CaseReasons process={process} node={node} number={Number(chosen)} withCase />
        </Dialog>
      )}
    </>
  );
}
