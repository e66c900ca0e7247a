/** An instance and all that it has called. */

import { useQuery } from "@tanstack/react-query";
import { Network } from "lucide-react";
import { type ReactNode, useState } from "react";
import { isClosed } from "../../../workflows/contract/instance.ts";
import type { Page } from "../../../workflows/contract/records.ts";
import type { Progress, TreeRow } from "../../../workflows/contract/tree.ts";
import { costText } from "../language/format.ts";
import { t } from "../language/language.ts";
import { labelOf } from "../language/names.ts";
import { Bar, StatusBadge } from "../parts/marks.tsx";
import { Empty, Loaded } from "../parts/states.tsx";
import { REFRESH_MS } from "../server/reads.ts";
import { get } from "../server/request.ts";
import { Link, pathTo } from "../shell/address.tsx";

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
  const [shown, setShown] = useState(SHOWN);
  const children = rows.filter((row) => row.parent === parent);
  if (children.length === 0) return null;
  return (
    <ul className="tree">
      {children.slice(0, shown).map(({ id, label, process, node, status, usage, progress }) => (
        <li key={id}>
          <div className="twig">
            <div>
              <Link to={pathTo(["instances", id])} className="whole-row">
                <b>{labelOf(process)}</b> {label}
              </Link>
              <small className="dotted">
                {node && <span>{t("from “{step}”", { step: labelOf(node) })}</span>}
                <span>{t("{n} model call|{n} model calls", { n: usage.calls })}</span>
                {usage.cost > 0 && <span>{`${t("Cost")} ${costText(usage.cost)}`}</span>}
              </small>
              {Object.entries(progress).map(([at, counts]) => (
                <Items key={at} node={at} counts={counts} />
              ))}
            </div>
            <StatusBadge status={status} />
          </div>
          <Branches rows={rows} parent={id} />
        </li>
      ))}
      {children.length > shown && (
        <li>
          <button type="button" className="link" onClick={() => setShown(shown * 4)}>
            {t("Show more")}
          </button>
        </li>
      )}
    </ul>
  );
}

function Items({ node, counts }: { node: string; counts: Progress }): ReactNode {
  const { pending, running, completed, blocked } = counts;
  const total = pending + running + completed + blocked;
  return (
    <div className="tally">
      <Bar share={completed / Math.max(total, 1)} />
      <small className="dotted">
        <span>{t("{step}: {n} of {total} done", { step: labelOf(node), n: completed, total })}</span>
        {running > 0 && <span>{t("{n} running", { n: running })}</span>}
        {blocked > 0 && <span>{t("{n} held up", { n: blocked })}</span>}
      </small>
    </div>
  );
}
