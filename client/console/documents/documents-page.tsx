import { FileText, MousePointerClick, Plus, Upload } from "lucide-react";
import type { ReactNode } from "react";
import type { DocumentRow } from "../../../workflows/contract/documents.ts";
import { t } from "../language/language.ts";
import { Opens } from "../parts/editing.tsx";
import { Search } from "../parts/filters.tsx";
import { Ago, BackLink, PageHead } from "../parts/marks.tsx";
import { Empty, Listed } from "../parts/states.tsx";
import { personName } from "../server/people.ts";
import { useList } from "../server/reads.ts";
import { Link, pathTo, useAddress } from "../shell/address.tsx";
import { ActionButton, useActions } from "./actions.tsx";
import { Create, Import } from "./create.tsx";
import { DocumentPane } from "./document-pane.tsx";
import { nameOf, Run, useRuns } from "./runs.tsx";

const SEARCH_CHARS = 200;

export function DocumentsPage({ id }: { id?: string }): ReactNode {
  const { folder, search, run: runId } = useAddress().query;
  const list = useList<DocumentRow>(["documents"], { folder, search: search?.slice(0, SEARCH_CHARS) });
  const actions = useActions("page");
  const runs = useRuns();
  const run = id ? undefined : runs.all.find((one) => one.id === runId);
  const empty =
    folder || search ? (
      <Empty icon={FileText} title={t("Nothing matches these filters")} />
    ) : (
      <Empty
        icon={FileText}
        title={t("No documents yet")}
        text={t("Those that you own or may edit are listed here.")}
      />
    );
  return (
    <div className={id || run ? "split chosen" : "split"}>
      <div className="rail">
        <PageHead title={t("Documents")}>
          <Search name="search" label={t("Search titles and folders")} />
        </PageHead>
        <div className="rail-actions">
          <Opens dialog={(close) => <Create onClose={close} />}>
            <Plus />
            {t("New…")}
          </Opens>
          <Opens dialog={(close) => <Import onClose={close} />}>
            <Upload />
            {t("Import…")}
          </Opens>
          {actions.map((action) => (
            <ActionButton key={action.process} action={action} />
          ))}
        </div>
        {runs.all.length > 0 && (
          <small className="rail-runs dotted">
            <span>{t("Lately started")}</span>
            {runs.all.map((one) => (
              <Link key={one.id} to={pathTo(["documents"], { run: one.id })}>
                {nameOf(one)}
              </Link>
            ))}
          </small>
        )}
        <Listed list={list} empty={empty}>
          {(rows) => (
            <ul className="rail-list">
              {rows.map((row) => (
                <li key={row.id}>
                  <Link
                    to={pathTo(["documents", row.id], { folder, search })}
                    aria-current={row.id === id || undefined}
                  >
                    <small className="row apart">
                      <span>{row.folder ?? t("No folder")}</span>
                      <Ago time={row.updatedAt} />
                    </small>
                    <b>{row.title || row.id}</b>
                    <small className="dotted">
                      <span>v{row.latest}</span>
                      {row.owner && <span>{personName(row.owner)}</span>}
                    </small>
                  </Link>
                </li>
              ))}
            </ul>
          )}
        </Listed>
      </div>
      <div className="pane" tabIndex={-1} data-start={id}>
        {id && <DocumentPane key={id} id={id} />}
        {run && (
          <>
            <BackLink to="/documents">{t("Documents")}</BackLink>
            <Run key={run.id} run={run} onDismiss={() => runs.remove(run.id)} />
          </>
        )}
        {!id && !run && Boolean(list.data?.length) && (
          <Empty icon={MousePointerClick} title={t("Pick a document to read it")} />
        )}
      </div>
    </div>
  );
}
