import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type ReactNode, useMemo, useRef } from "react";
import { isClosed } from "../../../workflows/contract/instance.ts";
import type { Page } from "../../../workflows/contract/records.ts";
import type { Ancestor, ProcessView, VisitView } from "../../server/read-models/shapes.ts";
import { Graph } from "../graph/graph.tsx";
import { durationText, momentText } from "../language/format.ts";
import { t } from "../language/language.ts";
import { instanceName, labelOf, nodeName } from "../language/names.ts";
import { FilesOf } from "../parts/file.tsx";
import { Badge, Facts, PageHead, StatusBadge } from "../parts/marks.tsx";
import { Failed, Loaded, Loading } from "../parts/states.tsx";
import { Tabs } from "../parts/tabs.tsx";
import { personName } from "../server/people.ts";
import { useProcess, useRecord, useStatus } from "../server/reads.ts";
import { get } from "../server/request.ts";
import { useMe } from "../server/session.ts";
import { type Stream, useStream } from "../server/stream.ts";
import { Link, pathTo, useAddress } from "../shell/address.tsx";
import { Attention } from "./attention.tsx";
import { costOf, tokensOf } from "./charges.ts";
import { Controls } from "./controls.tsx";
import { Files } from "./files.tsx";
import { traceOf, type Visit, visitsOf } from "./story.ts";
import { Summary } from "./summary.tsx";
import { Timeline } from "./timeline.tsx";
import { Tree } from "./tree.tsx";
import { VisitPane } from "./visit-pane.tsx";

const TABS = ["timeline", "visit", "files", "tree"] as const;
type Tab = (typeof TABS)[number];

export function InstancePage({ id = "" }: { id?: string }): ReactNode {
  return (
    <FilesOf value={id}>
      <Instance key={id} id={id} />
    </FilesOf>
  );
}

/** Only the records know which visits are on the live path. That changes with a send-back or a dropped branch. */
function useVisits(id: string, { events }: Stream): Map<number, Visit> {
  const cause = events.findLast(({ type }) => type === "routed.back" || type === "branch.cancelled")?.seq;
  const { data: abandoned } = useQuery({
    queryKey: ["abandoned", id, cause],
    enabled: cause !== undefined,
    placeholderData: keepPreviousData,
    async queryFn(): Promise<Set<number>> {
      const found = new Set<number>();
      for (let after: string | null = "0"; after !== null; ) {
        const page: Page<VisitView> = await get(["instances", id, "visits"], { after, limit: 1000 });
        for (const one of page.items) if (one.abandoned) found.add(one.visit);
        after = page.next;
      }
      return found;
    },
  });
  return useMemo(() => visitsOf(events, abandoned ?? new Set()), [events, abandoned]);
}

function Instance({ id }: { id: string }): ReactNode {
  const stream = useStream(id);
  const query = useStatus(id);
  const record = useRecord(id).data;
  const { actor } = useMe();
  const process = useProcess(query.data?.version ? query.data.process : undefined, query.data?.version);
  const visits = useVisits(id, stream);
  const parent = useQuery({
    queryKey: ["ancestors", id],
    queryFn: () => get<Page<Ancestor>>(["instances", id, "ancestors"]),
  }).data?.items.at(-1);
  const back: [string, string] = parent
    ? [pathTo(["instances", parent.id], { tab: "tree" }), t("Called by {name}", { name: labelOf(parent.process) })]
    : ["/instances", t("Instances")];
  const [first, last] = [stream.events[0], stream.events.at(-1)];
  return (
    <div className="page">
      <Loaded query={query} level={1}>
        {(status) => {
          const { version } = status;
          const name = instanceName({ ...record, ...status });
          const ended = isClosed(status.status) && first && last;
          const badges = (
            <span className="row tight" role="status">
              <StatusBadge status={status.status} incident={status.tasks.some(({ kind }) => kind === "incident")} />
              {stream.state === "reconnecting" && <Badge tone="bad">{t("Reconnecting…")}</Badge>}
            </span>
          );
          return (
            <>
              <PageHead title={name} back={back} beside={badges}>
                <Controls id={id} status={status.status} isOwn={!parent && first?.actor === actor} />
              </PageHead>
              <Facts
                facts={[
                  [t("Process"), name !== labelOf(status.process) && labelOf(status.process)],
                  [t("Outcome"), record?.end && nodeName(process.data, record.end)],
                  [t("Key"), status.key],
                  [t("Id"), id],
                  [
                    t("Version"),
                    version && (
                      <Link key="" to={pathTo(["processes", status.process], { version })}>
                        v{version}
                      </Link>
                    ),
                  ],
                  [t("Started by"), first?.actor && personName(first.actor)],
                  [t("Started"), first && momentText(first.time)],
                  [t("Took"), ended && durationText(Date.parse(last.time) - Date.parse(first.time))],
                  [t("Tokens"), tokensOf(record?.charges, "inputTokens", "outputTokens")],
                  [t("Cost"), costOf(record?.charges)],
                ]}
              />
              <Attention id={id} status={status} />
              {version === null || (
                <Loaded query={process}>
                  {(found) =>
                    status.partial ? (
                      <Summary {...{ id, stream, visits }} process={found} />
                    ) : (
                      <Progress {...{ id, stream, visits }} process={found} />
                    )
                  }
                </Loaded>
              )}
            </>
          );
        }}
      </Loaded>
    </div>
  );
}

export interface ProgressProps {
  id: string;
  process: ProcessView;
  stream: Stream;
  visits: Map<number, Visit>;
}

function Progress(props: ProgressProps): ReactNode {
  const { id, process, stream, visits } = props;
  const { query, refine } = useAddress();
  const panel = useRef<HTMLDivElement>(null);
  const trace = useMemo(() => traceOf(process, stream.events, visits), [process, stream.events, visits]);
  const all = [...visits.values()];
  const visit = visits.get(Number(query.visit)) ?? all.findLast(({ report }) => report) ?? all.at(-1);
  const tab = TABS.find((one) => one === query.tab) ?? "timeline";
  const hasChildren = stream.events.some(({ type }) => type === "child.started" || type === "item.started");
  const open = (number: number | undefined): void => {
    refine({ tab: "visit", visit: number });
    const chosen = panel.current?.querySelectorAll<HTMLElement>("[role=tab]")[1];
    chosen?.focus({ preventScroll: true });
    chosen?.scrollIntoView({ block: "nearest" });
  };
  const tabs: [Tab, string][] = [
    ["timeline", t("Timeline")],
    ["visit", t("Step")],
    ["files", t("Files")],
    ...(hasChildren ? [["tree", t("Subagents")] as [Tab, string]] : []),
  ];
  if (stream.error) return <Failed error={stream.error} />;
  return (
    <div className="beside">
      <section className="card flush" aria-label={t("Graph")}>
        <Graph
          {...{ process, trace }}
          chosen={tab === "visit" ? visit?.node : undefined}
          onChoose={(node) => open(all.findLast((one) => one.node === node && !one.item)?.visit)}
        />
      </section>
      <div className="card panel" ref={panel}>
        <Tabs label={t("Views of the instance")} tabs={tabs} chosen={tab} onChoose={(key) => refine({ tab: key })}>
          {stream.events.length === 0 && <Loading />}
          {tab === "timeline" && <Timeline {...props} onOpen={open} />}
          {tab === "visit" && visit && (
            <VisitPane {...props} visit={visit} onOpen={(number) => refine({ visit: number })} />
          )}
          {tab === "files" && <Files {...props} />}
          {tab === "tree" && <Tree id={id} />}
        </Tabs>
      </div>
    </div>
  );
}
