/** An instance's events, as server-sent events. */

import { type SSEStreamingApi, streamSSE } from "hono/streaming";
import { z } from "zod";
import type { InstanceRow } from "../../workflows/contract/records.ts";
import type { LiveText } from "../sdk/live-text.ts";
import { shownEvents } from "./access/shown-events.ts";
import type { View } from "./access/view.ts";
import type { Allowances } from "./allowances.ts";
import { replyReader } from "./live-reply.ts";
import { Pulse } from "./pulse.ts";
import { cursor, flag, parsed } from "./requests.ts";
import { type Route, route } from "./route.ts";
import { eventSchema } from "./schemas.ts";
import type { Services } from "./services.ts";

const KEEP_ALIVE_POLLS = 150;
const EVENTS_AT_ONCE = 500;
const UNREAD_PIECES = 1000;

interface Reading {
  instance: InstanceRow;
  view: View;
  after: number;
  follow: boolean;
  /** In epoch milliseconds. */
  until: number;
}

export function eventsRoute(services: Services, allowances: Allowances): Route {
  const pulse = new Pulse(services.reader);
  return route({
    method: "get",
    path: "/instances/{id}/events",
    summary:
      "Its events from Last-Event-ID to its end. Live model text comes as `text` events without an id, and a conversation's reply as `reply`",
    access: "instance",
    showsPart: true,
    query: z.strictObject({
      after: cursor.optional().describe("Stands for Last-Event-ID when that is not sent."),
      follow: flag.optional().describe("With false, the stream ends at the latest event."),
      text: flag.optional().describe("With false, it carries no live model text."),
    }),
    produces: "text/event-stream",
    returns: eventSchema,
    async handle({ caller, instance, view, context, query }) {
      const { follow = true } = query;
      const after = parsed(cursor, context.req.header("last-event-id") ?? query.after ?? 0, "Last-Event-ID");
      // This is how an EventSource is told not to connect again.
      if (instance.closedAt && (await services.reader.events(instance.uid, { after, limit: 1 })).length === 0)
        return context.body(null, 204);
      // Nothing would read the body, and the stream would never end.
      if (context.req.raw.method === "HEAD") return context.body(null, 200, { "content-type": "text/event-stream" });
      const until = caller.expiresAt ?? Number.POSITIVE_INFINITY;
      const release = allowances.openStream(caller);
      const write = (stream: SSEStreamingApi): Promise<void> => {
        const stop =
          follow && query.text !== false && (view === "all" || view.seesConversation)
            ? services.audience.watch(instance.uid, textWriter(stream, view))
            : undefined;
        return writeEvents(services, pulse, stream, { instance, view, after, follow, until }).finally(() => {
          stop?.();
          release();
        });
      };
      context.header("x-accel-buffering", "no");
      // Given a handler, Hono ends a failed stream with an `error` event. Without one it would look complete.
      return streamSSE(context, write, async () => undefined);
    },
  });
}

/** A reader that falls far behind gets no more text, which would otherwise pile up here. */
function textWriter(stream: SSEStreamingApi, view: View): (piece: LiveText & { isReply?: true }) => void {
  let unread = 0;
  const write = (event: "text" | "reply", piece: LiveText): void => {
    if (++unread > UNREAD_PIECES) unread = Number.POSITIVE_INFINITY;
    else void stream.write(`event: ${event}\ndata: ${JSON.stringify(piece)}\n\n`).then(() => unread--);
  };
  const replyIn = replyReader();
  return ({ isReply, ...piece }) => {
    if (view === "all") write("text", piece);
    const reply = isReply && replyIn(piece);
    if (reply) write("reply", reply);
  };
}

async function writeEvents(
  { reader }: Services,
  pulse: Pulse,
  stream: SSEStreamingApi,
  reading: Reading,
): Promise<void> {
  const { uid } = reading.instance;
  let { after } = reading;
  let head = (await reader.heads([uid])).get(uid);
  for (let polls = 1; head && !stream.aborted; polls++) {
    if (Date.now() > reading.until) throw new Error("The token has expired. Connect again with a new one.");
    const events = after < head.events ? await reader.events(uid, { after, limit: EVENTS_AT_ONCE }) : [];
    for (const event of await shownEvents(reading.view, events))
      await stream.writeSSE({ id: String(event.seq), data: JSON.stringify(event) });
    after = events.at(-1)?.seq ?? after;
    if (events.length === EVENTS_AT_ONCE) continue;
    if (head.hasEnded || !reading.follow) return;
    if (polls % KEEP_ALIVE_POLLS === 0) await stream.write(": waiting\n\n");
    head = await pulse.next(uid);
  }
}
