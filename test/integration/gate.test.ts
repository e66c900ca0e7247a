/** What the HTTP server does before any route: sign-in, limits, origins and its log. */
import { createHash } from "node:crypto";
import { generateKeyPair, UnsecuredJWT } from "jose";
import { pino } from "pino";
import { describe, expect, test } from "vitest";
import { Records } from "../../client/sdk/records.ts";
import { callApi, startIssuer, startServer } from "../setup/http.ts";
import { apiKeys, keyOf, SECRET, useTenants } from "./tenants.ts";

const { engine, issuer, waiting } = useTenants();

describe.concurrent("a token from the OIDC provider", () => {
  const me = async (token, url = engine.records.url) => (await callApi(url, token, "GET", "/me")).json;
  const ann = { sub: "ann", org: "acme" };

  test("signs in, with roles from the directory and not from the token", async () => {
    const token = await issuer.token({ ...ann, roles: ["admin"] });
    expect(await me(token)).toMatchObject({ signedIn: true, actor: "ann", tenant: "acme", roles: ["finance"] });
    const signIn = { apiKey: true, oidc: { issuer: issuer.url, clientId: "console" } };
    expect(await me(undefined)).toMatchObject({ signedIn: false, actor: null, people: [], temporal: null, signIn });
  });

  test.each([
    ["has expired", () => issuer.token({ ...ann, exp: 1000 }), '"exp"'],
    ["never expires", () => issuer.token({ ...ann, exp: undefined }), '"exp"'],
    ["is for another audience", () => issuer.token({ ...ann, aud: "mail" }), '"aud"'],
    ["is from another issuer", () => issuer.token({ ...ann, iss: "https://other.invalid" }), '"iss"'],
    ["names no tenant", () => issuer.token({ sub: "ops" }), '"org"'],
    ["has another key", async () => issuer.token(ann, (await generateKeyPair("ES256")).privateKey), "signature"],
    [
      "is not signed",
      () => new UnsecuredJWT({ ...ann, iss: issuer.url, aud: "stepwell" }).setExpirationTime("1h").encode(),
      "alg",
    ],
    ["is no token", () => "a.b.c", "not valid"],
  ])("is refused if it %s", async (_, make, cause) => {
    const { status, headers, json } = await callApi(engine.records.url, await make(), "GET", "/tasks");
    expect([status, headers.get("www-authenticate")]).toEqual([401, "Bearer"]);
    expect(json).toEqual({ code: "UNAUTHENTICATED", message: expect.stringContaining(cause) });
  });

  test("ends its event stream when it expires", async () => {
    const { id } = await waiting();
    const token = await issuer.token({ ...ann, exp: Date.now() / 1000 - 26 });
    const { text } = await callApi(engine.records.url, token, "GET", `/instances/${id}/events`);
    expect(text).toMatch(/task\.opened[\s\S]*event: error\ndata: The token has expired/);
  });

  test("is not blamed when the provider is down", async () => {
    const other = await startIssuer();
    await other.stop();
    const server = await startServer(engine, { auth: { oidc: { issuer: other.url, audience: "stepwell" } } });
    expect(await me(await other.token(ann), server.url).finally(server.stop)).toMatchObject({ code: "UNAVAILABLE" });
  });
});

