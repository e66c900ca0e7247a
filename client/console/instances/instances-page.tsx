import { Activity, Play } from "lucide-react";
import type { ReactNode } from "react";
import type { InstanceRow } from "../../../workflows/contract/records.ts";
import { costText, listText } from "../language/format.ts";
import { t } from "../language/language.ts";
import { labelOf } from "../language/names.ts";
import { Filter, Search } from "../parts/filters.tsx";
import { Ago, PageHead, STATUSES, StatusBadge } from "../parts/marks.tsx";
import { Empty, Listed } from "../parts/states.tsx";
import { personName } from "../server/people.ts";
import { useList, useProcesses } from "../server/reads.ts";
import { useMe } from "../server/session.ts";
import { Link, pathTo, useAddress } from "../shell/address.tsx";

export function InstancesPage(): ReactNode {
  const { actor } = useMe();
  const { process, status, startedBy, id } = useAddress().query;
  const list = useList<InstanceRow>(["instances"], { process, status, startedBy, id });
  const names = useProcesses().data?.map(({ name }) => name) ?? [];
  const empty =
    process || status || startedBy || id ? (
      <Empty icon={Activity} title={t("Nothing matches these filters")} />
    ) : (
      <Empty
        icon={Activity}
        title={t("Nothing has been started yet")}
        text={t("Each run of a process is listed here.")}
      />
    );
  return (
    <div className="page">
      <PageHead title={t("Instances")}>
        <Link to="/processes" className="button primary">
          <Play />
          {t("Start a process")}
        </Link>
      </PageHead>
      <div className="filters">
        <Search name="id" label={t("Find by id")} />
        <Filter
          name="process"
          label={t("Process")}
          any={t("All processes")}
          options={names.map((name) => [name, labelOf(name)])}
        />
        <Filter
          name="status"
          label={t("Status")}
          any={t("Any status")}
          options={Object.entries(STATUSES).map(([key, [phrase]]) => [key, t(phrase)])}
        />
        {actor && (
          <Filter
            name="startedBy"
            label={t("Started by")}
            any={t("Any starter")}
            options={[[actor, t("Started by me")]]}
          />
        )}
      </div>
      <Listed list={list} empty={empty}>
        {(rows) => (
          <table className="card rows">
            <thead>
              <tr>
                <th>{t("Instance")}</th>
                <th>{t("Status")}</th>
                <th className="roomy">{t("Now at")}</th>
                <th className="roomy">{t("Started by")}</th>
                <th className="roomy number">{t("Cost")}</th>
                <th className="roomy number">{t("Started")}</th>
              </tr>
            </thead>
            <tbody>
              {rows.map((row) => (
                <tr key={row.uid}>
                  <td>
                    <Link to={pathTo(["instances", row.id])} className="whole-row">
                      <b>{row.title || labelOf(row.process)}</b>
                      <small>
                        {[row.title && labelOf(row.process), row.key ?? row.id].filter(Boolean).join(" · ")}
                      </small>
                    </Link>
                  </td>
                  <td>
                    <StatusBadge status={row.status} />
                  </td>
                  <td className="roomy">{listText(row.nodes.map(labelOf))}</td>
                  <td className="roomy">{personName(row.startedBy ?? "")}</td>
                  <td className="roomy number">{row.usage.cost > 0 && costText(row.usage.cost)}</td>
                  <td className="roomy number muted">
                    <Ago time={row.startedAt} />
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        )}
      </Listed>
    </div>
  );
}
