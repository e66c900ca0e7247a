/** What the gates say of a version, and the way from it to an export. */
import { type UseQueryResult, useMutation, useQuery } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { DocumentContent, Export, Finding, Report } from "../../../workflows/contract/documents.ts";
import type { Page } from "../../../workflows/contract/records.ts";
import { percentText } from "../language/format.ts";
import { t } from "../language/language.ts";
import { labelOf } from "../language/names.ts";
import { Badge, Bar } from "../parts/marks.tsx";
import { Loaded, Refusal } from "../parts/states.tsx";
import { cache } from "../server/cache.ts";
import { get, post } from "../server/request.ts";
import { useMe } from "../server/session.ts";

const SHOWN = 8;

export function ReleaseCard(props: { content: DocumentContent; report: UseQueryResult<Report> }): ReactNode {
  const { id, version, hash, released } = props.content;
  const { actor } = useMe();
  const release = useMutation({
    mutationFn: () => post(["documents", id, "release"], { version, hash, actor }),
    onSettled: () => cache.invalidateQueries({ queryKey: ["documents", id] }),
  });
  const isBlocked = props.report.data?.blocked;
  return (
    <section className="card stack" aria-label={t("Release")}>
      <div className="row apart">
        <h3>{t("Release")}</h3>
        <span className="row tight" role="status">
          {released && <Badge tone="good">{t("Released")}</Badge>}
          {isBlocked && <Badge tone="bad">{t("Blocked")}</Badge>}
          {!released && !isBlocked && <Badge>{t("Not released")}</Badge>}
        </span>
      </div>
      <Loaded query={props.report}>
        {({ score, findings, blocked }) => (
          <>
            <div className="tally">
              <small className="row apart">
                <span>{t("Score")}</span>
                {percentText(score)}
              </small>
              <Bar share={score} />
            </div>
            <Findings findings={findings} />
            {blocked && <small>{t("Nobody can release or export this version. Mend it in a new one.")}</small>}
            {!blocked && released && <Exports id={id} version={version} />}
            {!blocked && !released && (
              <button
                type="button"
                className="button primary"
                aria-busy={release.isPending}
                onClick={() => release.isPending || release.mutate()}
              >
                {t("Release v{version}", { version: String(version) })}
              </button>
            )}
          </>
        )}
      </Loaded>
      <Refusal error={release.error} />
    </section>
  );
}

function Findings({ findings }: { findings: Finding[] }): ReactNode {
  const [shown, setShown] = useState(SHOWN);
  if (findings.length === 0) return <p className="muted">{t("The gates found nothing.")}</p>;
  const worstFirst = findings.toSorted((a, b) => Number(b.severity === "block") - Number(a.severity === "block"));
  return (
    <>
      <ul className="findings">
        {[...worstFirst.slice(0, shown).entries()].map(([at, { gate, severity, message }]) => (
          <li key={at}>
            <span className="row apart">
              <b>{labelOf(gate)}</b>
              {severity === "block" ? <Badge tone="bad">{t("Blocks")}</Badge> : <Badge tone="wait">{t("Warns")}</Badge>}
            </span>
            <small>{message}</small>
          </li>
        ))}
      </ul>
      {findings.length > shown && (
        <button type="button" className="link" onClick={() => setShown(shown * 10)}>
          {t("Show more")}
        </button>
      )}
    </>
  );
}

function save({ name, text }: Export): void {
  // The address of a blob has this page's origin, so it must never be a page.
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function Exports({ id, version }: { id: string; version: number }): ReactNode {
  const formats = useQuery({ queryKey: ["formats"], queryFn: () => get<Page<string>>(["formats"]) });
  const [format, setFormat] = useState("markdown");
  const exporting = useMutation({
    mutationFn: () => get<Export>(["documents", id, "export"], { version, format }),
    onSuccess: save,
  });
  return (
    <>
      <div className="exports">
        <select aria-label={t("Format")} value={format} onChange={(event) => setFormat(event.target.value)}>
          {(formats.data?.items ?? [format]).map((name) => (
            <option key={name} value={name}>
              {name === "html" ? "HTML" : labelOf(name)}
            </option>
          ))}
        </select>
        <button type="button" className="button" aria-busy={exporting.isPending} onClick={() => exporting.mutate()}>
          <Download />
          {t("Export")}
        </button>
      </div>
      <Refusal error={exporting.error} />
    </>
  );
}
