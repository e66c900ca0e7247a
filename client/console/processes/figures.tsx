/** How a process has fared, as a whole and step by step. */
import { useQuery } from "@tanstack/react-query";
import { ChartNoAxesColumn } from "lucide-react";
import type { ReactNode } from "react";
import type { ProcessView, Statistics } from "../../server/read-models/shapes.ts";
import { chargedText, costText, durationText, NOTHING, numberText, percentText } from "../language/format.ts";
import { t } from "../language/language.ts";
import { nodeName } from "../language/names.ts";
import { Filter } from "../parts/filters.tsx";
import { objectIn } from "../parts/json-schema.ts";
import { Bar, Facts, Scrolls } from "../parts/marks.tsx";
import { Empty, Loaded } from "../parts/states.tsx";
import { get } from "../server/request.ts";
import { useAddress } from "../shell/address.tsx";

export function Figures({ process }: { process: ProcessView }): ReactNode {
  const version = useAddress().query.figures === "all" ? undefined : process.version;
  const isAllowed = !process.partial;
  const query = useQuery({
    queryKey: ["statistics", process.name, version],
    queryFn: () => get<Statistics>(["processes", process.name, "statistics"], { version }),
    enabled: isAllowed,
  });
  const empty = (title: string): ReactNode => <Empty icon={ChartNoAxesColumn} title={title} />;
  return (
    <section className="card stack" aria-label={t("Figures")}>
      {isAllowed && process.versions.length > 1 && (
        <div className="row apart">
          <h2>{t("Figures")}</h2>
          <Filter
            name="figures"
            label={t("Figures of")}
            any={`v${process.version}`}
            options={[["all", t("All versions")]]}
          />
        </div>
      )}
      {isAllowed ? (
        <Loaded query={query}>
          {(figures) =>
            figures.instances === 0 ? (
              empty(t("Nothing has been started yet"))
            ) : (
              <Table process={process} figures={figures} version={version} />
            )
          }
        </Loaded>
      ) : (
        empty(t("Only admins see the figures"))
      )}
    </section>
  );
}

function Table({
  process,
  figures,
  version,
}: {
  process: ProcessView;
  figures: Statistics;
  version: number | undefined;
}): ReactNode {
  const { instances, ended, completed, medianMs, cost, estimatedCost, sendBacks } = figures;
  const order = Object.keys(objectIn(process.definition.nodes));
  const rank = (node: string): number => (order.includes(node) ? order.indexOf(node) : order.length);
  const nodes = figures.nodes.toSorted((a, b) => rank(a.node) - rank(b.node));
  const slowest = Math.max(1, ...nodes.map((node) => node.medianMs ?? 0));
  return (
    <>
      <Facts
        large
        facts={[
          [t("Completion rate"), ended > 0 ? percentText(completed / ended) : NOTHING],
          [t("Median time"), medianMs === null ? NOTHING : durationText(medianMs)],
          [t("Cost of each"), costText((cost - estimatedCost) / instances)],
          [t("Estimated besides"), estimatedCost > 0 && costText(estimatedCost / instances)],
          [t("Send-backs"), numberText(sendBacks)],
        ]}
      />
      <small>
        {t(
          version
            ? "From the latest instances of this version: {n} started, {ended} ended."
            : "From the latest instances of all versions: {n} started, {ended} ended.",
          { n: instances, ended },
        )}
      </small>
      <Scrolls label={t("Figures by step")}>
        <table className="data figures">
          <thead>
            <tr>
              <th>{t("Step")}</th>
              <th className="number">{t("Visits")}</th>
              <th className="number">{t("Completed")}</th>
              <th className="number">{t("Median time")}</th>
              <th className="number">{t("Cost")}</th>
              <th className="number">{t("Sent back from")}</th>
              <th className="number">{t("Sent back to")}</th>
            </tr>
          </thead>
          <tbody>
            {nodes.map((node) => (
              <tr key={node.node}>
                <th scope="row">{nodeName(process, node.node)}</th>
                <td className="number">{numberText(node.visits)}</td>
                <td className="number">
                  {node.visits > node.open ? percentText(node.completed / (node.visits - node.open)) : NOTHING}
                </td>
                <td className="number">
                  {node.medianMs === null ? NOTHING : durationText(node.medianMs)}
                  <Bar share={(node.medianMs ?? 0) / slowest} />
                </td>
                <td className="number">{node.cost > 0 ? chargedText(node.cost, node.estimatedCost) : NOTHING}</td>
                <td className="number">{node.sentBackFrom || NOTHING}</td>
                <td className="number">{node.sentBackTo || NOTHING}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </Scrolls>
    </>
  );
}
