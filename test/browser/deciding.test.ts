import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { afterAll, describe, expect, test } from "vitest";
import { decide, eventually, ofType, useEngine } from "../setup/engine.ts";
import { startProxy } from "../setup/proxy.ts";
import { lacksChromium, PHONE, press, see, useBrowser } from "./browser.ts";
import { api, CORRECTION, claim, office, REQUEST } from "./office.ts";

const MARKUP = '<img src=x onerror="alert(1)"><script>alert(2)</script><a href="javascript:alert(3)">go</a>';

const parrot = {
  name: "parrot",
  description: MARKUP,
  nodes: {
    write: { type: "agent", model: "slow", title: MARKUP, prompt: "{{ input.text }}", next: "read" },
    read: { type: "human", assignees: ["ann"], show: ["input", "nodes.write"], decisions: { approve: "done" } },
    done: { type: "end" },
  },
};

/** A scripted model that sends the start of its answer, and the rest when it is told to. */
async function startSlowModel() {
  const waiting: (() => void)[] = [];
  const server = createServer((request, response) => {
    const send = (choice) => response.write(`data: ${JSON.stringify({ choices: [{ index: 0, ...choice }] })}\n\n`);
    request.resume();
    response.writeHead(200, { "content-type": "text/event-stream" });
    send({ delta: { role: "assistant", content: MARKUP } });
    waiting.push(() => {
      send({ delta: { content: " And that is all." }, finish_reason: "stop" });
      response.end("data: [DONE]\n\n");
    });
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return { server, baseURL: `http://127.0.0.1:${server.address().port}/v1`, finish: () => waiting.shift()?.() };
}

describe.skipIf(lacksChromium)("the console", () => {
  let slow: Awaited<ReturnType<typeof startSlowModel>>;
  const { config, register } = office({ processes: [parrot] });
  const engine = useEngine(async () => {
    slow = await startSlowModel();
    return { ...config, models: { ...config.models, slow: { baseURL: slow.baseURL, model: "slow", stream: true } } };
  });
  afterAll(() => slow?.server.close());
  const open = useBrowser(() => engine.records.url);
  const idIn = (page) => decodeURIComponent(new URL(page.url()).pathname.split("/")[2]);
  const pathOf = async (instance, node) => `/tasks/${instance.id}/${(await instance.nextTask(node)).id}`;

  test("starts an instance, sends it back, approves it, and shows it finish live", async () => {
    const watcher = await open("/processes", { as: "sam" });
    await press(watcher, "Start Purchase");
    await watcher.getByLabel("Request").fill(REQUEST);
    await press(watcher, "Start");
    await see(watcher, "Waiting for the role finance.");
    await watcher.evaluate("window.isSamePage = true");

    const page = await open("/", { viewport: PHONE });
    await press(page, /Northwind · 14,400/);
    await press(page, /^ann/);
    await see(page, "You have the role finance.");
    await see(page, "This rule applies: Amount > 5000");
    await press(page, "Send back…");
    const dialog = page.getByRole("dialog");
    const targets = await dialog.getByRole("group", { name: "To which step?" }).locator("label").allInnerTexts();
    expect(targets.map((text) => text.trim()).sort()).toEqual(["Credit Tool", "Extract Agent", "Legal Agent"]);
    await dialog.getByLabel("Extract").check();
    await dialog.getByLabel("What should change?").fill(CORRECTION);
    await press(dialog, "Send back");
    await see(page, "You sent it back to “Extract”.");

    await see(watcher, "ann sent it back to “Extract”");
    await see(watcher, "Answer reused");
    await press(page.getByRole("navigation"), /^Inbox/);
    await press(page, /Northwind · 12,900/);
    await see(page, CORRECTION);
    expect([await page.locator("del").innerText(), await page.locator("ins").innerText()]).toEqual([
      "14,400",
      "12,900",
    ]);
    await press(page, "Approve");
    await see(page, "You chose “Approve”.");

    await see(watcher.getByRole("status"), "Completed");
    await see(watcher.locator(".notice"), /^PO-/);
    await watcher.locator(".node.done", { hasText: "Order" }).waitFor();
    expect(await watcher.locator(".timeline .abandoned").count()).toBe(4);
    expect(await watcher.evaluate("window.isSamePage")).toBe(true);
    expect((await engine.stepwell.instance(idIn(watcher)).result()).result.amount).toBe(12_900);

    await press(watcher.getByRole("region", { name: "Graph" }), /^Extract/);
    await watcher.getByText("WORKING", { exact: true }).click();
    await see(watcher.locator("[data-layer=WORKING]"), CORRECTION);
    await see(watcher.locator(".answer"), '{"vendor":"Northwind","amount":12900}');
  });

  test("makes a form of a schema, says what is wrong with it, and opens its attachment", async () => {
    const page = await open("/processes/expense-claim/start", { as: "sam" });
    await press(page, "Start");
    await see(page, "Give at least 1.");
    expect(await page.locator(".problem").count()).toBe(5);
    expect(await page.getByLabel("Purpose").evaluate((field) => field === document.activeElement)).toBe(true);

    await page.getByLabel("Purpose").fill("上海出差");
    await page.getByLabel("Category").selectOption("Travel");
    await press(page, "Add");
    await page.getByLabel("Item").fill("Hotel");
    await page.getByLabel("Amount").fill("12,5");
    await see(page, "Enter a number, such as 1250.5.");
    await page.getByLabel("Amount").fill("1,250.50");
    // As a spreadsheet saves "CSV UTF-8".
    const buffer = Buffer.from("\ufeff住宿,1250.5\r\n");
    await page.getByLabel("Receipt").setInputFiles({ name: "发票 1.csv", mimeType: "text/csv", buffer });
    await see(page, /发票 1.csv/);
    await page.getByLabel("I paid this myself").check();
    await press(page, "Start");
    await press(page, "Open the task");

    expect((await engine.stepwell.instance(idIn(page)).context()).PROCESS.input).toEqual({
      ...{ purpose: "上海出差", category: "travel", lines: [{ item: "Hotel", amount: 1250.5 }], truthful: true },
      receipt: expect.objectContaining({ mediaType: "text/csv", size: buffer.length }),
    });
    await press(page, /^发票 1.csv/);
    await see(page.getByRole("dialog"), "住宿,1250.5");
    const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Download")]);
    expect(await readFile(await download.path())).toEqual(buffer);
  });

  test.each([
    ["text/csv; charset=windows-1252", "Müller,12"],
    ["text/csv", "Its text is not in UTF-8."],
    ["application/vnd.ms-excel", "Its text is not in UTF-8."],
  ])("guesses no encoding for an attachment of type %s", async (type, shown) => {
    const upload = { method: "POST", headers: { "content-type": type }, body: Buffer.from("Müller,12", "latin1") };
    const receipt = await engine.records.json("/files", { name: "names.csv", check: false }, upload);
    const instance = await claim(engine, `encoding-${type.length}`, { receipt });
    const page = await open(await pathOf(instance, "manager"), { as: "mia" });
    await press(page, /^names.csv/);
    await see(page.getByRole("dialog"), shown);
    await see(page.getByRole("dialog"), "Download");
  });

  test("keeps a draft for one person, and hands a task over", async () => {
    const instance = await claim(engine, "draft-1");
    const path = await pathOf(instance, "manager");
    const page = await open(path, { as: "ops" });
    await page.getByLabel("Cost centre").fill("CC-7");
    await page.getByLabel("Comment").fill("Half written");
    await see(page, "Draft saved on this device");
    await page.reload();
    expect(await page.getByLabel("Cost centre").inputValue()).toBe("CC-7");
    expect(await page.getByLabel("Comment").inputValue()).toBe("Half written");

    await press(page.getByRole("banner"), /^ops/);
    await press(page.getByRole("dialog"), /^mia/);
    await see(page, "It is assigned to you by name.");
    expect(await page.getByLabel("Comment").inputValue()).toBe("");
    await press(page, "Reassign…");
    await page.getByLabel("Who?").fill("chen");
    await page.getByLabel("A note for them").fill("I am away.");
    await press(page.getByRole("dialog"), "Reassign");
    await see(page, "You handed it over to chen");

    const other = await open(path, { as: "chen" });
    await see(other, "mia passed it to you.");
    await see(other, "I am away.");
    await press(other, "Reject");
    await other.getByLabel("Reason").fill("No receipt for the taxi.");
    await press(other.getByRole("dialog"), "Reject");
    await instance.result();
    expect(ofType(await engine.events(instance), "task.closed").at(-1).data).toMatchObject({
      decision: "reject",
      data: { reason: "No receipt for the taxi." },
    });
  });

  test("takes a vote, and takes it back, from the keyboard alone", async () => {
    const instance = await claim(engine, "keys-1", { lines: [{ item: "Keyboard", amount: 80 }] });
    await decide(instance, "manager", "approve", { actor: "mia", data: { costCentre: "CC-1" } });
    const page = await open("/", { as: "bob" });
    const reach = async (name: RegExp) => {
      await see(page, name);
      for (
        let tabs = 0;
        !name.test(await page.evaluate("document.activeElement.closest('a, button')?.innerText ?? ''"));
        tabs++
      ) {
        expect(tabs).toBeLessThan(30);
        await page.keyboard.press("Tab");
      }
      await page.keyboard.press("Enter");
    };
    await reach(/Keyboard/);
    await reach(/^Send back…/);
    await page.getByRole("dialog").waitFor();
    await page.keyboard.press("Escape");
    await eventually(() => page.evaluate("document.activeElement.innerText")).toBe("Send back…");
    await reach(/^Approve$/);
    await see(page, "“Approve” has 1 of the 2 votes that it needs.");
    await reach(/^Take my decision back/);
    await eventually(async () => (await instance.status()).tasks[0].details.votes).toEqual([]);
  });

  test("shows text from people and models as text, also while the model is still writing", async () => {
    const html = await api(engine, "/files?name=page.html", Buffer.from(MARKUP));
    const input = { text: MARKUP, [MARKUP]: [MARKUP, { link: "javascript:alert(4)" }], html };
    const id = `odd/${MARKUP}%2F?#`;
    const instance = await engine.start("parrot", input, { id, actor: MARKUP });
    const page = await open(`/instances/${encodeURIComponent(id)}`, { as: "ann" });
    const expectNoMarkup = async () =>
      expect(await page.locator("body script, [onerror], [href^=javascript], iframe").count()).toBe(0);
    await see(page.locator(".writing"), MARKUP);
    await expectNoMarkup();
    slow.finish();
    await press(page.getByRole("region", { name: "Graph" }), /Agent/);
    await see(page.locator(".answer"), `${MARKUP} And that is all.`);
    await expectNoMarkup();
    await press(page, "Open the task");
    await press(page, /^page.html/);
    await see(page.getByRole("dialog"), MARKUP);
    await expectNoMarkup();
    await page.keyboard.press("Escape");
    await press(page, "Approve");
    await instance.result();
    await press(page, "Processes");
    await see(page, MARKUP);
    await expectNoMarkup();

    const policy = (await fetch(engine.records.url)).headers.get("content-security-policy");
    expect(policy).toMatch(/^default-src 'none'; script-src 'self'; /);
    expect(policy).not.toMatch(/unsafe|http|\*/);
  });

  test("retries a subagent's incident, and picks the story up after the connection was cut", async () => {
    const proxy = await startProxy(engine.records.url);
    const instance = await engine.start("tender", { vendors: ["Contoso", "Fabrikam"] }, { id: "tender-1" });
    const page = await open("/instances/tender-1?tab=tree", { as: "ops", origin: proxy.url });
    await see(page, /The company register did not answer/);
    await see(page, "Bidders: 1 of 2 done");
    await press(page, "Vendor check Contoso");
    await see(page, "Contoso's standard terms");
    await press(page, "Called by Tender");
    await see(page, "Bidders: 1 of 2 done");
    await page.getByRole("tab", { name: "Timeline" }).click();
    proxy.cut();
    await see(page, "Reconnecting…");
    await press(page, "Retry");
    await see(page.getByRole("alert"), "The server cannot be reached");
    await instance.pause({ actor: "ops" });
    await instance.resume({ actor: "ops" });
    proxy.mend();
    register.isDown = false;
    await press(page, "Retry");
    await see(page.locator(".timeline"), "Completed");
    const lines = await page.locator(".timeline > li p").allInnerTexts();
    expect(lines).toEqual(["It started", "Bidders", "Paused by ops", "Resumed by ops", "Done", "Completed"]);
  });

  test("leaves the browser's six connections to the tabs in view, and catches up in one that comes back", async () => {
    const instance = await claim(engine, "tabs-1");
    const tabs = [await open("/instances/tabs-1", { as: "ops" })];
    // A headless browser has all of its tabs in view.
    const put = (tab, state) =>
      tab.evaluate(`Object.defineProperty(document, "visibilityState", { value: "${state}", configurable: true });
        document.dispatchEvent(new Event("visibilitychange"))`);
    while (tabs.length < 7) {
      await see(tabs.at(-1).locator(".timeline"), "Started by sam");
      await put(tabs.at(-1), "hidden");
      tabs.push(await tabs[0].context().newPage());
      await tabs.at(-1).goto("/instances/tabs-1");
    }
    await instance.pause({ actor: "ops" });
    await see(tabs.at(-1), "Paused by ops");
    await put(tabs[0], "visible");
    await see(tabs[0], "Paused by ops");
    const linesOf = (tab) => tab.locator(".timeline > li p").allInnerTexts();
    expect(await linesOf(tabs[0])).toEqual(await linesOf(tabs.at(-1)));
  });

  test("settles an entry in the review queue, in Chinese", async () => {
    const { id } = await api(engine, "/knowledge", { key: "Delivery time", value: "5 days", confidence: 0.85 });
    await api(engine, `/knowledge/${id}/feedback`, { value: "9 days" });
    const page = await open("/knowledge", { as: "ops" });
    await press(page, "中文");
    await page.getByRole("tab", { name: "待审核" }).click();
    await press(page, /Delivery time/);
    await page.getByRole("img", { name: "从 0.85 到 0.55" }).waitFor();
    await press(page, "采用新值");
    await see(page, "没有待审核的条目");
    expect((await api(engine, "/knowledge?key=Delivery time")).items).toMatchObject([{ value: "9 days" }]);
    await page.reload();
    await see(page, "旧条目");
    expect(await page.locator("html").getAttribute("lang")).toBe("zh-Hans");
  });
});
