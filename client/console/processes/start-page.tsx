import { skipToken, useQuery } from "@tanstack/react-query";
import { CircleCheckBig, Lock, Play } from "lucide-react";
import type { ReactNode } from "react";
import { hasCode } from "../../../workflows/contract/errors.ts";
import type { InstanceRow } from "../../../workflows/contract/records.ts";
import type { ProcessView } from "../../server/read-models/shapes.ts";
import { useDraft } from "../forms/drafts.ts";
import { useForm } from "../forms/form.tsx";
import { momentText } from "../language/format.ts";
import { t } from "../language/language.ts";
import { instanceName, labelOf } from "../language/names.ts";
import { DraftNote } from "../parts/draft-note.tsx";
import { objectIn } from "../parts/json-schema.ts";
import { Badge, PageHead } from "../parts/marks.tsx";
import { Empty, Loaded, Refusal } from "../parts/states.tsx";
import { isPassing } from "../server/cache.ts";
import { newInstanceId, useStart } from "../server/commands.ts";
import { REFRESH_MS, useProcess } from "../server/reads.ts";
import { get } from "../server/request.ts";
import { useMe } from "../server/session.ts";
import { go, pathTo, useAddress } from "../shell/address.tsx";
import { useChosenVersion } from "./process-page.tsx";

export function StartPage({ name }: { name?: string }): ReactNode {
  const version = useChosenVersion();
  return (
    <div className="page narrow">
      <Loaded query={useProcess(name, version)} level={1}>
        {(process) => (
          <>
            <PageHead
              title={t("Start {name}", { name: labelOf(process.name) })}
              back={[pathTo(["processes", process.name]), labelOf(process.name)]}
              beside={<Badge>v{process.version}</Badge>}
              below={String(process.definition.description ?? "")}
            />
            {process.mayStart ? (
              <Start key={process.name} process={process} version={version} />
            ) : (
              <Empty icon={Lock} title={t("You may not start this")} />
            )}
          </>
        )}
      </Loaded>
    </div>
  );
}

/** The instance, if a start under this id has arrived although its answer did not. */
function useArrived(id: string | undefined, isInDoubt: boolean): InstanceRow | undefined {
  return useQuery({
    queryKey: ["arrived", id],
    queryFn: id === undefined ? skipToken : () => get<InstanceRow>(["instances", id, "record"]),
    enabled: isInDoubt,
    refetchInterval: ({ state }) => !state.data && REFRESH_MS,
  }).data;
}

function Start({ process, version }: { process: ProcessView; version: number | undefined }): ReactNode {
  const { name, definition } = process;
  const page = useAddress().query.then === "chat" ? "chat" : "instances";
  const drafting = useDraft(JSON.stringify([useMe().actor, name]));
  const { sentAs } = drafting.draft ?? {};
  const open = (id: string): void => {
    drafting.discard();
    go(pathTo([page, id]));
  };
  const start = useStart(name, version, open, () => {
    const id = sentAs && !arrived ? sentAs : newInstanceId(name);
    drafting.change({ sentAs: id });
    return id;
  });
  const arrived = useArrived(sentAs, start.isIdle || isPassing(start.error) || hasCode(start.error, "ALREADY_EXISTS"));
  // A process that states no input takes any.
  const schema = objectIn(definition.input ?? { title: t("Input, as JSON") });
  const form = useForm(schema, { ...drafting.form("input"), error: start.error });
  return (
    <form
      className="card stack"
      noValidate
      onSubmit={(event) => {
        event.preventDefault();
        const checked = form.check();
        if (checked && !start.isPending) start.mutate(checked.data);
      }}
    >
      {form.fields}
      {drafting.draft && <DraftNote {...drafting} />}
      {arrived ? (
        <div className="notice good" role="status">
          <CircleCheckBig />
          <div>
            <b>{t("It was started, although no answer came")}</b>
            <p>{`${instanceName(arrived)} · ${momentText(arrived.startedAt)}`}</p>
          </div>
          <button type="button" className="button primary" onClick={() => open(arrived.id)}>
            {t("Open it")}
          </button>
        </div>
      ) : (
        <Refusal error={form.error} />
      )}
      <div className="row end">
        <button type="submit" className={arrived ? "button" : "button primary"} aria-busy={start.isPending}>
          <Play />
          {t(arrived ? "Start another" : "Start")}
        </button>
      </div>
    </form>
  );
}
