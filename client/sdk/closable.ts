import { type Interceptor, Metadata, type NextCall, status } from "@grpc/grpc-js";

/** A call that is never made, and ends as cancelled. */
function cancelledCall(details: string): ReturnType<NextCall> {
  const nothing = (): void => undefined;
  return {
    start: (_metadata, listener) =>
      listener?.onReceiveStatus?.({ code: status.CANCELLED, details, metadata: new Metadata() }),
    ...{ sendMessage: nothing, sendMessageWithContext: nothing, startRead: nothing, halfClose: nothing },
    ...{ cancelWithStatus: nothing, getPeer: () => "", getAuthContext: () => null },
  };
}

/**
 * Temporal's client tries a call again from a timer. If the connection has been closed meanwhile, that throws where nothing
 * can catch it, and ends the program. With this, only the call fails.
 */
export function closable(retrying: Interceptor): Interceptor {
  return (options, nextCall) => {
    let attempts = 0;
    return retrying(options, (given) => {
      if (++attempts === 1) return nextCall(given);
      try {
        return nextCall(given);
      } catch {
        return cancelledCall("The connection has been closed.");
      }
    });
  };
}
