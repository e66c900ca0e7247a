import { BookOpen, CircleCheckBig, MousePointerClick, Plus, Upload } from "lucide-react";
import type { ReactNode } from "react";
import type { KnowledgeEntry } from "../../../workflows/contract/knowledge-entries.ts";
import { t } from "../language/language.ts";
import { Opens } from "../parts/dialog.tsx";
import { Search } from "../parts/filters.tsx";
import { Bar, PageHead } from "../parts/marks.tsx";
import { summaryOf } from "../parts/plain-text.ts";
import { RailList, Split } from "../parts/split.tsx";
import { Empty, Listed } from "../parts/states.tsx";
import { Tabs } from "../parts/tabs.tsx";
import { useList } from "../server/reads.ts";
import { mayChangeAll, useMe } from "../server/session.ts";
import { pathTo, useAddress } from "../shell/address.tsx";
import { EntryPane } from "./entry-pane.tsx";
import { Import } from "./import.tsx";
import { confidenceText, Standing, scopeText } from "./standing.tsx";
import { Add } from "./stating.tsx";

const VIEWS = { all: {}, review: { mark: "any" }, retired: { status: "retired" } };

export function KnowledgePage({ id }: { id?: string }): ReactNode {
  const { query, refine } = useAddress();
  const me = useMe();
  const view = query.view === "review" || query.view === "retired" ? query.view : "all";
  const list = useList<KnowledgeEntry>(["knowledge"], { ...VIEWS[view], search: query.search });
  let empty = <Empty icon={BookOpen} title={t("Nothing matches these filters")} />;
  if (!query.search && view === "review") empty = <Empty icon={CircleCheckBig} title={t("Nothing to review")} />;
  if (!query.search && view === "retired") empty = <Empty icon={BookOpen} title={t("Nothing has been retired")} />;
  if (!query.search && view === "all")
    empty = (
      <Empty
        icon={BookOpen}
        title={t("Nothing has been learned yet")}
        text={t("What completed instances find out is kept here.")}
      />
    );
  const pane = id ? (
    <EntryPane key={id} id={id} />
  ) : (
    Boolean(list.data?.length) && <Empty icon={MousePointerClick} title={t("Pick an entry to see how it has fared")} />
  );
  return (
    <Split chosen={id} pane={pane}>
      <PageHead title={t("Knowledge")}>
        <Search name="search" label={t("Search")} />
      </PageHead>
      {mayChangeAll(me) && (
        <div className="rail-actions">
          <Opens dialog={(close) => <Add onClose={close} />}>
            <Plus />
            {t("Add…")}
          </Opens>
          <Opens dialog={(close) => <Import onClose={close} />}>
            <Upload />
            {t("Import…")}
          </Opens>
        </div>
      )}
      <Tabs
        label={t("Which entries")}
        tabs={[
          ["all", t("Current")],
          ["review", t("To review")],
          ["retired", t("Retired")],
        ]}
        chosen={view}
        onChoose={(key) => refine({ view: key })}
      >
        <Listed list={list} empty={empty}>
          {(entries) => (
            <RailList
              rows={entries}
              linkOf={(entry) => pathTo(["knowledge", entry.id], query)}
              isChosen={(entry) => entry.id === id}
            >
              {(entry) => <Row entry={entry} />}
            </RailList>
          )}
        </Listed>
      </Tabs>
    </Split>
  );
}

function Row({ entry }: { entry: KnowledgeEntry }): ReactNode {
  return (
    <>
      <small className="row apart">
        <span>{scopeText(entry)}</span>
        <span className="confidence">
          <Bar share={entry.confidence} />
          {confidenceText(entry.confidence)}
        </span>
      </small>
      <b>{entry.key}</b>
      <span className="gist">{summaryOf(entry.value)}</span>
      <Standing entry={entry} />
    </>
  );
}
