import { ArrowUpRight } from "lucide-react";
import type { ReactNode } from "react";
import { type Json, valueAt } from "../../../workflows/contract/json.ts";
import { Attention } from "../instances/attention.tsx";
import { t } from "../language/language.ts";
import { labelOf } from "../language/names.ts";
import { FilesOf } from "../parts/file.tsx";
import { objectIn } from "../parts/json-schema.ts";
import { BackLink } from "../parts/marks.tsx";
import { useProcess, useRecord, useStatus } from "../server/reads.ts";
import { useMe } from "../server/session.ts";
import { Link, pathTo } from "../shell/address.tsx";
import { Transcript } from "../transcript/transcript.tsx";

/** A conversation belongs to its starter, unless its node's `from` lets others write too. */
function namesSenders(definition: Json | undefined): boolean {
  const nodes = Object.values(objectIn(valueAt(definition, ["nodes"]))).map(objectIn);
  return nodes.some(({ type, from }) => type === "conversation" && from !== undefined);
}

export function Conversation({ id }: { id: string }): ReactNode {
  const status = useStatus(id).data;
  const { actor } = useMe();
  const startedBy = useRecord(id).data?.startedBy;
  const definition = useProcess(status?.process, status?.version).data?.definition;
  const isOnlooker = Boolean(actor && startedBy && actor !== startedBy);
  const isWithStaff = status?.tasks.some(({ details }) => details.conversation);
  const isReadOnly = isOnlooker && !isWithStaff && !namesSenders(definition);
  return (
    <FilesOf value={id}>
      <div className="chat">
        <div className="row apart">
          <div className="row">
            <BackLink to="/chat">{t("Chat")}</BackLink>
            {status && <h2>{labelOf(status.process)}</h2>}
          </div>
          <Link to={pathTo(["instances", id])}>
            {t("See the progress")}
            <ArrowUpRight />
          </Link>
        </div>
        <Transcript id={id} isReadOnly={isReadOnly}>
          {status && <Attention id={id} status={status} />}
        </Transcript>
      </div>
    </FilesOf>
  );
}
