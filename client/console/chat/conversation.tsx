import { ArrowUp, ArrowUpRight, MessagesSquare } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from "react";
import { ofType } from "../../../workflows/contract/events.ts";
import { Attention } from "../instances/attention.tsx";
import { t } from "../language/language.ts";
import { labelOf } from "../language/names.ts";
import { AsSomebody } from "../parts/choose-person.tsx";
import { FilesOf } from "../parts/file.tsx";
import { BackLink } from "../parts/marks.tsx";
import { Empty, Failed, Loading, Refusal } from "../parts/states.tsx";
import { Value } from "../parts/value.tsx";
import { useCommand } from "../server/commands.ts";
import { useStatus } from "../server/reads.ts";
import { useStream } from "../server/stream.ts";
import { Link, pathTo } from "../shell/address.tsx";

const SHOWN = 200;

const isMessage = ofType("message.received", "message.replied");

export function Conversation({ id }: { id: string }): ReactNode {
  const stream = useStream(id);
  const status = useStatus(id).data;
  const sender = useCommand(id);
  const [text, setText] = useState("");
  const [shown, setShown] = useState(SHOWN);
  /** What was sent last, and after which event. It is shown from here until the records have it. */
  const [sent, setSent] = useState<{ text: string; after: number }>();
  const messages = stream.events.filter(isMessage);
  const since = messages.filter(({ seq }) => sent && seq > sent.after);
  const unrecorded = since.some(({ type }) => type === "message.received") ? undefined : sent;
  const isReplied = since.some(({ type }) => type === "message.replied");
  const reply = sent && !isReplied && sender.data?.ok ? sender.data.reply : undefined;
  const log = useRef<HTMLDivElement>(null);
  const news = [messages.length, unrecorded, reply, sender.isPending, status?.tasks.length, status?.status].join();
  useEffect(() => {
    if (news) log.current?.scrollTo({ top: log.current.scrollHeight });
  }, [news]);

  const send = (): void => {
    const said = text.trim();
    if (!said || sender.isPending) return;
    setText("");
    setSent({ text: said, after: messages.at(-1)?.seq ?? 0 });
    const onError = (): void => {
      setSent(undefined);
      setText((typed) => (typed ? `${said}\n${typed}` : said));
    };
    sender.mutate({ command: "message", text: said }, { onError });
  };
  const sendOnEnter = (event: KeyboardEvent): void => {
    // While a Chinese word is being composed, Enter only accepts it.
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    send();
  };

  if (stream.error) return <Failed error={stream.error} />;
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
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
        <div className="log" role="log" aria-label={t("Messages")} tabIndex={0} ref={log}>
          {stream.state === "connecting" && <Loading />}
          {stream.state === "live" && messages.length === 0 && !sent && (
            <Empty icon={MessagesSquare} title={t("Say what you need")} />
          )}
          {messages.length > shown && (
            <button type="button" className="button more" onClick={() => setShown(shown * 4)}>
              {t("Show earlier events")}
            </button>
          )}
          {messages.slice(-shown).map(({ seq, type, data }) => (
            <Bubble key={seq} isOwn={type === "message.received"}>
              <Value value={data.text} />
            </Bubble>
          ))}
          {unrecorded && <Bubble isOwn>{unrecorded.text}</Bubble>}
          {reply && <Bubble>{reply}</Bubble>}
          {sender.isPending && !isReplied && (
            <div className="bubble typing" role="img" aria-label={t("Replying")}>
              <i />
              <i />
              <i />
            </div>
          )}
          {status && <Attention id={id} status={status} />}
        </div>
        <Refusal error={sender.error} />
        {stream.state === "ended" ? (
          <p className="muted">{t("This conversation has ended.")}</p>
        ) : (
          <AsSomebody>
            <div className="composer">
              <textarea
                className="line"
                aria-label={t("Message")}
                placeholder={t("Write a message…")}
                value={text}
                onChange={(event) => setText(event.target.value)}
                onKeyDown={sendOnEnter}
              />
              <button
                type="button"
                className="button primary icon"
                aria-label={t("Send")}
                aria-busy={sender.isPending}
                onClick={send}
              >
                <ArrowUp />
              </button>
            </div>
          </AsSomebody>
        )}
      </div>
    </FilesOf>
  );
}

function Bubble({ isOwn, children }: { isOwn?: boolean; children: ReactNode }): ReactNode {
  return (
    <div className={isOwn ? "bubble own" : "bubble"}>
      <span className="unseen">{t(isOwn ? "You" : "Answer")}: </span>
      {children}
    </div>
  );
}
