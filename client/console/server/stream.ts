/** An instance's events as they happen. The browser's own `EventSource` cannot send a token. */
import { createEventSource, type EventSourceMessage, type FetchLikeInit } from "eventsource-client";
import { useEffect, useState } from "react";
import { isStepwellError } from "../../../workflows/contract/errors.ts";
import { type InstanceEvent, isFinalEvent } from "../../../workflows/contract/events.ts";
import { pathTo } from "../shell/address.tsx";
import { cache, isPassing, noticeSignOut } from "./cache.ts";
import { request } from "./request.ts";

const REFRESH_MS = 400;

export interface Stream {
  events: InstanceEvent[];
  /** What the model has written so far, by visit. */
  texts: Record<number, string>;
  /** A conversation's next reply, as far as it is written. */
  reply?: string | undefined;
  state: "connecting" | "live" | "reconnecting" | "ended";
  /** Why it has given up. */
  error?: Error;
}

const UNOPENED: Stream = { events: [], texts: {}, state: "connecting" };

/** Calls `show` after each change, until the instance ends or the returned function is called. */
function follow(id: string, show: (stream: Stream) => void): () => void {
  const segments = ["instances", id, "events"];
  const events: InstanceEvent[] = [];
  const texts: Record<number, string> = {};
  let reply: string | undefined;
  let replying: number | undefined;
  let pending: Pick<Stream, "state" | "error"> | undefined;

  /** Thousands of events may arrive in one piece, so they are shown together. */
  function tell(state: Stream["state"], error?: Error): void {
    if (!pending) queueMicrotask(flush);
    pending = { state, error };
  }
  function flush(): void {
    if (pending) show({ events: [...events], texts: { ...texts }, reply, ...pending });
    pending = undefined;
  }

  function onMessage({ event, data }: EventSourceMessage): void {
    if (event === undefined) events.push(JSON.parse(data));
    const last = event === undefined ? events.at(-1) : undefined;
    // A greeting, or the last words of the node before, may be recorded while the reply is already being written.
    if (last?.type === "message.replied" && last.visit === replying && last.data.room !== null) reply = undefined;
    if (event === "reply") {
      const { visit, offset, text } = JSON.parse(data);
      replying = visit;
      if (offset <= (reply ?? "").length) reply = (reply ?? "").slice(0, offset) + text;
    }
    if (event === "text") {
      const { visit, offset, text } = JSON.parse(data);
      const shown = texts[visit] ?? "";
      if (offset <= shown.length) texts[visit] = shown.slice(0, offset) + text;
    }
    tell("live");
  }

  /** The library tries again after any error, so one that will not pass has to end the stream here. */
  async function connect(_url: unknown, { headers, signal }: FetchLikeInit = {}): Promise<Response> {
    try {
      const response = await request(segments, {}, { headers, signal });
      if (response.status === 204) end();
      else if (events.length > 0) tell("live");
      return response;
    } catch (error) {
      noticeSignOut(error);
      if (isStepwellError(error) && !isPassing(error) && error.code !== "UNAUTHENTICATED") end(error);
      throw error;
    }
  }

  const source = createEventSource({
    url: pathTo(["api", ...segments]),
    fetch: connect,
    initialLastEventId: "0",
    onMessage,
    onScheduleReconnect: () => tell("reconnecting"),
    onDisconnect() {
      const last = events.at(-1);
      if (last && isFinalEvent(last.type)) end();
    },
  });

  /** A browser has six connections to a host for all of its tabs, so a hidden tab gives its own up. */
  function followTab(): void {
    if (document.visibilityState === "visible") source.connect();
    else source.close();
  }
  function stop(): void {
    document.removeEventListener("visibilitychange", followTab);
    source.close();
    pending = undefined;
  }
  function end(error?: Error): void {
    stop();
    tell("ended", error);
  }

  document.addEventListener("visibilitychange", followTab);
  followTab();
  return stop;
}

/** New events also make the page read the rest of the instance again, such as its status and its tasks. */
export function useStream(id: string): Stream {
  const [stream, setStream] = useState(UNOPENED);
  useEffect(() => {
    let seen = 0;
    let due: ReturnType<typeof setTimeout> | undefined;
    const refresh = (): void => {
      due = undefined;
      void cache.invalidateQueries({ queryKey: ["instance", id] });
    };
    setStream(UNOPENED);
    const stop = follow(id, (next) => {
      if (next.events.length > seen) due ??= setTimeout(refresh, REFRESH_MS);
      const isSame = next.events.length === seen;
      seen = next.events.length;
      setStream((last) => (isSame ? { ...next, events: last.events } : next));
    });
    return () => {
      stop();
      clearTimeout(due);
    };
  }, [id]);
  return stream;
}
