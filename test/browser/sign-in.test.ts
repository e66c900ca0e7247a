import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { afterAll, describe, expect, test } from "vitest";
import { eventually, useEngine } from "../setup/engine.ts";
import { DESKTOP, flawsOf, lacksChromium, PHONE, press, SCREENSHOTS, see, useBrowser } from "./browser.ts";
import { api, office, REQUEST } from "./office.ts";

const keyOf = (actor) => `key-of-${actor}`.padEnd(40, "0");

/** An OIDC provider at which everybody is ann. It holds the page to PKCE. */
async function startProvider() {
  const { publicKey, privateKey } = await generateKeyPair("ES256");
  let challenge: string | null = null;
  const grants: (string | null)[] = [];
  const server = createServer(async (request, response) => {
    const { pathname, searchParams: query } = new URL(request.url ?? "", url);
    const send = (body, status = 200) =>
      response
        .writeHead(status, { "content-type": "application/json", "access-control-allow-origin": "*" })
        .end(JSON.stringify(body));
    if (pathname === "/keys") return send({ keys: [await exportJWK(publicKey)] });
    if (pathname === "/authorize") {
      challenge = query.get("code_challenge");
      return response
        .writeHead(302, { location: `${query.get("redirect_uri")}?code=c&state=${query.get("state")}` })
        .end();
    }
    if (pathname !== "/token")
      return send({
        issuer: url,
        jwks_uri: `${url}/keys`,
        authorization_endpoint: `${url}/authorize`,
        token_endpoint: `${url}/token`,
      });
    const form = new URLSearchParams(await text(request));
    const proof = createHash("sha256")
      .update(form.get("code_verifier") ?? "")
      .digest("base64url");
    if (proof !== challenge && form.get("refresh_token") !== "again") return send({ error: "invalid_grant" }, 400);
    grants.push(form.get("grant_type"));
    const token = await new SignJWT({ iss: url, aud: "stepwell", sub: "ann" })
      .setProtectedHeader({ alg: "ES256" })
      .setExpirationTime("5m")
      .sign(privateKey);
    send({ token_type: "Bearer", access_token: token, id_token: token, refresh_token: "again" });
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  return { url, server, grants };
}

describe.skipIf(lacksChromium)("signing in", () => {
  let provider: Awaited<ReturnType<typeof startProvider>>;
  const engine = useEngine(async () => {
    provider = await startProvider();
    const oidc = { issuer: provider.url, audience: "stepwell", clientId: "console" };
    const apiKeys = ["sam", "mia"].map((actor) => ({ actor, key: keyOf(actor) }));
    return { ...office().config, signingKey: "signing-key-".repeat(3), auth: { apiKeys, oidc } };
  });
  afterAll(() => provider?.server.close());
  const open = useBrowser(() => engine.records.url);
  const start = (id) =>
    api(
      engine,
      "/instances",
      { id, process: "purchase", input: { request: REQUEST } },
      { authorization: `Bearer ${keyOf("sam")}` },
    );

  test("with an API key shows a person their own instances, until they sign out", async () => {
    await start("by-key");
    const page = await open("/instances/by-key");
    const signIn = async (key) => {
      await page.getByLabel("API key").fill(key);
      await press(page, "Sign in");
    };
    await signIn("wrong");
    await see(page.getByRole("alert"), "That API key is not known.");
    for (const [name, viewport] of Object.entries({ phone: PHONE, desktop: DESKTOP })) {
      await page.setViewportSize(viewport);
      if (SCREENSHOTS) await page.screenshot({ path: `${SCREENSHOTS}/sign-in.${name}-en.png` });
      expect(await flawsOf(page)).toEqual([]);
    }
    await signIn(keyOf("mia"));
    await see(page, "This was not found");
    await press(page, /^mia/);
    await press(page, "Sign out");

    await signIn(keyOf("sam"));
    await press(page, "Instances");
    await press(page, /by-key/);
    await press(page, "Cancel…");
    await press(page, "Cancel the instance");
    await see(page.locator(".timeline"), "Cancelled");
  });

  test("through a provider comes back to the same page, and renews a token that is refused", async () => {
    await start("by-provider");
    const page = await open("/instances/by-provider", { hosts: [provider.url] });
    await press(page, "Continue with your organisation's account");
    await press(page, "Open the task");
    await see(page, "You have the role finance.");
    await page.evaluate(`sessionStorage.setItem("stepwell.token", '"expired"')`);
    await page.reload();
    await press(page, "Approve");
    await see(page, "You chose “Approve”.");
    expect(provider.grants).toEqual(["authorization_code", "refresh_token"]);
    await eventually(() => engine.sql("select reply from tasks where state = 'decided'")).toMatchObject([
      { reply: { by: "ann" } },
    ]);
  });
});
