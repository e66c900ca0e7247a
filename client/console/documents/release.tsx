/** What the gates say of a version, and the way from it to an export. */
import { type UseQueryResult, useMutation, useQuery } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Block, DocumentContent, Export, Finding, Report } from "../../../workflows/contract/documents.ts";
import type { Page } from "../../../workflows/contract/records.ts";
import { percentText } from "../language/format.ts";
import { t } from "../language/language.ts";
import { labelOf } from "../language/names.ts";
import { Badge, Bar } from "../parts/marks.tsx";
import { Loaded, Refusal, useFirst } from "../parts/states.tsx";
import { cache } from "../server/cache.ts";
import { get, post } from "../server/request.ts";
import { useMe } from "../server/session.ts";
import { ToBlock } from "./holds.tsx";

const SHOWN = 8;
const NAME_CHARS = 60;

interface ReleaseProps {
  content: DocumentContent;
  report: UseQueryResult<Report>;
  mayRelease: boolean;
}

export function ReleaseCard(props: ReleaseProps): ReactNode {
  const { id, version, hash, released, blocks } = props.content;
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
            {findings.length === 0 && <p className="muted">{t("The gates found nothing.")}</p>}
            <Warnings blocks={blocks} findings={findings.filter(({ severity }) => severity === "warn")} />
            {!blocked && released && <Exports {...props.content} />}
            {!blocked && !released && props.mayRelease && (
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

/** The findings that block stand at the top of the page. */
function Warnings({ blocks, findings }: { blocks: Block[]; findings: Finding[] }): ReactNode {
  const [shown, more] = useFirst(findings.length, SHOWN);
  if (findings.length === 0) return null;
  return (
    <>
      <ul className="findings">
        {[...findings.slice(0, shown).entries()].map(([at, { gate, block, message }]) => (
          <li key={at}>
            <span className="row apart">
              <b>{labelOf(gate)}</b>
              <Badge tone="wait">{t("Warns")}</Badge>
            </span>
            <small>{message}</small>
            <ToBlock blocks={blocks} id={block} />
          </li>
        ))}
      </ul>
      {more}
    </>
  );
}

/** The text alone, or a ZIP file of the text and what it refers to. An id that nobody chose gives way to the title. */
async function packed({ name, text, files = [] }: Export, title: string): Promise<[name: string, content: BlobPart]> {
  const words = title
    .match(/[\p{L}\p{M}\p{N}]+/gu)
    ?.join("-")
    .slice(0, NAME_CHARS)
    .toWellFormed();
  const own = words ? name.replace(/^doc-[0-9a-f]{16}/, words) : name;
  if (files.length === 0) return [own, text];
  const { strToU8, zipSync } = await import("fflate/browser");
  const beside = files.map((file) => [file.name, strToU8(atob(file.base64), true)]);
  const zip = zipSync({ [own]: strToU8(text), ...Object.fromEntries(beside) });
  return [own.replace(/\.\w+$/, ".zip"), new Uint8Array(zip)];
}

function save([name, content]: [string, BlobPart]): void {
  // The address of a blob has this page's origin, so it must never be a page.
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function Exports({ id, version, title }: DocumentContent): ReactNode {
  const formats = useQuery({ queryKey: ["formats"], queryFn: () => get<Page<string>>(["formats"]) });
  const [format, setFormat] = useState("markdown");
  const exporting = useMutation({
    mutationFn: async () => packed(await get<Export>(["documents", id, "export"], { version, format }), title),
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
