/** An instance and all that it has called. */

import { useQuery } from "@tanstack/react-query";
import { Network } from "lucide-react";
import type { ReactNode } from "react";
import { isClosed, type Progress } from "../../../workflows/contract/instance.ts";
import type { Page } from "../../../workflows/contract/records.ts";
import type { TreeRow } from "../../../workflows/contract/tree.ts";
import { t } from "../language/language.ts";
import { labelOf } from "../language/names.ts";
import { Bar, StatusBadge } from "../parts/marks.tsx";
import { Empty, Loaded, useFirst } from "../parts/states.tsx";
import { REFRESH_MS } from "../server/reads.ts";
import { get } from "../server/request.ts";
import { Link, pathTo } from "../shell/address.tsx";
import { costOf } from "./charges.ts";

const SHOWN = 25;

export function Tree({ id }: { id: string }): ReactNode {
  // What a descendant does is no event of this instance.
  const query = useQuery({
    queryKey: ["instance", id, "tree"],
    queryFn: async () => (await get<Page<TreeRow>>(["instances", id, "tree"])).items,
    refetchInterval: ({ state }) => state.data?.some(({ status }) => !isClosed(status)) === true && REFRESH_MS,
  });
  return (
    <Loaded query={query}>
      {(rows) =>
        rows.length > 1 || Object.keys(rows[0]?.progress ?? {}).length > 0 ? (
          <Branches rows={rows} parent={null} />
        ) : (
          <Empty
            icon={Network}
            title={t("No subagents")}
            text={t("The processes that this one calls are listed here.")}
          />
        )
      }
    </Loaded>
  );
}

function Branches({ rows, parent }: { rows: TreeRow[]; parent: string | null }): ReactNode {
  const children = rows.filter((row) => row.parent === parent);
  const [shown, more] = useFirst(children.length, SHOWN);
  if (children.length === 0) return null;
  return (
    <ul className="tree">
      {children.slice(0, shown).map(({ id, label, process, node, nodes, status, incident, usage, progress }) => (
        <li key={id}>
          <div className="twig">
            <div>
              <Link to={pathTo(["instances", id])} className="whole-row">
                <b>{labelOf(process)}</b> {label}
              </Link>
              <small className="dotted">
                {node && <span>{t("from “{step}”", { step: labelOf(node) })}</span>}
                <span>{t("{n} model call|{n} model calls", { n: usage.calls })}</span>
                {usage.cost > 0 && <span>{`${t("Cost")} ${costOf(usage)}`}</span>}
              </small>
              {Object.entries(progress).map(([at, counts]) => (
                <Items
                  key={at}
                  node={at}
                  counts={counts}
                  isOver={isClosed(status) || !nodes.includes(at)}
                  paused={
                    status === "paused"
                      ? counts.running
                      : rows.filter((row) => row.parent === id && row.node === at && row.status === "paused").length
                  }
                />
              ))}
            </div>
            <StatusBadge status={status} incident={incident} />
          </div>
          <Branches rows={rows} parent={id} />
        </li>
      ))}
      {more && <li>{more}</li>}
    </ul>
  );
}

interface ItemsProps {
  node: string;
  /** As they last stood. They know nothing of a pause, or that the work has been cut off. */
  counts: Progress;
  isOver: boolean;
  paused: number;
}

function Items({ node, counts, isOver, paused }: ItemsProps): ReactNode {
  const { pending, running, completed, blocked } = counts;
  const total = pending + running + completed + blocked;
  const figures = [
    ["{n} running", isOver ? 0 : running - paused],
    ["{n} paused", isOver ? 0 : Math.min(paused, running)],
    ["{n} cancelled", isOver ? running + pending : 0],
    [isOver ? "{n} not finished" : "{n} held up", blocked],
  ] as const;
  return (
    <div className="tally">
      <Bar share={completed / Math.max(total, 1)} />
      <small className="dotted">
        <span>{t("{step}: {n} of {total} done", { step: labelOf(node), n: completed, total })}</span>
        {figures.map(([phrase, n]) => n > 0 && <span key={phrase}>{t(phrase, { n })}</span>)}
      </small>
    </div>
  );
}
