/** What stands in for content that is not there: yet, at all, or because something went wrong. */
import { CircleAlert, CloudOff, type LucideIcon, SearchX } from "lucide-react";
import { type ReactNode, useState } from "react";
import { type Failure, failureOf } from "../../../workflows/contract/errors.ts";
import { own } from "../../../workflows/contract/json.ts";
import { language, type Phrase, t } from "../language/language.ts";
import type { List } from "../server/reads.ts";
import { Link } from "../shell/address.tsx";

/** The server's messages are in English. These say the gist in the reader's language. */
const HEADLINES: Record<string, Phrase> = {
  OFFLINE: "The server cannot be reached",
  UNAVAILABLE: "The server is not ready for this",
  BUSY: "Try again in a moment",
  UNAUTHENTICATED: "You are not signed in",
  FORBIDDEN: "You may not do this",
  NOT_FOUND: "This was not found",
  UNKNOWN_PROCESS: "This was not found",
  TASK_CLOSED: "It is too late for that",
  INSTANCE_CLOSED: "The instance has ended",
  INVALID_INPUT: "Something is not filled in correctly",
  INVALID_COMMAND: "That is not possible here",
  ALREADY_EXISTS: "That exists already",
  INVALID_TARGET: "The work cannot go there",
  MAX_SEND_BACKS: "The work cannot be sent back again",
  IRREVERSIBLE: "Something has been done that cannot be undone",
  VERSION_CONFLICT: "Somebody else has changed it",
  RELEASE_BLOCKED: "A gate blocks this version",
  TOO_LARGE: "This is too large",
};

function explained(error: Error | Failure): Failure & { headline: string } {
  const failure = error instanceof Error ? failureOf(error) : error;
  return { ...failure, headline: t(own(HEADLINES, failure.code) ?? "That did not work") };
}

/** Goes beside the action that was refused. */
export function Refusal({ error }: { error: Error | Failure | null | undefined }): ReactNode {
  if (!error) return null;
  const { headline, message } = explained(error);
  return (
    <div className="notice bad" role="alert">
      <CircleAlert />
      <div>
        <b>{headline}</b>
        <ServerMessage message={message} />
      </div>
    </div>
  );
}

/** The server writes English. On a screen in another language its words are folded away, for whoever is asked for help. */
function ServerMessage({ message }: { message: string }): ReactNode {
  if (!message) return null;
  if (language.get() === "en") return <p>{message}</p>;
  return (
    <details>
      <summary>{t("Technical details")}</summary>
      <p lang="en">{message}</p>
    </details>
  );
}

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  text?: string;
  /** 1 where it is all that the page shows. */
  level?: 1;
  children?: ReactNode;
}

export function Empty({ icon: Icon, title, text, level, children }: EmptyProps): ReactNode {
  return (
    <div className="empty">
      <Icon />
      {level ? <h1>{title}</h1> : <b>{title}</b>}
      {text && <p>{text}</p>}
      {children}
    </div>
  );
}

export function Loading(): ReactNode {
  return (
    <div className="loading" role="status" aria-label={t("Loading")}>
      <i />
      <i />
      <i />
    </div>
  );
}

export function Failed({ error, retry, level }: { error: Error; retry?: () => void; level?: 1 }): ReactNode {
  const { code, headline, message } = explained(error);
  const isMissing = code === "NOT_FOUND" || code === "UNKNOWN_PROCESS";
  return (
    <div role="alert">
      <Empty icon={isMissing ? SearchX : CloudOff} title={headline} level={level}>
        <ServerMessage message={message} />
        {retry && !isMissing && (
          <button type="button" className="button" onClick={retry}>
            {t("Try again")}
          </button>
        )}
        {isMissing && level && (
          <Link to="/" className="button">
            {t("Go to the inbox")}
          </Link>
        )}
      </Empty>
    </div>
  );
}

interface LoadedProps<T> {
  query: { data: T | undefined; error: Error | null; refetch(): unknown };
  level?: 1;
  children(data: T): ReactNode;
}

/** What was once loaded stays in view when a refresh fails. */
export function Loaded<T>({ query, level, children }: LoadedProps<T>): ReactNode {
  if (query.data !== undefined) return children(query.data);
  return query.error ? <Failed error={query.error} retry={() => query.refetch()} level={level} /> : <Loading />;
}

interface ListedProps<Item> {
  list: List<Item>;
  empty: ReactNode;
  children(items: Item[]): ReactNode;
}

export function Listed<Item>({ list, empty, children }: ListedProps<Item>): ReactNode {
  return (
    <Loaded query={list}>
      {(items) => (
        <>
          <Refusal error={list.error} />
          {items.length === 0 ? empty : children(items)}
          {list.hasNextPage && (
            <button type="button" className="button more" onClick={() => list.fetchNextPage()}>
              {t("Show more")}
            </button>
          )}
        </>
      )}
    </Loaded>
  );
}

/** The start of something long, with a way to more of it. */
export function useFirst(total: number, first: number): [number, ReactNode] {
  const [shown, setShown] = useState(first);
  const more = shown < total && (
    <button type="button" className="link" onClick={() => setShown(shown * 10)}>
      {t("Show more")}
    </button>
  );
  return [shown, more];
}
