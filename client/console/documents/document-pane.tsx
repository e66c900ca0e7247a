import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { lazy, type ReactNode, Suspense } from "react";
import type { DocumentContent, Report, Version } from "../../../workflows/contract/documents.ts";
import { t } from "../language/language.ts";
import { BackLink, Badge } from "../parts/marks.tsx";
import { Loaded, Loading } from "../parts/states.tsx";
import { Tabs } from "../parts/tabs.tsx";
import { personName } from "../server/people.ts";
import { type List, useList } from "../server/reads.ts";
import { get } from "../server/request.ts";
import { pathTo, useAddress } from "../shell/address.tsx";
import { Differences } from "./differences.tsx";
import { ReleaseCard } from "./release.tsx";
import { Revise } from "./revise.tsx";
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
      <BackLink to={pathTo(["documents"], { folder: query.folder })}>{t("Documents")}</BackLink>
      <Loaded query={content}>{(found) => <Document content={found} versions={versions} />}</Loaded>
    </>
  );
}

function Document({ content, versions }: { content: DocumentContent; versions: List<Version> }): ReactNode {
  const { id, title, version, latest, owner, folder, hash, blocks } = content;
  const { query, refine } = useAddress();
  const tab = query.tab === "changes" ? "changes" : "text";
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
            <code title={`SHA-256 ${hash}`}>{hash.slice(0, 8)}</code>
          </p>
        </div>
        <Revise content={content} latest={versions.data?.[0]} />
      </div>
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
              <Prose blocks={blocks} findings={report.data?.findings ?? []} />
            </Suspense>
          )}
        </Tabs>
      </div>
      <div className="stack">
        <ReleaseCard key={version} content={content} report={report} />
        <Versions list={versions} chosen={version} />
      </div>
    </article>
  );
}
