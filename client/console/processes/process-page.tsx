import { Play } from "lucide-react";
import type { ReactNode } from "react";
import type { ProcessView } from "../../server/read-models/shapes.ts";
import { Graph } from "../graph/graph.tsx";
import { momentText } from "../language/format.ts";
import { t } from "../language/language.ts";
import { labelOf, nodeIn, nodeName } from "../language/names.ts";
import { Reviews } from "../learning/reviews.tsx";
import { Dialog } from "../parts/dialog.tsx";
import { Filter } from "../parts/filters.tsx";
import { PageHead } from "../parts/marks.tsx";
import { Loaded } from "../parts/states.tsx";
import { Text } from "../parts/value.tsx";
import { useProcess } from "../server/reads.ts";
import { Link, pathTo, useAddress } from "../shell/address.tsx";
import { Figures } from "./figures.tsx";
import { VersionChanges } from "./version-changes.tsx";

export function useChosenVersion(): number | undefined {
  return Number(useAddress().query.version) || undefined;
}

export function ProcessPage({ name }: { name?: string }): ReactNode {
  const version = useChosenVersion();
  return (
    <div className="page">
      <Loaded query={useProcess(name, version)} level={1}>
        {(process) => <Process process={process} version={version} />}
      </Loaded>
    </div>
  );
}

function Process({ process, version }: { process: ProcessView; version: number | undefined }): ReactNode {
  const { name, definition, versions } = process;
  const { query, refine } = useAddress();
  return (
    <>
      <PageHead
        title={labelOf(name)}
        back={["/processes", t("Processes")]}
        below={String(definition.description ?? "")}
      >
        <Filter
          name="version"
          resets={["since"]}
          label={t("Version")}
          any={t("Latest (v{version})", { version: versions[0]?.version ?? 1 })}
          options={versions.map((one) => [String(one.version), `v${one.version} · ${momentText(one.deployedAt)}`])}
        />
        <Link to={pathTo(["instances"], { process: name, version })} className="button">
          {t("Instances")}
        </Link>
        {process.mayStart && (
          <Link to={pathTo(["processes", name, "start"], { version })} className="button primary">
            <Play />
            {t("Start")}
          </Link>
        )}
      </PageHead>
      <div className="beside">
        <section className="card flush" aria-label={t("Graph")}>
          <Graph process={process} chosen={query.node} onChoose={(node) => refine({ node })} />
        </section>
        <div className="stack">
          <Figures process={process} />
          {!process.partial && process.version > 1 && <VersionChanges process={process} />}
        </div>
      </div>
      <Reviews process={process} />
      {query.node && (
        <Dialog title={nodeName(process, query.node)} onClose={() => refine({ node: undefined })}>
          <dl className="fields">
            {Object.entries(nodeIn(process, query.node)).map(([key, value]) => (
              <div key={key}>
                <dt>{key}</dt>
                <dd>
                  {typeof value === "object" ? (
                    <Text code text={JSON.stringify(value, null, 2)} />
                  ) : (
                    <Text text={String(value)} />
                  )}
                </dd>
              </div>
            ))}
          </dl>
        </Dialog>
      )}
    </>
  );
}
