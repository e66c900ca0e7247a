import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import type { BlockChange, Difference, Version } from "../../../workflows/contract/documents.ts";
import { type Phrase, t } from "../language/language.ts";
import { Filter } from "../parts/filters.tsx";
import { Loaded } from "../parts/states.tsx";
import { WordChanges } from "../parts/word-changes.tsx";
import { get } from "../server/request.ts";
import { useAddress } from "../shell/address.tsx";

const NAMES: Record<Exclude<BlockChange["change"], "same">, Phrase> = {
  added: "Added",
  removed: "Removed",
  changed: "Changed",
  moved: "Moved",
};

export function Differences({ id, to, versions }: { id: string; to: number; versions: Version[] }): ReactNode {
  const { from } = useAddress().query;
  const difference = useQuery({
    queryKey: ["documents", id, "difference", from, to],
    queryFn: () => get<Difference>(["documents", id, "difference"], { from, to }),
    staleTime: 60_000,
  });
  const since = (version: number): string => t("Since v{version}", { version: String(version) });
  const earlier = versions.filter(({ version }) => version < to - 1);
  return (
    <div className="stack">
      {to > 1 && (
        <div className="row">
          <Filter
            name="from"
            label={t("Compare with")}
            any={since(to - 1)}
            options={earlier.map(({ version }) => [String(version), since(version)])}
          />
        </div>
      )}
      <Loaded query={difference}>
        {({ blocks }) =>
          blocks.every(({ change }) => change === "same") ? (
            <p className="muted">{t("The text is the same.")}</p>
          ) : (
            runsOf(blocks).map((run) => <Run key={run[0]?.block} blocks={run} />)
          )
        }
      </Loaded>
    </div>
  );
}

/** Each change by itself, and the unchanged blocks between two changes together. */
function runsOf(blocks: BlockChange[]): BlockChange[][] {
  const runs: BlockChange[][] = [];
  for (const [at, block] of blocks.entries()) {
    if (block.change === "same" && blocks[at - 1]?.change === "same") runs.at(-1)?.push(block);
    else runs.push([block]);
  }
  return runs;
}

function Run({ blocks }: { blocks: BlockChange[] }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  if (blocks.length > 1 && !isOpen) {
    return (
      <button type="button" className="link" onClick={() => setOpen(true)}>
        {t("Show {n} unchanged blocks", { n: blocks.length })}
      </button>
    );
  }
  return blocks.map(({ block, change, before, after }) => (
    <div key={block} className={`change ${change}`}>
      {change !== "same" && <small>{t(NAMES[change])}</small>}
      <WordChanges before={before ?? ""} after={after ?? ""} />
    </div>
  ));
}
