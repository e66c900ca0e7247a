import { Activity, Play } from "lucide-react";
import type { ReactNode } from "react";
import type { InstanceRow } from "../../../workflows/contract/records.ts";
import { listText } from "../language/format.ts";
import { t } from "../language/language.ts";
import { instanceName, labelOf, nodeName } from "../language/names.ts";
import { Ago, PageHead, StatusBadge } from "../parts/marks.tsx";
import { summaryOf } from "../parts/plain-text.ts";
import { Empty, Listed } from "../parts/states.tsx";
import { personName } from "../server/people.ts";
import { useList, useProcess, useProcesses } from "../server/reads.ts";
import { Link, pathTo, type Query, useAddress } from "../shell/address.tsx";
import { costOf } from "./charges.ts";
import { filterOf, InstanceFilters } from "./instance-filters.tsx";

export function InstancesPage(): ReactNode {
  const filter = filterOf(useAddress().query);
  const list = useList<InstanceRow>(["instances"], filter);
  const mayStart = useProcesses().data?.some((process) => process.mayStart);
  return (
    <div className="page">
      <PageHead title={t("Instances")}>
        {mayStart && (
          <Link to="/processes" className="button primary">
            <Play />
            {t("Start a process")}
          </Link>
        )}
      </PageHead>
      <InstanceFilters rows={list.data ?? []} />
      <Listed list={list} empty={filter.q ? <ById filter={filter} /> : <Nothing filter={filter} />}>
        {(rows) => <Table rows={rows} />}
      </Listed>
    </div>
  );
}

/** What is no word of any instance may be an id. */
function ById({ filter: { q, ...rest } }: { filter: Query }): ReactNode {
  const list = useList<InstanceRow>(["instances"], { ...rest, id: String(q).trim(), children: true });
  return (
    <Listed list={list} empty={<Nothing filter={{ q }} />}>
      {(rows) => <Table rows={rows} />}
    </Listed>
  );
}

function Nothing({ filter }: { filter: Query }): ReactNode {
  if (Object.values(filter).some(Boolean)) return <Empty icon={Activity} title={t("Nothing matches these filters")} />;
  return (
    <Empty
      icon={Activity}
      title={t("Nothing has been started yet")}
      text={t("Each run of a process is listed here.")}
    />
  );
}

function Table({ rows }: { rows: InstanceRow[] }): ReactNode {
  const hasCosts = rows.some(({ charges }) => charges?.cost);
  return (
    <table className="card rows instances">
      <thead>
        <tr>
          <th>{t("Instance")}</th>
          <th>{t("Status")}</th>
          <th>{t("Started by")}</th>
          {hasCosts && <th className="roomy number">{t("Cost")}</th>}
          <th className="number">{t("Started")}</th>
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <Row key={row.uid} row={row} hasCosts={hasCosts} />
        ))}
      </tbody>
    </table>
  );
}

function Row({ row, hasCosts }: { row: InstanceRow; hasCosts: boolean }): ReactNode {
  const process = useProcess(row.version ? row.process : undefined, row.version).data;
  const [name, kind] = [instanceName(row), labelOf(row.process)];
  const steps = (row.end ? [row.end] : row.nodes).map((node) => nodeName(process, node));
  return (
    <tr>
      <td>
        <Link to={pathTo(["instances", row.id])} className="whole-row">
          <b>{name}</b>
          <small>{[name !== kind && kind, row.key ?? row.id, summaryOf(row.index)].filter(Boolean).join(" · ")}</small>
        </Link>
      </td>
      <td>
        <StatusBadge status={row.status} incident={row.incident} />
        <span className="gist">{[listText(steps), row.resultSummary].filter(Boolean).join(" · ")}</span>
      </td>
      <td>{personName(row.startedBy ?? "")}</td>
      {hasCosts && <td className="roomy number">{costOf(row.charges)}</td>}
      <td className="number muted">
        <Ago time={row.startedAt} />
      </td>
    </tr>
  );
}
