import { Play, Workflow } from "lucide-react";
import type { ReactNode } from "react";
import type { ProcessSummary } from "../../server/read-models/shapes.ts";
import { t } from "../language/language.ts";
import { labelOf } from "../language/names.ts";
import { Search } from "../parts/filters.tsx";
import { Ago, PageHead } from "../parts/marks.tsx";
import { Empty, Loaded } from "../parts/states.tsx";
import { useProcesses } from "../server/reads.ts";
import { Link, pathTo, useAddress } from "../shell/address.tsx";

const SEARCHED_FROM = 7;

export function ProcessesPage(): ReactNode {
  const query = useProcesses();
  const wanted = useAddress().query.find?.trim().toLowerCase() ?? "";
  const matches = ({ name, description }: ProcessSummary): boolean =>
    `${name} ${labelOf(name)} ${description ?? ""}`.toLowerCase().includes(wanted);
  return (
    <div className="page">
      <PageHead title={t("Processes")}>
        {(query.data?.length ?? 0) >= SEARCHED_FROM && <Search name="find" label={t("Search")} />}
      </PageHead>
      <Loaded query={query}>
        {(all) => {
          if (all.length === 0)
            return (
              <Empty
                icon={Workflow}
                title={t("No process is deployed")}
                text={t("Deploy one with “stepwell deploy”.")}
              />
            );
          if (!all.some(matches)) return <Empty icon={Workflow} title={t("Nothing matches these filters")} />;
          return (
            <ul className="cards">
              {all.filter(matches).map(({ name, version, deployedAt, description, mayStart }) => (
                <li key={name} className="card">
                  <h2>
                    <Link to={pathTo(["processes", name])} className="whole-row">
                      {labelOf(name)}
                    </Link>
                  </h2>
                  <p className="muted">{description}</p>
                  <div className="row apart">
                    <small className="dotted">
                      <span>v{version}</span>
                      <Ago time={deployedAt} />
                    </small>
                    {mayStart && (
                      <Link
                        to={pathTo(["processes", name, "start"])}
                        className="button"
                        aria-label={t("Start {name}", { name: labelOf(name) })}
                      >
                        <Play />
                        {t("Start")}
                      </Link>
                    )}
                  </div>
                </li>
              ))}
            </ul>
          );
        }}
      </Loaded>
    </div>
  );
}
