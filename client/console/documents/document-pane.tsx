import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { lazy, type ReactNode, Suspense, useState } from "react";
import type { DocumentContent, Report, Version } from "../../../workflows/contract/documents.ts";
import { listText } from "../language/format.ts";
import { t } from "../language/language.ts";
import { seatName } from "../language/names.ts";
import { BackLink, Badge } from "../parts/marks.tsx";
import { Loaded, Loading } from "../parts/states.tsx";
import { Tabs } from "../parts/tabs.tsx";
import { personName } from "../server/people.ts";
import { type List, useList } from "../server/reads.ts";
import { get } from "../server/request.ts";
import { useMe } from "../server/session.ts";
import { pathTo, useAddress } from "../shell/address.tsx";
import { ActionButton, takesSelection, useActions } from "./actions.tsx";
import { Differences } from "./differences.tsx";
import { Holds } from "./holds.tsx";
import { Manage } from "./manage.tsx";
import { ReleaseCard } from "./release.tsx";
import { Revise } from "./revise.tsx";
import { mayEdit, mayManage } from "./rights.ts";
import { Run, useRuns } from "./runs.tsx";
import { Versions } from "./versions.tsx";

/** Only this page needs a Markdown parser. */
const Prose = lazy(async () => ({ default: (await import("./prose.tsx")).Prose }));

export function DocumentPane({ id }: { id: string }): ReactNode {
  const { query } = useAddress();
  const versions = useList<Version>(["documents", id, "versions"]);
  // The list is kept fresh. The text, which may be large, is read again only when the list has changed.
  const news = versions.data?.map(({ version, released }) => `${version}:${released}`).join();
  const content = useQuery({
    queryKey: ["documents", id, "content", query.version, news],
    queryFn: () => get<DocumentContent>(["documents", id], { version: query.version }),
    enabled: !versions.isPending,
    placeholderData: keepPreviousData,
  });
  return (
    <>
      <BackLink to={pathTo(["documents"], { folder: query.folder, search: query.search })}>{t("Documents")}</BackLink>
      <Loaded query={content}>{(found) => <Document content={found} versions={versions} />}</Loaded>
    </>
  );
}

function Document({ content, versions }: { content: DocumentContent; versions: List<Version> }): ReactNode {
  const { id, title, version, latest, owner, folder, editors, hash, blocks } = content;
  const { query, refine } = useAddress();
  const tab = query.tab === "changes" ? "changes" : "text";
  const me = useMe();
  const canEdit = mayEdit(me, content);
  const offered = useActions("document");
  const actions = canEdit && version === latest ? offered : [];
  const runs = useRuns(id);
  const [ids, setIds] = useState<string[]>([]);
  const selected = blocks.filter((block) => ids.includes(block.id));
  const toggle = (block: string): void =>
    setIds(ids.includes(block) ? ids.filter((one) => one !== block) : [...ids, block]);
  const canSelect = actions.some(takesSelection);
  const onStarted = (): void => {
    setIds([]);
    refine({ version: undefined });
    scrollTo(0, 0);
  };
  const report = useQuery({
    queryKey: ["documents", id, "check", version],
    queryFn: () => get<Report>(["documents", id, "check"], { version }),
    // A gate may be costly, and a release or an export runs them all again anyway.
    staleTime: 60_000,
  });
  return (
    <article className="task document">
      <div className="task-head row apart">
        <div>
          <div className="row">
            <h2>{title || id}</h2>
            {version < latest && <Badge tone="wait">{t("An earlier version")}</Badge>}
          </div>
          <p className="muted dotted">
            <span>v{version}</span>
            {folder && <span>{folder}</span>}
            {owner && <span>{t("Owned by {name}", { name: personName(owner) })}</span>}
            {editors.length > 0 && (
              <span>{t("Shared with {people}", { people: listText(editors.map(seatName)) })}</span>
            )}
            <code title={`SHA-256 ${hash}`}>{hash.slice(0, 8)}</code>
          </p>
        </div>
        <div className="row tight">
          {canEdit && <Revise content={content} latest={versions.data?.[0]} />}
          {mayManage(me, content) && <Manage document={content} />}
        </div>
      </div>
      <Holds blocks={blocks} findings={report.data?.findings ?? []} />
      {runs.all.map((run) => (
        <Run key={run.id} run={run} document={id} onDismiss={() => runs.remove(run.id)} />
      ))}
      <div className="card panel">
        <Tabs
          label={t("Views of the document")}
          tabs={[
            ["text", t("Text")],
            ["changes", t("Changes")],
          ]}
          chosen={tab}
          onChoose={(key) => refine({ tab: key })}
        >
          {tab === "changes" ? (
            <Differences id={id} to={version} versions={versions.data ?? []} />
          ) : (
            <Suspense fallback={<Loading />}>
              <Prose
                blocks={blocks}
                findings={report.data?.findings ?? []}
                selection={canSelect ? { ids, toggle } : undefined}
              />
            </Suspense>
          )}
        </Tabs>
        {actions.length > 0 && tab === "text" && (
          <div className="text-actions row tight">
            {canSelect && (
              <small role="status">
                {selected.length > 0
                  ? t("{n} paragraph selected|{n} paragraphs selected", { n: selected.length })
                  : t("Select the paragraphs that should change.")}
              </small>
            )}
            {actions.map((action) => (
              <ActionButton key={action.process} action={action} target={{ content, selected, onStarted }} />
            ))}
          </div>
        )}
      </div>
      <div className="stack">
        <ReleaseCard key={version} content={content} report={report} mayRelease={canEdit} />
        <Versions list={versions} chosen={version} />
      </div>
    </article>
  );
}
