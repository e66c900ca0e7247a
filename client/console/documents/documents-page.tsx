import { FileText, MousePointerClick } from "lucide-react";
import type { ReactNode } from "react";
import type { DocumentRow } from "../../../workflows/contract/documents.ts";
import { t } from "../language/language.ts";
import { Search } from "../parts/filters.tsx";
import { Ago, PageHead } from "../parts/marks.tsx";
import { Empty, Listed } from "../parts/states.tsx";
import { useList } from "../server/reads.ts";
import { Link, pathTo, useAddress } from "../shell/address.tsx";
import { DocumentPane } from "./document-pane.tsx";

export function DocumentsPage({ id }: { id?: string }): ReactNode {
  const { folder } = useAddress().query;
  const list = useList<DocumentRow>(["documents"], { folder });
  const empty = folder ? (
    <Empty icon={FileText} title={t("Nothing matches these filters")} />
  ) : (
    <Empty icon={FileText} title={t("No documents yet")} text={t("Those that you own or may edit are listed here.")} />
  );
  return (
    <div className={id ? "split chosen" : "split"}>
      <div className="rail">
        <PageHead title={t("Documents")}>
          <Search name="folder" label={t("Name of a folder")} />
        </PageHead>
        <Listed list={list} empty={empty}>
          {(rows) => (
            <ul className="rail-list">
              {rows.map((row) => (
                <li key={row.id}>
                  <Link to={pathTo(["documents", row.id], { folder })} aria-current={row.id === id || undefined}>
                    <small className="row apart">
                      <span>{row.folder ?? t("No folder")}</span>
                      <Ago time={row.updatedAt} />
                    </small>
                    <b>{row.title || row.id}</b>
                    <small className="dotted">
                      <span>v{row.latest}</span>
                      {row.owner && <span>{row.owner}</span>}
                    </small>
                  </Link>
                </li>
              ))}
            </ul>
          )}
        </Listed>
      </div>
      <div className="pane" tabIndex={-1} data-start={id}>
        {id ? (
          <DocumentPane key={id} id={id} />
        ) : (
          Boolean(list.data?.length) && <Empty icon={MousePointerClick} title={t("Pick a document to read it")} />
        )}
      </div>
    </div>
  );
}
