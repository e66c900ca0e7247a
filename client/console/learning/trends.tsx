import type { ReactNode } from "react";
import type { ReviewedNode } from "../../../workflows/contract/learning-shapes.ts";
import { momentText } from "../language/format.ts";
import { t } from "../language/language.ts";
import { shareText } from "./case-reasons.tsx";

type Period = ReviewedNode["periods"][number];

interface TrendProps {
  name: string;
  periods: Period[];
  /** Null leaves a gap. */
  shareOf(period: Period): number | null;
  /** The top of the scale. */
  most: number;
}

/** Each point stands for as many cases, oldest first. On a true time axis, a day's burst would be one blot. */
export function Trends({ reviewed: { periods, autonomy } }: { reviewed: ReviewedNode }): ReactNode {
  const [first, second, last] = [periods[0], periods[1], periods.at(-1)];
  if (!first || !second || !last) return null;
  const most = Math.max(autonomy?.maxError ?? 0, ...periods.map(({ bound }) => bound ?? 0));
  return (
    <>
      <div className="trends">
        <Trend
          name={t("Reviewers agreed")}
          periods={periods}
          most={1}
          shareOf={({ agreed, reviewed }) => (reviewed > 0 ? agreed / reviewed : null)}
        />
        {autonomy && (
          <Trend
            name={t("Unattended")}
            periods={periods}
            most={1}
            shareOf={({ unattended, cases }) => unattended / cases}
          />
        )}
        {autonomy && <Trend name={t("Error bound")} periods={periods} most={most} shareOf={({ bound }) => bound} />}
      </div>
      <small>
        {t("From {from} to {to}, with about {n} cases for each point.", {
          from: momentText(first.from),
          to: momentText(last.to),
          n: last.cases,
        })}
        {autonomy && ` ${t("Agreement may fall as autonomy grows, since people are left with the hard cases.")}`}
      </small>
    </>
  );
}

function Trend({ name, periods, shareOf, most }: TrendProps): ReactNode {
  const shares = periods.map(shareOf);
  const x = (at: number): string => `${20 + (at / (periods.length - 1)) * 77}%`;
  const y = (share: number): string => `${6 + (1 - share / most) * 88}%`;
  const known = shares.filter((share) => share !== null).map(shareText);
  return (
    <figure className="chart">
      <figcaption>{name}</figcaption>
      <svg role="img" aria-label={`${name}: ${known.join(", ")}`}>
        {[0, most / 2, most].map((level) => (
          <g key={level} className="grid">
            <line x1="18%" x2="100%" y1={y(level)} y2={y(level)} />
            <text x="0" y={y(level)} dy="4">
              {shareText(level)}
            </text>
          </g>
        ))}
        {[...periods.entries()].map(([at, { to }]) => {
          const [share = null, next = null] = shares.slice(at);
          return (
            share !== null && (
              <g key={at}>
                <title>{`${shareText(share)} · ${momentText(to)}`}</title>
                {next !== null && <line x1={x(at)} y1={y(share)} x2={x(at + 1)} y2={y(next)} />}
                <circle cx={x(at)} cy={y(share)} r="3" />
              </g>
            )
          );
        })}
      </svg>
    </figure>
  );
}
