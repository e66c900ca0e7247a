import type { ReactNode } from "react";
import { INJECTED_FROM } from "../../../workflows/contract/knowledge.ts";
import type { KnowledgeChange } from "../../../workflows/contract/knowledge-entries.ts";
import { momentText } from "../language/format.ts";
import { t } from "../language/language.ts";
import { confidenceText } from "./standing.tsx";

const GRID = [0.5, INJECTED_FROM, 0.9];

/** Changes stand equally far apart, oldest first: on a true time axis, a day's burst would be one blot. */
export function ConfidenceChart({ changes }: { changes: KnowledgeChange[] }): ReactNode {
  const lowest = Math.min(0.45, ...changes.map(({ confidence }) => confidence - 0.05));
  const y = (confidence: number): string => `${4 + ((1 - confidence) / (1 - lowest)) * 92}%`;
  const x = (at: number): string => `${14 + (at / Math.max(changes.length - 1, 1)) * 83}%`;
  const [first, last] = [changes[0], changes.at(-1)];
  if (!first || !last) return null;
  const label = t("From {first} to {last}", {
    first: confidenceText(first.confidence),
    last: confidenceText(last.confidence),
  });
  return (
    <figure className="chart">
      <svg role="img" aria-label={label}>
        <rect x="0" y="0" width="100%" height={y(INJECTED_FROM)} rx="6" />
        {GRID.map((level) => (
          <g key={level} className="grid">
            <line x1="40" x2="100%" y1={y(level)} y2={y(level)} />
            <text x="8" y={y(level)} dy="4">
              {confidenceText(level)}
            </text>
          </g>
        ))}
        {[...changes.entries()].map(([at, { confidence, change, time }]) => (
          <g key={at} className={change}>
            <title>{`${confidenceText(confidence)} · ${momentText(time)}`}</title>
            <line
              x1={x(at)}
              y1={y(confidence)}
              x2={x(Math.min(at + 1, changes.length - 1))}
              y2={y((changes[at + 1] ?? last).confidence)}
            />
            <circle cx={x(at)} cy={y(confidence)} r="4" />
          </g>
        ))}
      </svg>
      <figcaption>
        <small>{t("Models are told an entry while it is in the shaded band.")}</small>
      </figcaption>
    </figure>
  );
}
