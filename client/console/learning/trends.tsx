import type { ReactNode } from "react";
import type { ReviewedNode } from "../../../workflows/contract/learning-shapes.ts";
import { momentText, shareText } from "../language/format.ts";
import { t } from "../language/language.ts";
import { LineChart } from "../parts/line-chart.tsx";

type Period = ReviewedNode["periods"][number];

interface TrendProps {
  name: string;
  periods: Period[];
  /** Null leaves a gap. */
  shareOf(period: Period): number | null;
  /** The top of the scale. */
  most: number;
}

/** Each point stands for as many cases, oldest first. */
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
  const points = periods.map((period) => ({ value: shareOf(period), time: period.to }));
  const known = points.flatMap(({ value }) => (value === null ? [] : shareText(value)));
  return (
    <figure>
      <figcaption>{name}</figcaption>
      <LineChart
        label={`${name}: ${known.join(", ")}`}
        points={points}
        scale={[0, most]}
        grid={[0, most / 2, most]}
        textOf={shareText}
      />
    </figure>
  );
}
