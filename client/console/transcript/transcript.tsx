import { ArrowUp, MessagesSquare } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from "react";
import { drafts, useDraft } from "../forms/drafts.ts";
import { t } from "../language/language.ts";
import { AsSomebody } from "../parts/choose-person.tsx";
import { Empty, Failed, Loading, Refusal } from "../parts/states.tsx";
import { useCommand } from "../server/commands.ts";
import { useStatus } from "../server/reads.ts";
import { useMe } from "../server/session.ts";
import { useStream } from "../server/stream.ts";
import { Bubble, isMessage, Message, type Sent, unrecorded } from "./messages.tsx";

const SHOWN = 200;

interface Props {
  id: string;
  isReadOnly?: boolean;
  /** What stands after the last message. */
  children?: ReactNode;
}

/** An instance's conversation as it goes on, and the box to write in it. The user and the staff both see this. */
export function Transcript({ id, isReadOnly, children }: Props): ReactNode {
  const stream = useStream(id);
  const status = useStatus(id).data;
  const { actor } = useMe();
  const sender = useCommand(id);
  const draftKey = JSON.stringify([actor, id, "chat", "unsent"]);
  const { value: text, onChange: setText } = useDraft(draftKey).text("message");
  const [shown, setShown] = useState(SHOWN);
  const [sent, setSent] = useState<Sent[]>([]);
  const messages = stream.events.filter(isMessage);
  const ahead = unrecorded(sent, messages, actor);
  // While a task is open, a person has to act before anything is said.
  const mayReply = stream.state !== "ended" && status?.tasks.length === 0;
  const isReplying = mayReply && (ahead.length > 0 || messages.at(-1)?.type === "message.received");
  const lastReply = messages.findLast(({ type }) => type === "message.replied")?.data.text;
  const isRecorded = typeof lastReply === "string" && lastReply.startsWith(stream.reply?.trim() ?? "");
  const draft = mayReply && !isRecorded ? stream.reply : undefined;
  const log = useRef<HTMLDivElement>(null);
  const news = [messages.length, ahead.length, draft, isReplying, status?.tasks.length, status?.status].join();
  useEffect(() => {
    if (news) log.current?.scrollTo({ top: log.current.scrollHeight });
  }, [news]);

  const send = (): void => {
    const said = text.trim();
    if (!said || sender.isPending) return;
    const one = { key: Date.now(), text: said, after: messages.at(-1)?.seq ?? 0 };
    setText("");
    setSent(ahead.length > 0 ? [...sent, one] : [one]);
    const onError = (): void => {
      setSent((all) => all.filter((other) => other !== one));
      const typed = drafts.get()[draftKey]?.texts?.message;
      setText(typed ? `${said}\n${typed}` : said);
    };
    // The reply comes as an event, however long the model takes.
    sender.mutate({ command: "message", text: said, awaitReply: false, timeZone: ownZone() }, { onError });
  };
  const sendOnEnter = (event: KeyboardEvent): void => {
    // While a Chinese word is being composed, Enter only accepts it.
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    send();
  };

  if (stream.error) return <Failed error={stream.error} />;
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
      <div className="log" role="log" aria-label={t("Messages")} tabIndex={0} ref={log}>
        {stream.state === "connecting" && <Loading />}
        {stream.state === "live" && messages.length === 0 && ahead.length === 0 && (
          <Empty icon={MessagesSquare} title={t("Say what you need")} />
        )}
        {messages.length > shown && (
          <button type="button" className="button more" onClick={() => setShown(shown * 4)}>
            {t("Show earlier events")}
          </button>
        )}
        {messages.slice(-shown).map((event) => (
          <Message key={event.seq} event={event} me={actor} />
        ))}
        {ahead.map(({ key, text }) => (
          <Bubble key={key} from={{ id: actor ?? "", isMe: true }}>
            {text}
          </Bubble>
        ))}
        {/* A screen reader gets the reply once, when it is whole. */}
        {draft && (
          <div className="bubble" aria-hidden>
            {draft}
          </div>
        )}
        {isReplying && !draft && (
          <div className="bubble typing" role="img" aria-label={t("Replying")}>
            <i />
            <i />
            <i />
          </div>
        )}
        {children}
      </div>
      <Refusal error={sender.error} />
      {stream.state === "ended" && <p className="muted">{t("This conversation has ended.")}</p>}
      {stream.state !== "ended" && !isReadOnly && (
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
    </>
  );
}

/** Undefined for a zone that the server would refuse, such as a bare offset. */
function ownZone(): string | undefined {
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  return /^(UTC|(?!Etc\/Unknown).+\/.+)$/.test(timeZone) ? timeZone : undefined;
}
