import { FileText, MousePointerClick, Plus, Upload } from "lucide-react";
import type { ReactNode } from "react";
import type { DocumentRow } from "../../../workflows/contract/documents.ts";
import { LISTING_CHARS } from "../../../workflows/contract/listing.ts";
import { t } from "../language/language.ts";
import { Opens } from "../parts/dialog.tsx";
import { Search } from "../parts/filters.tsx";
import { Ago, BackLink, PageHead } from "../parts/marks.tsx";
import { RailList, Split } from "../parts/split.tsx";
import { Empty, Listed } from "../parts/states.tsx";
import { personName } from "../server/people.ts";
import { useList } from "../server/reads.ts";
import { Link, pathTo, useAddress } from "../shell/address.tsx";
import { ActionButton, useActions } from "./actions.tsx";
import { Create, Import } from "./create.tsx";
import { DocumentPane } from "./document-pane.tsx";
import { nameOf, Run, useRuns } from "./runs.tsx";

export function DocumentsPage({ id }: { id?: string }): ReactNode {
  const { folder, search, run: runId } = useAddress().query;
  const list = useList<DocumentRow>(["documents"], { folder, search: search?.slice(0, LISTING_CHARS) });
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
  const pane = (
    <>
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
    </>
  );
  return (
    <Split chosen={id ?? run?.id} pane={pane}>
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
          <RailList
            rows={rows}
            linkOf={(row) => pathTo(["documents", row.id], { folder, search })}
            isChosen={(row) => row.id === id}
          >
            {(row) => <Row row={row} />}
          </RailList>
        )}
      </Listed>
    </Split>
  );
}

function Row({ row }: { row: DocumentRow }): ReactNode {
  return (
    <>
      <small className="row apart">
        <span>{row.folder ?? t("No folder")}</span>
        <Ago time={row.updatedAt} />
      </small>
      <b>{row.title || row.id}</b>
      <small className="dotted">
        <span>v{row.latest}</span>
        {row.owner && <span>{personName(row.owner)}</span>}
      </small>
    </>
  );
}
