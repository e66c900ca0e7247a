import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { KnowledgeChange, KnowledgeDetail } from "../../../workflows/contract/knowledge-entries.ts";
import { numberText } from "../language/format.ts";
import { t } from "../language/language.ts";
import { labelOf } from "../language/names.ts";
import { Ago, BackLink, Facts } from "../parts/marks.tsx";
import { summaryOf } from "../parts/plain-text.ts";
import { Loaded } from "../parts/states.tsx";
import { Value } from "../parts/value.tsx";
import { personName } from "../server/people.ts";
import { REFRESH_MS } from "../server/reads.ts";
import { get } from "../server/request.ts";
import { mayChangeAll, useMe } from "../server/session.ts";
import { Link, pathTo, useAddress } from "../shell/address.tsx";
import { ConfidenceChart } from "./chart.tsx";
import { Review } from "./review.tsx";
import { CHANGES, confidenceText, Standing, scopeText } from "./standing.tsx";

export function EntryPane({ id }: { id: string }): ReactNode {
  const { query } = useAddress();
  const entry = useQuery({
    queryKey: ["knowledge", id],
    queryFn: () => get<KnowledgeDetail>(["knowledge", id]),
    refetchInterval: REFRESH_MS,
  });
  return (
    <>
      <BackLink to={pathTo(["knowledge"], query)}>{t("Knowledge")}</BackLink>
      <Loaded query={entry}>{(found) => <Entry entry={found} />}</Loaded>
    </>
  );
}

function Entry({ entry }: { entry: KnowledgeDetail }): ReactNode {
  const { key, value, rival, confidence, uses, visibility, history, historyNext, replaces, replacedBy } = entry;
  const mayReview = mayChangeAll(useMe());
  const { query } = useAddress();
  const linkTo = (id: string | null, text: string): ReactNode =>
    id && <Link to={pathTo(["knowledge", id], query)}>{text}</Link>;
  return (
    <article className="task entry">
      <div className="task-head stack">
        <div className="row">
          <h2>{key}</h2>
          <Standing entry={entry} />
        </div>
        <Facts
          facts={[
            [t("Confidence"), confidenceText(confidence)],
            [t("Applies to"), scopeText(entry)],
            [t("Confirmations"), numberText(uses)],
            [t("Visibility"), t(visibility === "public" ? "Public" : "Private")],
            [t("Before it"), linkTo(replaces, t("The older entry"))],
            [t("After it"), linkTo(replacedBy, t("The newer entry"))],
          ]}
        />
      </div>
      <div className="stack known">
        <div className="card sections">
          <section>
            <h3>{t("What is known")}</h3>
            <Value value={value} />
          </section>
          {rival !== undefined && (
            <section>
              <h3>{t("What was found since")}</h3>
              <Value value={rival} />
            </section>
          )}
        </div>
      </div>
      {mayReview && <Review entry={entry} />}
      {history.length > 0 && (
        <section className="card stack past">
          <h3>{t("Confidence over time")}</h3>
          {history.length > 1 && <ConfidenceChart changes={history.toReversed()} />}
          <ol className="history">
            {[...history.entries()].map(([at, change]) => (
              <Change key={at} {...change} />
            ))}
          </ol>
          {historyNext && <small>{t("Only the latest {n} changes are shown.", { n: history.length })}</small>}
        </section>
      )}
    </article>
  );
}

function Change({ change, confidence, time, source, actor, comment, value }: KnowledgeChange): ReactNode {
  return (
    <li>
      <b className="number">{confidenceText(confidence)}</b>
      <div>
        <p className="dotted">
          <span>{t(change === "created" && !source && actor ? "Added" : CHANGES[change])}</span>
          {actor && <span>{personName(actor)}</span>}
          {source && (
            <Link to={pathTo(["instances", source.instance], { tab: "visit", visit: source.visit })}>
              {labelOf(source.node)}
            </Link>
          )}
        </p>
        <span className="gist">{comment ?? summaryOf(value)}</span>
      </div>
      <small>
        <Ago time={time} />
      </small>
    </li>
  );
}
