import http from "node:http";
import https from "node:https";
import { httpsAgentFor } from "../system/proxy.ts";

export interface S3Transport {
  agent: http.Agent;
  request: typeof http.request;
  /** After one kept connection has been reset, the others are likely to be dead too. */
  dropIdleConnections(): void;
}

/** Statuses on which the `minio` client throws without reading the body, which would tie the connection up. */
const UNREAD_STATUSES = new Set([408, 429, 499, 500, 502, 503, 504, 520]);
const MAX_CONNECTIONS = 64;

/** HTTP for the `minio` client, which has no timeout: a request fails after `silenceMs` without a byte either way. */
export function s3Transport(url: URL, silenceMs: number): S3Transport {
  const protocol = url.protocol === "https:" ? https : http;
  const pooling = { keepAlive: true, maxSockets: MAX_CONNECTIONS, timeout: silenceMs };
  const agent = protocol === https ? httpsAgentFor(url, pooling) : new http.Agent(pooling);
  function request(
    options: http.RequestOptions,
    onResponse: (response: http.IncomingMessage) => void,
  ): http.ClientRequest {
    let incoming: http.IncomingMessage | undefined;
    const outgoing = protocol.request({ ...options, timeout: silenceMs }, (response) => {
      incoming = response;
      if (UNREAD_STATUSES.has(response.statusCode ?? 0)) response.resume();
      onResponse(response);
    });
    // The option covers connecting. This covers a kept connection, whose timeout the server may have shortened.
    outgoing.setTimeout(silenceMs);
    outgoing.on("timeout", () => (incoming ?? outgoing).destroy(new Error(`no answer for ${silenceMs} ms`)));
    return outgoing;
  }
  return {
    agent,
    // The client uses only this one of the overloads.
    request: request as typeof http.request,
    dropIdleConnections(): void {
      for (const socket of Object.values(agent.freeSockets).flat()) socket?.destroy();
    },
  };
}
