import type { ReactNode } from "react";
import { type InstanceEvent, ofType } from "../../../workflows/contract/events.ts";
import { t } from "../language/language.ts";
import { Value } from "../parts/value.tsx";
import { personName } from "../server/people.ts";

export const isMessage = ofType("message.received", "message.replied");

export type MessageEvent = Extract<InstanceEvent, { type: "message.received" | "message.replied" }>;

/** A message that this page has sent, and the latest event at that time. */
export type Sent = { key: number; text: string; after: number };

/** Those of `sent` that the records do not have yet. Each of the sender's events accounts for one. */
export function unrecorded(sent: Sent[], messages: MessageEvent[], me: string | null): Sent[] {
  const earliest = sent[0]?.after ?? Number.POSITIVE_INFINITY;
  const own = messages.filter(({ actor, seq }) => actor === me && seq > earliest);
  return sent.filter(({ text, after }) => {
    // A long text is recorded as a reference to a file.
    const at = own.findIndex(({ seq, data }) => seq > after && (data.text === text || typeof data.text !== "string"));
    if (at >= 0) own.splice(at, 1);
    return at < 0;
  });
}

export function Message({ event: { actor, data }, me }: { event: MessageEvent; me: string | null }): ReactNode {
  return (
    <Bubble from={actor === undefined ? undefined : { id: actor, isMe: actor === me }}>
      <Value value={data.text} />
    </Bubble>
  );
}

/** Without `from`, the process is speaking. Another person's name is shown, so that nobody takes them for it. */
export function Bubble({ from, children }: { from?: { id: string; isMe: boolean }; children: ReactNode }): ReactNode {
  return (
    <div className={from?.isMe ? "bubble own" : "bubble"}>
      {from && !from.isMe ? (
        <b className="speaker">{personName(from.id)}</b>
      ) : (
        <span className="unseen">{t(from ? "You" : "Answer")}: </span>
      )}
      {children}
    </div>
  );
}
