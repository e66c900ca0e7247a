/** An instance that was started from the page of documents: where it stands, what it asks, and what came of it. */
import { useQuery } from "@tanstack/react-query";
import { ArrowUpRight, X } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import type { DocumentAction } from "../../../workflows/contract/documents.ts";
import { isClosed, type Status } from "../../../workflows/contract/instance.ts";
import type { Json } from "../../../workflows/contract/json.ts";
import { TaskPane } from "../inbox/task-pane.tsx";
import { language, t } from "../language/language.ts";
import { FilesOf } from "../parts/file.tsx";
import { objectIn } from "../parts/json-schema.ts";
import { StatusBadge } from "../parts/marks.tsx";
import { Loaded, Loading, Refusal } from "../parts/states.tsx";
import { Text, Value } from "../parts/value.tsx";
import { get } from "../server/request.ts";
import { useUnsaved } from "../server/unsaved.ts";
import { Link, pathTo } from "../shell/address.tsx";
import { refreshDocuments } from "./revise.tsx";

/** A document shows only its latest run, since that stands above its text. */
const KEPT_RUNS = { page: 3, document: 1 };
const POLL_MS = 700;

export interface Started {
  id: string;
  label: DocumentAction["label"];
}

/** The latest that this person has started in this browser, on one document or on the page. The newest is first. */
export function useRuns(document = ""): { all: Started[]; add(run: Started): void; remove(id: string): void } {
  const kept = useUnsaved<Started[]>("runs", document);
  const without = (id: string): Started[] => kept.get()?.filter((run) => run.id !== id) ?? [];
  return {
    all: kept.value ?? [],
    add: (run) => kept.set([run, ...without(run.id)].slice(0, document ? KEPT_RUNS.document : KEPT_RUNS.page)),
    remove: (id) => kept.set(without(id).length > 0 ? without(id) : undefined),
  };
}

export function nameOf({ label }: Pick<Started, "label">): string {
  return language.get() === "en" ? label.en : label.zh;
}

export function Run({ run, document, onDismiss }: { run: Started; document?: string; onDismiss(): void }): ReactNode {
  const { id } = run;
  const query = useQuery({
    queryKey: ["instance", id, "status"],
    queryFn: () => get<Status & { result?: Json }>(["instances", id]),
    refetchInterval: ({ state }) => (state.data ? !isClosed(state.data.status) : !state.error) && POLL_MS,
  });
  const status = query.data?.status;
  const hasEnded = status !== undefined && isClosed(status);
  useEffect(() => {
    if (hasEnded) void refreshDocuments();
  }, [hasEnded]);
  return (
    <section className="run" aria-label={`${nameOf(run)} ${query.data?.title ?? id}`}>
      <div className="card stack">
        <div className="run-head">
          <div className="row">
            <b>{nameOf(run)}</b>
            <span role="status">{status && <StatusBadge status={status} />}</span>
            <Link to={pathTo(["instances", id])}>
              {t("See the progress")}
              <ArrowUpRight />
            </Link>
          </div>
          <button type="button" className="button quiet icon" aria-label={t("Put this away")} onClick={onDismiss}>
            <X />
          </button>
        </div>
        <Loaded query={query}>
          {({ title, tasks, error, warnings, result }) => (
            <>
              {title && <p className="gist">{title}</p>}
              {!hasEnded && tasks.length === 0 && <Loading />}
              <Refusal error={error} />
              {hasEnded && !error && (
                <FilesOf value={id}>
                  <Result result={result ?? null} document={document} />
                </FilesOf>
              )}
              {warnings.length > 0 && !error && (
                <div className="notice wait">
                  <div className="text">{warnings.map(({ message }) => message).join("\n")}</div>
                </div>
              )}
            </>
          )}
        </Loaded>
      </div>
      {query.data?.tasks.slice(0, 1).map((task) => (
        <TaskPane key={task.id} instance={id} id={task.id} />
      ))}
    </section>
  );
}

/** A `reply` is shown as text, and a `document` or a `version` as a link. Any other result is shown whole. */
function Result({ result, document: own }: { result: Json; document: string | undefined }): ReactNode {
  const { reply, document, version } = objectIn(result);
  if (result === null) return <p className="muted">{t("It ended without a result.")}</p>;
  if (typeof reply !== "string" && typeof document !== "string") return <Value value={result} />;
  return (
    <>
      {typeof reply === "string" && <Text text={reply} />}
      {typeof document === "string" && document !== own && (
        <div className="row">
          <Link to={pathTo(["documents", document])} className="button primary">
            {t("Open the document")}
          </Link>
        </div>
      )}
      {own && typeof version === "number" && (
        <Link to={pathTo(["documents", own], { version, tab: "changes" })}>
          {t("See what changed in v{version}", { version: String(version) })}
        </Link>
      )}
    </>
  );
}
