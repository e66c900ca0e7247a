/** An instance's events as they happen. `EventSource` cannot send a token, so this reads the stream itself. */
import { createParser } from "eventsource-parser";
import { useEffect, useState } from "react";
import { isStepwellError } from "../../../workflows/contract/errors.ts";
import { type InstanceEvent, isFinalEvent } from "../../../workflows/contract/events.ts";
import { cache, isPassing, noticeSignOut } from "./cache.ts";
import { request } from "./request.ts";

const RECONNECT_MS = { first: 500, most: 10_000 };
const REFRESH_MS = 400;

export interface Stream {
  events: InstanceEvent[];
  /** What the model has written so far, by visit. */
  texts: Record<number, string>;
  state: "connecting" | "live" | "reconnecting" | "ended";
  /** Why it has given up. */
  error?: Error;
}

const UNOPENED: Stream = { events: [], texts: {}, state: "connecting" };

/** Resolves once the tab is hidden, or in view, unless the signal has been aborted by then. */
function untilTab(state: DocumentVisibilityState, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const look = (): void => {
      if (signal.aborted || document.visibilityState !== state) return;
      document.removeEventListener("visibilitychange", look);
      resolve();
    };
    document.addEventListener("visibilitychange", look, { signal });
    look();
  });
}

/** A browser has six connections to a host for all of its tabs, so a hidden tab gives its own up. */
async function follow(id: string, signal: AbortSignal, show: (stream: Stream) => void): Promise<void> {
  const events: InstanceEvent[] = [];
  const texts: Record<number, string> = {};
  const tell = (state: Stream["state"], error?: Error): void => {
    if (!signal.aborted) show({ events: [...events], texts: { ...texts }, state, error });
  };
  let wait = RECONNECT_MS.first;
  while (!signal.aborted) {
    await untilTab("visible", signal);
    const connection = new AbortController();
    const { signal: connected } = connection;
    signal.addEventListener("abort", () => connection.abort(), { signal: connected });
    void untilTab("hidden", connected).then(() => connection.abort());
    const parser = createParser({
      onEvent({ event, data }) {
        if (event === undefined) events.push(JSON.parse(data));
        if (event !== "text") return;
        const { visit, offset, text } = JSON.parse(data);
        const shown = texts[visit] ?? "";
        if (offset <= shown.length) texts[visit] = shown.slice(0, offset) + text;
      },
    });
    try {
      const headers = { "last-event-id": String(events.at(-1)?.seq ?? 0) };
      const response = await request(["instances", id, "events"], {}, { headers, signal: connected });
      if (response.status === 204 || !response.body) return tell("ended");
      if (events.length > 0) tell("live");
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      for (let read = await reader.read(); !read.done; read = await reader.read()) {
        parser.feed(read.value);
        wait = RECONNECT_MS.first;
        tell("live");
      }
      const last = events.at(-1);
      if (last && isFinalEvent(last.type)) return tell("ended");
    } catch (error) {
      if (connected.aborted) continue;
      noticeSignOut(error);
      if (isStepwellError(error) && !isPassing(error) && error.code !== "UNAUTHENTICATED") return tell("ended", error);
    } finally {
      connection.abort();
    }
    tell("reconnecting");
    await new Promise((resolve) => setTimeout(resolve, wait));
    wait = Math.min(wait * 2, RECONNECT_MS.most);
  }
}

/** Also keeps fresh whatever else is read of the instance. */
export function useStream(id: string): Stream {
  const [stream, setStream] = useState(UNOPENED);
  useEffect(() => {
    const stop = new AbortController();
    let seen = 0;
    let due: ReturnType<typeof setTimeout> | undefined;
    const refresh = (): void => {
      due = undefined;
      void cache.invalidateQueries({ queryKey: ["instance", id] });
    };
    setStream(UNOPENED);
    void follow(id, stop.signal, (next) => {
      if (next.events.length > seen) due ??= setTimeout(refresh, REFRESH_MS);
      const isSame = next.events.length === seen;
      seen = next.events.length;
      setStream((last) => (isSame ? { ...next, events: last.events } : next));
    });
    return () => {
      stop.abort();
      clearTimeout(due);
    };
  }, [id]);
  return stream;
}
