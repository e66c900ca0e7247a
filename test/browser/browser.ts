/** A real Chromium, and tabs that fail their test if the page logs an error or calls another host. */
import { join } from "node:path";
import axe from "axe-core";
import { type Browser, chromium, type Page } from "playwright-core";
import { afterAll, beforeAll, expect, inject, onTestFinished } from "vitest";
import { consoleFiles } from "../../client/server/console-files.ts";
import { onPath } from "../../infra/local/search-path.ts";
import { lockFolder } from "../../infra/system/lock.ts";

/** The headless shell comes first: it draws pages alike, but builds no window with a toolbar for each test. */
const PROGRAMS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"];
const executablePath = process.env.STEPWELL_CHROMIUM || PROGRAMS.flatMap(onPath)[0];

/** Under CI a missing browser fails the tests instead. */
export const lacksChromium = !executablePath && process.env.CI !== "true";
if (lacksChromium)
  process.stderr.write("\n*** SKIPPING THE BROWSER TESTS: put chromium on PATH, or set STEPWELL_CHROMIUM ***\n");

export const SCREENSHOTS = process.env.STEPWELL_SCREENSHOTS;
export const DESKTOP = { width: 1440, height: 900 };
export const PHONE = { width: 375, height: 760 };

const BUILD_MS = 300_000;
let built: Promise<unknown> | undefined;

/** One worker builds it into the cache, where the others then find it. */
function buildConsole(): Promise<unknown> {
  built ??= lockFolder(join(inject("services").root, "console"), "The console's build", BUILD_MS).then((release) =>
    consoleFiles().finally(release),
  );
  return built;
}

export function useBrowser(urlOf: () => string) {
  let browser: Browser;
  beforeAll(async () => {
    if (!executablePath) throw new Error("There is no Chromium. Put it on PATH, or set STEPWELL_CHROMIUM.");
    const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
    // Built here, so that no page has to wait for it.
    [browser] = await Promise.all([chromium.launch({ executablePath, args }), buildConsole()]);
  }, BUILD_MS);
  afterAll(() => browser?.close());

  /** `as` is the person chosen on a server without sign-in. `hosts` are other origins that the page may call. */
  return async function open(
    path: string,
    { as = "", origin = urlOf(), hosts = [] as string[], ...options } = {},
  ): Promise<Page> {
    const context = await browser.newContext({
      ...{ baseURL: origin, viewport: DESKTOP, locale: "en-GB", reducedMotion: "reduce", ...options },
      storageState: {
        cookies: [],
        origins: as ? [{ origin, localStorage: [{ name: "stepwell.actor", value: JSON.stringify(as) }] }] : [],
      },
    });
    context.setDefaultTimeout(20_000);
    const page = await context.newPage();
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(String(error.stack)));
    page.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`));
    page.on("console", (line) => {
      // Chromium logs every refusal by the API too.
      if (line.type() === "error" && !line.text().startsWith("Failed to load resource")) faults.push(line.text());
    });
    page.on("request", (request) => {
      const url = new URL(request.url());
      if (/^https?:$/.test(url.protocol) && ![origin, ...hosts].includes(url.origin)) faults.push(`a call to ${url}`);
    });
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    await page.goto(path);
    return page;
  };
}

/** As a link of the console would, with no reload. */
export async function goWithin(page: Page, path: string): Promise<void> {
  await page.evaluate(
    `history.pushState(null, "", ${JSON.stringify(path)}); dispatchEvent(new PopStateEvent("popstate"))`,
  );
}

export function press(within, name: string | RegExp): Promise<void> {
  const options = { name, exact: true };
  return within.getByRole("button", options).or(within.getByRole("link", options)).click();
}

export function see(within, text: string | RegExp): Promise<void> {
  return within.getByText(text).filter({ visible: true }).first().waitFor();
}

/** What axe-core finds against WCAG 2.2 AA and its best practices, and whether the page scrolls sideways. */
export async function flawsOf(page: Page): Promise<string[]> {
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>(
    `axe.run({ resultTypes: ["violations"], preload: false, iframes: false, rules: { "target-size": { enabled: true } } })`,
  );
  const overflows = await page.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth");
  return [
    ...violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 160)}`)),
    ...(overflows ? ["it scrolls sideways"] : []),
  ];
}
