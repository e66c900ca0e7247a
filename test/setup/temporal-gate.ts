import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createSecureServer } from "node:http2";
import { temporalAddress } from "./services.ts";

const [PERMISSION_DENIED, UNAUTHENTICATED] = [7, 16];

/**
 * Stands before the test server as Temporal Cloud's endpoint would: TLS only, with a client certificate from
 * `clientAuthority` or an `apiKey` if those are given, and no operator API.
 */
export async function startTemporalGate({ server: { cert, key }, clientAuthority, apiKey }) {
  const server = createSecureServer({
    cert: readFileSync(cert),
    key: readFileSync(key),
    ...(clientAuthority && { ca: readFileSync(clientAuthority), requestCert: true }),
  });
  const sessions = new Set();
  const refused = [];
  server.on("session", (session) => {
    const upstream = connect(`http://${temporalAddress()}`).on("error", () => session.destroy());
    sessions.add(session);
    session.on("error", () => {}).on("close", () => upstream.destroy());
    session.on("stream", (stream, headers) => {
      stream.on("error", () => {});
      const isKnown = !apiKey || headers.authorization === `Bearer ${apiKey}`;
      if (isKnown && !headers[":path"].includes("OperatorService")) return relay(stream, headers, upstream);
      refused.push(headers[":path"]);
      const status = isKnown ? PERMISSION_DENIED : UNAUTHENTICATED;
      const answer = { "content-type": "application/grpc", "grpc-status": status, "grpc-message": "Not allowed" };
      stream.respond(answer, { endStream: true });
    });
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return {
    address: `127.0.0.1:${server.address().port}`,
    /** The methods of the calls that it turned away. */
    refused,
    stop() {
      server.close();
      for (const session of sessions) session.destroy();
    },
  };
}

function relay(stream, headers, upstream) {
  const request = upstream.request({ ...headers, ":scheme": "http" });
  let trailers = {};
  request.on("error", () => stream.destroy()).on("trailers", (given) => (trailers = given));
  request.on("response", (answer) => {
    if (stream.closed || stream.destroyed) return;
    // A gRPC error may come in the headers alone.
    if ("grpc-status" in answer) return stream.respond(answer, { endStream: true });
    stream.respond(answer, { waitForTrailers: true });
    request.pipe(stream.on("wantTrailers", () => stream.sendTrailers(trailers)));
  });
  stream.on("close", () => request.close()).pipe(request);
}
