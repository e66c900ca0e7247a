import { MessagesSquare, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { isClosed } from "../../../workflows/contract/instance.ts";
import type { InstanceRow } from "../../../workflows/contract/records.ts";
import type { ProcessSummary } from "../../server/read-models/shapes.ts";
import { momentText } from "../language/format.ts";
import { t } from "../language/language.ts";
import { labelOf } from "../language/names.ts";
import { AsSomebody } from "../parts/choose-person.tsx";
import { PageHead, StatusBadge } from "../parts/marks.tsx";
import { Empty, Listed, Loaded, Refusal } from "../parts/states.tsx";
import { useStart } from "../server/commands.ts";
import { useList, useProcesses } from "../server/reads.ts";
import { useMe } from "../server/session.ts";
import { go, Link, pathTo } from "../shell/address.tsx";
import { Conversation } from "./conversation.tsx";

export function ChatPage({ id }: { id?: string }): ReactNode {
  const query = useProcesses();
  const none = (
    <Empty
      icon={MessagesSquare}
      title={t("No process holds a conversation")}
      text={t("Deploy one that has a conversation node, and chat with it here.")}
    />
  );
  return (
    <div className={id ? "split chosen" : "split"}>
      <div className="rail">
        <PageHead title={t("Chat")} />
        <Loaded query={query}>
          {(all) => {
            const talking = all.filter(({ converses, mayStart }) => converses && mayStart);
            if (talking.length === 0) return none;
            return (
              <AsSomebody>
                {talking.map((process) => (
                  <Chats key={process.name} process={process} chosen={id} />
                ))}
              </AsSomebody>
            );
          }}
        </Loaded>
      </div>
      <div className="pane" tabIndex={-1} data-start={id}>
        {id ? (
          <Conversation key={id} id={id} />
        ) : (
          query.data?.some(({ converses }) => converses) && (
            <Empty icon={MessagesSquare} title={t("Start a chat, or pick one to go on with")} />
          )
        )}
      </div>
    </div>
  );
}

function Chats({ process, chosen }: { process: ProcessSummary; chosen: string | undefined }): ReactNode {
  const { name, description, needsInput } = process;
  const list = useList<InstanceRow>(["instances"], { process: name, startedBy: useMe().actor, limit: 10 });
  const start = useStart(name, undefined, (id) => go(pathTo(["chat", id])));
  const begin = (): void => {
    if (needsInput) go(pathTo(["processes", name, "start"], { then: "chat" }));
    else if (!start.isPending) start.mutate({});
  };
  return (
    <section className="chats">
      <div className="stack">
        <div className="row apart">
          <h2>{labelOf(name)}</h2>
          <button type="button" className="button" aria-busy={start.isPending} onClick={begin}>
            <Plus />
            {t("New chat")}
          </button>
        </div>
        {description && <small>{description}</small>}
        <Refusal error={start.error} />
      </div>
      <Listed list={list} empty={null}>
        {(rows) => (
          <ul className="rail-list">
            {rows.map(({ uid, id, startedAt, status }) => (
              <li key={uid}>
                <Link to={pathTo(["chat", id])} aria-current={id === chosen || undefined}>
                  <span className="row apart">
                    {momentText(startedAt)}
                    {isClosed(status) && <StatusBadge status={status} />}
                  </span>
                </Link>
              </li>
            ))}
          </ul>
        )}
      </Listed>
    </section>
  );
}
