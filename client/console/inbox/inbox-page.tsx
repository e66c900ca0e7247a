import { CircleCheckBig, ListChecks, MousePointerClick, SearchX } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import type { TaskRow } from "../../../workflows/contract/records.ts";
import { t } from "../language/language.ts";
import { labelOf } from "../language/names.ts";
import { Filter, Search } from "../parts/filters.tsx";
import { PageHead } from "../parts/marks.tsx";
import { RailList, Split } from "../parts/split.tsx";
import { Empty, Listed } from "../parts/states.tsx";
import { Tabs } from "../parts/tabs.tsx";
import { type List, useList, useProcesses } from "../server/reads.ts";
import { seesAll, useMe } from "../server/session.ts";
import { Link, pathTo, type Query, useAddress } from "../shell/address.tsx";
import { Entry } from "./entry.tsx";
import { Selection } from "./selection.tsx";
import { TaskPane } from "./task-pane.tsx";
import { plainDecisionsOf, taskPath } from "./tasks.ts";

type Tab = "mine" | "decided" | "all";

/** A choice beside the names of processes, none of which can begin like this. */
const INCIDENTS = "@incidents";

/** The task that follows this one in the list, even once this one has left it. Those before it have been passed over. */
function useNext(rows: TaskRow[], chosen: string | undefined): TaskRow | undefined {
  const paths = rows.map((row) => taskPath(row));
  const at = paths.indexOf(chosen ?? "");
  const before = at < 0 ? undefined : paths.slice(0, at).join(" ");
  const [last, setLast] = useState({ chosen, before: "" });
  useEffect(() => {
    if (before !== undefined) setLast({ chosen, before });
  }, [chosen, before]);
  const passed = (before ?? (last.chosen === chosen ? last.before : "")).split(" ");
  return rows.find((row) => taskPath(row) !== chosen && !passed.includes(taskPath(row)));
}

export function InboxPage({ instance, task }: { instance?: string; task?: string }): ReactNode {
  const me = useMe();
  const { query, refine } = useAddress();
  const tabs: [Tab, string][] = [
    ["mine", t(me.actor ? "Mine" : "Everybody's")],
    ["decided", t("Decided")],
    ...(me.actor && seesAll(me) ? [["all", t("Everybody's")] as [Tab, string]] : []),
  ];
  const tab = tabs.find(([key]) => key === query.tab)?.[0] ?? "mine";
  const [kind, process] = query.only === INCIDENTS ? ["incident", undefined] : [undefined, query.only];
  const filter = { q: query.q, order: query.order, kind, process, actor: tab === "all" ? undefined : me.actor };
  const answered = { ...filter, decidedBy: me.actor };
  const list = useList<TaskRow>(["tasks"], tab === "decided" ? { ...answered, state: "closed" } : filter);
  const chosen = instance && task ? taskPath({ instance, id: task }) : undefined;
  const next = useNext(tab === "decided" ? [] : (list.data ?? []), chosen);
  const pane =
    instance && task ? (
      <TaskPane
        key={`${chosen} ${me.actor}`}
        instance={instance}
        id={task}
        next={next && taskPath(next, query)}
        back={pathTo([], query)}
      />
    ) : (
      next && (
        <Empty icon={MousePointerClick} title={t("Pick a task to see what it asks")}>
          <Link to={taskPath(next, query)} className="button">
            {t("Open the first")}
          </Link>
        </Empty>
      )
    );
  return (
    <Split chosen={task} pane={pane}>
      <PageHead title={t("Inbox")} below={!me.actor && t("Everybody's tasks. Choose a person to see theirs.")} />
      <Tabs
        label={t("Whose tasks")}
        tabs={tabs}
        chosen={tab}
        onChoose={(key) => refine({ tab: key === "mine" ? "" : key, order: "" })}
      >
        <TaskFilters tab={tab} rows={list.data ?? []} />
        {tab === "decided" && me.actor && <StillOpen filter={answered} chosen={chosen} />}
        <Tasks key={tab} {...{ list, tab, chosen }} isNarrowed={Boolean(query.q || query.only)} />
      </Tabs>
    </Split>
  );
}

function TaskFilters({ tab, rows }: { tab: Tab; rows: TaskRow[] }): ReactNode {
  const me = useMe();
  const names = new Set([
    ...(useProcesses().data ?? []).map(({ name }) => name),
    ...rows.map(({ process }) => process),
  ]);
  const [oldest, newest] = [t("Oldest first"), t("Newest first")];
  return (
    <search className="filters wide-first">
      <Search name="q" label={t("Search")} />
      <Filter
        name="only"
        label={t("Which tasks")}
        any={t("All tasks")}
        options={[
          ...(seesAll(me) ? [[INCIDENTS, t("Incidents")]] : []),
          ...[...names].map((name) => [name, labelOf(name)]),
        ]}
      />
      <Filter
        name="order"
        label={t("Order")}
        any={tab === "decided" ? newest : oldest}
        options={[tab === "decided" ? ["oldest", oldest] : ["newest", newest]]}
      />
    </search>
  );
}

interface TasksProps {
  list: List<TaskRow>;
  tab: Tab;
  chosen: string | undefined;
  isNarrowed: boolean;
}

function Tasks({ list, tab, chosen, isNarrowed }: TasksProps): ReactNode {
  const { actor } = useMe();
  const [isSelecting, setSelecting] = useState(false);
  let empty = (
    <Empty icon={CircleCheckBig} title={t("You are all caught up")} text={t("New tasks appear here by themselves.")} />
  );
  if (tab === "decided") empty = <Empty icon={ListChecks} title={t("No closed tasks yet")} />;
  if (isNarrowed) empty = <Empty icon={SearchX} title={t("Nothing matches these filters")} />;
  if (isSelecting) {
    // It stays when the list runs empty, since its dialog may have refusals to show.
    const selection = (rows: TaskRow[]): ReactNode => <Selection rows={rows} onClose={() => setSelecting(false)} />;
    return (
      <Listed list={list} empty={selection([])}>
        {selection}
      </Listed>
    );
  }
  return (
    <Listed list={list} empty={empty}>
      {(rows) => (
        <>
          {tab === "mine" && actor && rows.filter((row) => plainDecisionsOf(row).length > 0).length > 1 && (
            <div className="selection">
              <button type="button" className="link" onClick={() => setSelecting(true)}>
                <ListChecks /> {t("Decide several")}
              </button>
            </div>
          )}
          <Links rows={rows} chosen={chosen} isAnswered={tab === "decided"} />
        </>
      )}
    </Listed>
  );
}

/** A person who has voted or advised is done with a task before it closes. */
function StillOpen({ filter, chosen }: { filter: Query; chosen: string | undefined }): ReactNode {
  const { data = [] } = useList<TaskRow>(["tasks"], { ...filter, limit: 1000 });
  return data.length > 0 && <Links rows={data} chosen={chosen} isAnswered />;
}

function Links({
  rows,
  chosen,
  isAnswered,
}: {
  rows: TaskRow[];
  chosen: string | undefined;
  isAnswered: boolean;
}): ReactNode {
  const { query } = useAddress();
  return (
    <RailList rows={rows} linkOf={(row) => taskPath(row, query)} isChosen={(row) => taskPath(row) === chosen}>
      {(row) => <Entry task={row} isAnswered={isAnswered} />}
    </RailList>
  );
}
