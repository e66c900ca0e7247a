import { ArrowUpRight } from "lucide-react";
import type { ReactNode } from "react";
import { Attention } from "../instances/attention.tsx";
import { t } from "../language/language.ts";
import { labelOf } from "../language/names.ts";
import { FilesOf } from "../parts/file.tsx";
import { BackLink } from "../parts/marks.tsx";
import { useStatus } from "../server/reads.ts";
import { Link, pathTo } from "../shell/address.tsx";
import { Transcript } from "../transcript/transcript.tsx";

export function Conversation({ id }: { id: string }): ReactNode {
  const status = useStatus(id).data;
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
        <Transcript id={id}>{status && <Attention id={id} status={status} />}</Transcript>
      </div>
    </FilesOf>
  );
}
