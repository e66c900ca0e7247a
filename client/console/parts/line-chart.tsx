import type { ReactNode } from "react";
import { momentText } from "../language/format.ts";

interface LineChartProps {
  /** What a screen reader says in its place. */
  label: string;
  /** Oldest first. A value of null leaves a gap. */
  points: { value: number | null; time: string; isBad?: boolean }[];
  scale: [least: number, most: number];
  /** The values that get a line and a label. */
  grid: number[];
  /** From this value up, the background is shaded. */
  shadedFrom?: number;
  textOf(value: number): string;
}

/** Points stand equally far apart: on a true time axis, a day's burst would be one blot. */
export function LineChart({
  label,
  points,
  scale: [least, most],
  grid,
  shadedFrom,
  textOf,
}: LineChartProps): ReactNode {
  const x = (at: number): string => `${20 + (at / Math.max(points.length - 1, 1)) * 77}%`;
  const y = (value: number): string => `${6 + ((most - value) / (most - least)) * 88}%`;
  return (
    <svg className="chart" role="img" aria-label={label}>
      {shadedFrom !== undefined && <rect x="0" y="0" width="100%" height={y(shadedFrom)} rx="6" />}
      {grid.map((level) => (
        <g key={level} className="grid">
          <line x1="44" x2="100%" y1={y(level)} y2={y(level)} />
          <text x="6" y={y(level)} dy="4">
            {textOf(level)}
          </text>
        </g>
      ))}
      {[...points.entries()].map(([at, { value, time, isBad }]) => {
        const next = points[at + 1]?.value ?? null;
        return (
          value !== null && (
            <g key={at} className={isBad ? "bad" : undefined}>
              <title>{`${textOf(value)} · ${momentText(time)}`}</title>
              {next !== null && <line x1={x(at)} y1={y(value)} x2={x(at + 1)} y2={y(next)} />}
              <circle cx={x(at)} cy={y(value)} r="3.5" />
            </g>
          )
        );
      })}
    </svg>
  );
}