describe.concurrent("a server", () => {
  test("limits each caller's rate, streams and bodies", async () => {
    const { id } = await waiting();
    const hashed = apiKeys.map(({ key, ...who }) => ({
      ...who,
      sha256: createHash("sha256").update(key).digest("hex"),
    }));
    const http = { requestsPerMinute: 3, streams: 1, bodyBytes: 1024 };
    const { url, stop } = await startServer(engine, { auth: { apiKeys: hashed }, http });
    const ask = (name, path = "/tasks") => callApi(url, keyOf(name), "GET", path);
    try {
      for (const [name, status] of [
        ["acme/eve", 200],
        ["nobody", 401],
      ]) {
        for (let n = 0; n < 3; n++) expect((await ask(name)).status).toBe(status);
        const refused = await ask(name);
        expect([refused.status, Number(refused.headers.get("retry-after")) > 0]).toEqual([429, true]);
      }
      const large = await callApi(url, keyOf("acme/ann"), "POST", "/instances", {
        process: "deal",
        input: "x".repeat(1024),
      });
      expect([large.status, large.json.code]).toEqual([413, "TOO_LARGE"]);
      const chunked = { method: "POST", headers: { authorization: `Bearer ${keyOf("acme/ann")}` }, duplex: "half" };
      const send = async (text) =>
        (await fetch(`${url}/api/instances`, { ...chunked, body: new Blob([text]).stream() })).status;
      expect([await send(" ".repeat(1025)), await send(Buffer.from('\ufeff{"process":"none"}', "utf16le"))]).toEqual([
        413, 404,
      ]);
      const open = await fetch(`${url}/api/instances/${id}/events`, {
        headers: { authorization: `Bearer ${keyOf("acme/sam")}` },
      });
      expect((await ask("acme/sam", `/instances/${id}/events`)).json.message).toContain("http.streams");
      await open.body.cancel();
    } finally {
      await stop();
    }
  });

  test("lets pages of the listed origins call it, and those of the Web UI only its codec", async () => {
    const [portal, webUi] = ["https://portal.example.com", "http://127.0.0.1:8233"];
    const { encryptionKeys: encryptionKey } = engine.configuration;
    const config = { auth: { apiKeys }, encryptionKey, http: { origins: [portal] }, temporal: { ui: webUi } };
    const { url, stop } = await startServer(engine, config);
    const mayCall = async (origin, path) => {
      const asked = { "access-control-request-method": "POST", "access-control-request-headers": "authorization" };
      const { headers } = await callApi(url, undefined, "OPTIONS", path, undefined, { origin, ...asked });
      const allowed = ["origin", "headers"].map((what) => headers.get(`access-control-allow-${what}`));
      return allowed.join() === `${origin},authorization`;
    };
    const origins = [portal, webUi, "http://localhost:8233", "https://other.example.com"];
    const forAll = (path) => Promise.all(origins.map((origin) => mayCall(origin, path)));
    expect(await Promise.all([forAll("/instances"), forAll("/codec/decode")]).finally(stop)).toEqual([
      [true, false, false, false],
      [true, true, true, false],
    ]);
  });

  test("logs who changed something or was refused, and no key, query or body", async () => {
    const lines = [];
    const logger = pino({ base: null, timestamp: false }, { write: (line) => lines.push(JSON.parse(line)) });
    const { url, stop } = await startServer(engine, { auth: { apiKeys } }, {}, logger);
    await callApi(url, keyOf("acme/sam"), "GET", "/tasks");
    await callApi(url, keyOf("acme/sam"), "POST", `/files?name=${SECRET}`, SECRET);
    await callApi(url, keyOf("acme/sam"), "GET", "/tasks?tenant=rival");
    await callApi(url, keyOf("nobody"), "GET", "/tasks").finally(stop);
    const [any, sam] = [
      { level: 30, ms: expect.any(Number) },
      { actor: "sam", tenant: "acme" },
    ];
    expect(lines).toEqual([
      { ...any, ...sam, status: 201, msg: "POST /api/files" },
      { ...any, ...sam, status: 403, msg: "GET /api/tasks" },
      { ...any, status: 401, msg: "GET /api/tasks" },
    ]);
  });

  test("with no sign-in signs nothing, and stays on loopback", async () => {
    const { id } = await waiting();
    const config = { signingKey: engine.configuration.signingKeys };
    const { url, stop } = await startServer(engine, config);
    const answer = await new Records(url).send(id, "pause", { actor: "boss" }).finally(stop);
    expect(answer.message).toContain("must be signed");
    await expect(startServer(engine, config, { host: "stepwell.invalid" })).rejects.toThrow("loopback only");
  });
});
