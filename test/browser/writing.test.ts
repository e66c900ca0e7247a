import { readFile } from "node:fs/promises";
import { describe, expect, test } from "vitest";
import { decide, useEngine } from "../setup/engine.ts";
import { lacksChromium, PHONE, press, see, useBrowser } from "./browser.ts";
import { api, office, POLICY, policy } from "./office.ts";

describe.skipIf(lacksChromium)("the console", () => {
  const engine = useEngine(office().config);
  const open = useBrowser(() => engine.records.url);

  test("takes a blocked document to its export, and restores an earlier version", async () => {
    await policy(engine, "rules");
    const page = await open("/documents", { as: "mia" });
    await press(page, /Travel policy/);
    const release = page.getByRole("region", { name: "Release" });
    await see(release.getByRole("status"), "Blocked");
    await see(page.locator(".flagged.bad"), "Questions go to");
    await see(page.locator(".flagged.wait"), "keep every receipt");
    expect(await release.getByRole("button").count()).toBe(0);

    await page.getByRole("tab", { name: "Changes" }).click();
    await see(page.locator("del"), "five days");
    await see(page.locator("ins"), "two weeks");

    await press(page, "Edit…");
    const mine = "# Travel rules\n\n提前两周预订。\n";
    await page.getByLabel("Markdown").fill(mine);
    await press(page, "Save as a new version");
    await press(release, "Release v3");

    const exported = async (format) => {
      await release.getByLabel("Format").selectOption(format);
      const [download] = await Promise.all([page.waitForEvent("download"), press(release, "Export")]);
      return [download.suggestedFilename(), await readFile(await download.path(), "utf8")];
    };
    expect(await exported("Markdown")).toEqual(["rules-v3.md", mine]);
    expect(await exported("HTML")).toEqual(["rules-v3.html", expect.stringContaining("<h1>Travel rules</h1>")]);
    expect(await exported("Title")).toEqual(["rules-v3.txt", "Travel rules"]);

    await press(page, "v1 Created");
    await press(page, "Restore…");
    await press(page, "Save as a new version");
    await see(page, "Restored from v1");
    await see(release.getByRole("status"), "Not released");
    const { blocks, author } = await api(engine, "/documents/rules");
    expect([blocks.map(({ markdown }) => `${markdown}\n`).join("\n"), author]).toEqual([POLICY, "mia"]);
  });

  test("shows a document's HTML, links and images as text", async () => {
    const html = '<img src=x onerror="alert(1)"><script>alert(2)</script>';
    const markdown = `${html}\n\n[go](javascript:alert(3)) ![dot](/dot.png) R&amp;D <b>bold</b>\n\n1. \`a < b\``;
    await api(engine, "/documents", { id: "odd", markdown });
    const page = await open("/documents/odd");
    await see(page, html);
    expect(await page.locator(".prose > div").allInnerTexts()).toEqual([
      html,
      "go (javascript:alert(3)) [Image] dot (/dot.png) R&D <b>bold</b>",
      "a < b",
    ]);
    expect(await page.locator(".prose :is(img, script, a, b)").count()).toBe(0);
  });

  test("shows formulas, ranges, Chinese emphasis and footnotes as they were meant", async () => {
    const front = "---\n# A draft\ntitle: Terms\n---";
    const formula = "$$\na * b * c\n=\n\n- <b>d</b>\n$$";
    const text = "**注意：**逾期3~5天或7~10天[^1]，见[条款][terms]";
    const notes = "[^1]: <img src=x onerror=alert(1)> 工作日\n\n[terms]: https://example.com";
    await api(engine, "/documents", { id: "meant", markdown: [front, formula, text, notes].join("\n\n") });
    const page = await open("/documents/meant");
    await see(page, /工作日/);
    const texts = (selector) => page.locator(`.prose ${selector}`).allInnerTexts();
    expect(await texts(".code")).toEqual([front, formula]);
    expect(await texts("p")).toEqual([
      "注意：逾期3~5天或7~10天[1]，见条款 (https://example.com)",
      "<img src=x onerror=alert(1)> 工作日",
    ]);
    expect(await texts(":is(strong, sup, .footnote > span)")).toEqual(["注意：", "[1]", "[1]"]);
    expect(await texts(":is(del, em, h3, li, img, b, a)")).toEqual([]);
  });

  test("holds a conversation through two rooms and an approval, and keeps it through a reload", async () => {
    const page = await open("/chat", { as: "sam", viewport: PHONE });
    await press(page, "New chat");
    const log = page.getByRole("log");
    const said = [];
    const say = async (text, reply) => {
      await page.getByLabel("Message", { exact: true }).fill(text);
      await page.keyboard.press("Enter");
      await see(log, reply);
      await page.locator(".composer [aria-busy=false]").waitFor();
      said.push(text, reply);
    };
    await see(log, "Hello!");
    await say("<b>A room</b> for 6", "On which day?");
    await say("First a card", "all the best to you!");
    await say("会议室订在周四", "对吗");
    await say("是", "正在为您办理");
    await see(log, "Allow this booking?");

    const transcript = ["Hello!", ...said].map((text) => expect.stringContaining(text));
    await page.getByLabel("Message", { exact: true }).fill("Not sent yet");
    await page.reload();
    await see(log, "Waiting for mia.");
    expect(await page.getByLabel("Message", { exact: true }).inputValue()).toBe("Not sent yet");
    const onlooker = await open(new URL(page.url()).pathname, { as: "ops" });
    await see(onlooker.getByRole("log"), "Waiting for mia.");
    await onlooker.locator(".composer").waitFor({ state: "detached" });
    const instance = engine.stepwell.instance(new URL(page.url()).pathname.split("/")[2]);
    await decide(instance, "allow", "approve", { actor: "mia" });
    await see(page, "This conversation has ended.");
    expect(await page.locator(".bubble").allInnerTexts()).toEqual(transcript);
    expect((await instance.result()).result).toEqual({ people: 6, day: "周四" });

    await press(page, "See the progress");
    await see(page.locator(".timeline"), "<b>A room</b> for 6");
    await press(page.locator(".timeline"), "Chat");
    await see(page, "The exact prompt and answer");
  });
});
