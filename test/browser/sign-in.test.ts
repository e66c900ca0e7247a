import { afterAll, describe, expect, test } from "vitest";
import { eventually, useEngine } from "../setup/engine.ts";
import { DESKTOP, flawsOf, lacksChromium, PHONE, press, SCREENSHOTS, see, useBrowser } from "./browser.ts";
import { startProvider } from "./identity-provider.ts";
import { api, office, REQUEST } from "./office.ts";

const keyOf = (actor) => `key-of-${actor}`.padEnd(40, "0");

describe.skipIf(lacksChromium)("signing in", () => {
  let provider: Awaited<ReturnType<typeof startProvider>>;
  const engine = useEngine(async () => {
    provider = await startProvider(() => engine.records.url);
    const oidc = {
      issuer: provider.url,
      audience: "stepwell",
      clientId: "console",
      scope: "openid profile offline_access",
      rolesClaim: "groups",
    };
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

  test("with an API key shows a requester their part, until they sign out", async () => {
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
    await see(page, "Waiting for the role finance.");
    await see(page, REQUEST);
    await see(page.locator(".steps"), "Under way");
    expect(await page.getByRole("link", { name: "Open the task" }).or(page.getByRole("tab")).count()).toBe(0);
    for (const [name, viewport] of Object.entries({ phone: PHONE, desktop: DESKTOP })) {
      await page.setViewportSize(viewport);
      if (SCREENSHOTS) await page.screenshot({ path: `${SCREENSHOTS}/requester.${name}-en.png` });
      expect(await flawsOf(page)).toEqual([]);
    }
    await press(page, "Cancel…");
    await press(page, "Cancel the instance");
    await see(page.locator(".steps"), "Withdrawn");
  });

  test("through a provider comes back to the same page, outlasts its tokens, and ends with the grant", {
    timeout: 120_000,
  }, async () => {
    await start("by-provider");
    const page = await open("/instances/by-provider", { hosts: [provider.url] });
    await press(page, "Continue with your organisation's account");
    await page.getByLabel("User").fill("fay");
    await press(page, "Log in");
    await see(page, "Fay Finance");
    await press(page, "Open the task");
    await see(page, "You have the role finance.");

    await eventually(() => provider.grants.slice(0, 2)).toEqual(["authorization_code", "refresh_token"]);
    await press(page, "Approve");
    await see(page, "You chose “Approve”.");
    await eventually(() => engine.sql("select reply from tasks where state = 'decided'")).toMatchObject([
      { reply: { by: "fay" } },
    ]);

    await provider.revoke();
    await see(page, "Continue with your organisation's account");
  });
});
