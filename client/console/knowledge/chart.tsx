import type { ReactNode } from "react";
import { INJECTED_FROM } from "../../../workflows/contract/knowledge.ts";
import type { KnowledgeChange } from "../../../workflows/contract/knowledge-entries.ts";
import { t } from "../language/language.ts";
import { LineChart } from "../parts/line-chart.tsx";
import { confidenceText } from "./standing.tsx";

const GRID = [0.5, INJECTED_FROM, 0.9];

/** `changes` are oldest first. */
export function ConfidenceChart({ changes }: { changes: KnowledgeChange[] }): ReactNode {
  const lowest = Math.min(0.45, ...changes.map(({ confidence }) => confidence - 0.05));
  const points = changes.map(({ confidence, change, time }) => ({
    value: confidence,
    time,
    isBad: change === "disputed" || change === "retired",
  }));
  const [first, last] = [changes[0], changes.at(-1)];
  if (!first || !last) return null;
  const label = t("From {first} to {last}", {
    first: confidenceText(first.confidence),
    last: confidenceText(last.confidence),
  });
  return (
    <figure>
      <LineChart
        {...{ label, points }}
        scale={[lowest, 1]}
        grid={GRID}
        shadedFrom={INJECTED_FROM}
        textOf={confidenceText}
      />
      <figcaption>
        <small>{t("Models are told an entry while it is in the shaded band.")}</small>
      </figcaption>
    </figure>
  );
}
