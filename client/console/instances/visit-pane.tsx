/** One visit: what it made, what it was shown, and what it cost. */

import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { JsonObject } from "../../../workflows/contract/json.ts";
import type { Charges } from "../../../workflows/contract/tree.ts";
import { STATE_NAMES } from "../graph/graph.tsx";
import { nodeTypeOf } from "../graph/node-types.ts";
import { t } from "../language/language.ts";
import { nodeIn, nodeName } from "../language/names.ts";
import { VisitReasons } from "../learning/case-reasons.tsx";
import { Citations } from "../learning/citations.tsx";
import { objectIn, simplified } from "../parts/json-schema.ts";
import { Facts } from "../parts/marks.tsx";
import { Loaded } from "../parts/states.tsx";
import { Text, Value } from "../parts/value.tsx";
import { personName } from "../server/people.ts";
import { useLayers } from "../server/reads.ts";
import { get } from "../server/request.ts";
import { costOf, tokensOf } from "./charges.ts";
import type { ProgressProps } from "./instance-page.tsx";
import { LayerList } from "./layers.tsx";
import { ModelCalls, useModelCalls } from "./model-calls.tsx";
import type { Visit } from "./story.ts";
import { StateBadge, tookText } from "./timeline.tsx";

/** How many visits on each side of the chosen one the list offers. */
const NEARBY = 100;

export function VisitPane({
  id,
  process,
  stream,
  visits,
  visit,
  onOpen,
}: ProgressProps & { visit: Visit; onOpen(visit: number): void }): ReactNode {
  const { node, type, state, output, error, ruling, skippedBy, objections } = visit;
  const calls = useModelCalls(id, visit);
  const { data: charges } = useQuery({
    queryKey: ["instance", id, "charges", visit.visit],
    queryFn: () => get<Charges>(["instances", id, "charges"], { visit: visit.visit }),
  });
  // A call that gave no answer left no event.
  const report = visit.report ?? (calls.data?.findLast((call) => call.report)?.report as Visit["report"]);
  const hasAsked = Boolean(calls.data?.length || charges?.calls) || (type === "agent" && state === "running");
  const caption = hasAsked
    ? "The tokens are estimates of what each layer held."
    : "No model was asked. The tokens are estimates of what each layer held.";
  const ephemeral: JsonObject = objections?.sent ? { lastError: objections.sent } : {};
  const layers = useLayers(id, visit.visit);
  const nearby = [...visits.values()].filter((other) => Math.abs(other.visit - visit.visit) <= NEARBY);
  const nameOf = (one: Visit): string =>
    one.item
      ? t("{step}, item {n}", { step: nodeName(process, one.node), n: one.item.index + 1 })
      : (one.title ?? nodeName(process, one.node));
  const writing = state === "running" && stream.texts[visit.visit];
  return (
    <div className="sections">
      <section className="stack">
        <div className="row apart">
          <div className="row">
            <h2>{nameOf(visit)}</h2>
            <StateBadge state={state} />
          </div>
          <select aria-label={t("Visit")} value={visit.visit} onChange={(event) => onOpen(Number(event.target.value))}>
            {nearby.map((one) => (
              <option key={one.visit} value={one.visit}>
                {one.visit}. {nameOf(one)} {one.state !== "done" && `(${t(STATE_NAMES[one.state])})`}
              </option>
            ))}
          </select>
        </div>
        <Facts
          facts={[
            [t("Type"), t(nodeTypeOf(type).name)],
            [t("Branch"), visit.branch !== "main" && visit.branch],
            [t("Took"), tookText(visit)],
            [t("Tokens in"), tokensOf(charges, "inputTokens")],
            [t("Tokens out"), tokensOf(charges, "outputTokens")],
            [t("Cost"), costOf(charges)],
          ]}
        />
        {skippedBy && (
          <p className="muted">
            {t("{name} skipped this step, and gave its output.", { name: personName(skippedBy) })}
          </p>
        )}
        {visit.kept && <p className="muted">{t("What it was made from had not changed, so it stands.")}</p>}
        {visit.reused && (
          <p className="muted">{t("Its input had not changed, so its earlier answer was used again.")}</p>
        )}
      </section>
      {(output !== undefined || error || writing) && (
        <section>
          <h3>{t(error ? "What happened" : "Output")}</h3>
          {writing ? (
            <Text text={writing} />
          ) : (
            <Value value={error ?? output} schema={simplified(objectIn(nodeIn(process, node).output))} />
          )}
        </section>
      )}
      <Citations instance={id} value={output} />
      {visit.assessed && <VisitReasons process={process.name} assessed={visit.assessed} />}
      {ruling && (
        <section>
          <h3>{ruling.rules.length > 0 ? t("Rule {n} held", { n: ruling.rules.join(", ") }) : t("No rule held")}</h3>
          {ruling.conditions.length > 0 && <Value value={ruling.conditions} />}
          <h3>{t("Its inputs")}</h3>
          <Value value={ruling.inputs} />
        </section>
      )}
      <section>
        <h3>{t("The six layers")}</h3>
        <Loaded query={calls}>
          {() => (
            <Loaded query={layers}>
              {(found) => <LayerList layers={{ ...found, EPHEMERAL: ephemeral }} {...{ report, caption }} />}
            </Loaded>
          )}
        </Loaded>
      </section>
      {calls.data && calls.data.length > 0 && <ModelCalls calls={calls.data} />}
    </div>
  );
}
