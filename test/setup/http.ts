/** Servers on loopback that stand for the engine's neighbours, and a client for its API. */
import { buffer } from "node:stream/consumers";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { startHttpServer } from "../../client/server/server.ts";
import { configure } from "../../infra/config/configuration.ts";
import { listen } from "../../infra/listen.ts";
import { createLogger } from "../../infra/log.ts";

/** Keeps each request. `answer` may set a status, write, or end the response. */
export async function startReceiver(answer = (_request, _response) => {}) {
  const requests = [];
  const handler = async (incoming, response) => {
    const request = { path: incoming.url, headers: incoming.headers, body: (await buffer(incoming)).toString() };
    requests.push(request);
    await answer(request, response);
    response.end();
  };
  return { requests, ...(await listen(handler, { port: 0 }, "A receiver", "its port")) };
}

/** An OIDC provider's discovery document and keys. */
export async function startIssuer() {
  const { publicKey, privateKey } = await generateKeyPair("ES256");
  const keys = [{ ...(await exportJWK(publicKey)), kid: "k1", alg: "ES256" }];
  const server = await startReceiver(({ path }, response) =>
    response.write(
      JSON.stringify(path === "/keys" ? { keys } : { issuer: server.url, jwks_uri: `${server.url}/keys` }),
    ),
  );
  const token = (claims, key = privateKey) =>
    new SignJWT({ iss: server.url, aud: "stepwell", exp: Date.now() / 1000 + 600, ...claims })
      .setProtectedHeader({ alg: "ES256", kid: "k1" })
      .sign(key);
  return { ...server, token };
}

/** Another HTTP server on an engine's Temporal, with a configuration of its own. */
export function startServer({ stepwell, stores }, config, address = {}, given?) {
  const configuration = configure(config, ".", undefined, {});
  const logger = given ?? createLogger(configuration.redact, "error");
  return startHttpServer({ configuration, stepwell, stores, instruments: [] }, { port: 0, ...address }, logger);
}

export async function callApi(url, token, method, path, body?, headers = {}) {
  const response = await fetch(`${url}/api${path}`, {
    method,
    headers: { ...(token && { authorization: `Bearer ${token}` }), ...headers },
    body: typeof body === "object" ? JSON.stringify(body) : body,
  });
  const text = await response.text();
  const json = response.headers.get("content-type")?.includes("json") ? JSON.parse(text) : undefined;
  return { status: response.status, headers: response.headers, text, json };
}
