/** The small things that every page has. */
import { ChevronLeft } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import type { StatusName } from "../../../workflows/contract/instance.ts";
import { agoText, momentText } from "../language/format.ts";
import { type Phrase, t } from "../language/language.ts";
import { Link } from "../shell/address.tsx";

export type Tone = "plain" | "good" | "busy" | "wait" | "bad";

export const STATUSES: Record<StatusName, [Phrase, Tone]> = {
  queued: ["Queued", "plain"],
  running: ["Running", "busy"],
  interrupted: ["Waiting for people", "wait"],
  paused: ["Paused", "plain"],
  completed: ["Completed", "good"],
  completed_with_warnings: ["Completed with warnings", "good"],
  cancelled: ["Cancelled", "plain"],
  failed: ["Failed", "bad"],
  terminated: ["Terminated", "bad"],
};

export function Badge({ tone = "plain", children }: { tone?: Tone; children: ReactNode }): ReactNode {
  return <span className={`badge ${tone}`}>{children}</span>;
}

/** An instance that an incident holds up must not look like one that waits for an approval. */
export function StatusBadge({ status, incident }: { status: StatusName; incident?: boolean | undefined }): ReactNode {
  const [phrase, tone] = incident && status !== "paused" ? (["Incident", "bad"] as const) : STATUSES[status];
  return <span className={`badge dot ${tone}`}>{t(phrase)}</span>;
}

export function Ago({ time }: { time: string }): ReactNode {
  return (
    <time dateTime={time} title={momentText(time)}>
      {agoText(time)}
    </time>
  );
}

/** Figures side by side. One without a value is left out. */
export function Facts({ facts, large }: { facts: [string, ReactNode][]; large?: boolean }): ReactNode {
  return (
    <dl className={large ? "facts large" : "facts"}>
      {facts.map(
        ([name, value]) =>
          value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

/** For what may be wider than the screen. */
export function Scrolls({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
    <figure className="scrolls" tabIndex={0} aria-label={label}>
      {children}
    </figure>
  );
}

export function Bar({ share }: { share: number }): ReactNode {
  return (
    <span className="bar" aria-hidden>
      <i style={{ width: `${Math.min(share, 1) * 100}%` }} />
    </span>
  );
}

export function BackLink({ to, children }: { to: string; children: ReactNode }): ReactNode {
  return (
    <Link to={to} className="back">
      <ChevronLeft />
      {children}
    </Link>
  );
}

interface HeadProps {
  title: string;
  back?: [to: string, label: string];
  beside?: ReactNode;
  below?: ReactNode;
  /** Actions. */
  children?: ReactNode;
}

export function PageHead({ title, back, beside, below, children }: HeadProps): ReactNode {
  useEffect(() => {
    document.title = `${title} · Stepwell`;
  }, [title]);
  return (
    <div className="page-head">
      <div>
        {back && <BackLink to={back[0]}>{back[1]}</BackLink>}
        <div className="row">
          <h1>{title}</h1>
          {beside}
        </div>
        {below && <p className="muted">{below}</p>}
      </div>
      {children && <div className="row">{children}</div>}
    </div>
  );
}
