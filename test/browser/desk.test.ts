/** A day's work in the browser alone, with sign-in: as a requester, as approvers, and as an operator. */
import { afterAll, describe, expect, test } from "vitest";
import { eventually, useEngine } from "../setup/engine.ts";
import { startReceiver } from "../setup/http.ts";
import { goWithin, lacksChromium, PHONE, press, see, useBrowser } from "./browser.ts";
import { desk, look, speak, trip } from "./desk.ts";
import { api, office } from "./office.ts";

const keyOf = (actor) => `key-of-${actor}`.padEnd(40, "0");

describe.skipIf(lacksChromium)("a day at the desk", { timeout: 240_000 }, () => {
  const { config, register } = office();
  let [wired, cutOff] = [[] as object[], undefined];
  const engine = useEngine(async () => {
    // A model whose answer breaks off, so that nobody knows what it will bill.
    cutOff = await startReceiver((_request, response) => {
      response.writeHead(200, { "content-type": "application/json", "content-length": 1000 }).write("{");
      return new Promise((resolve) => setTimeout(() => resolve(response.destroy()), 20));
    });
    const broken = { baseURL: `${cutOff.url}/v1`, model: "broken" };
    const day = desk({ ...config, models: { ...config.models, broken } });
    wired = day.wired;
    const apiKeys = Object.keys(config.people).map((actor) => ({ actor, key: keyOf(actor) }));
    return { ...day.config, signingKey: "signing-key-".repeat(3), auth: { apiKeys } };
  });
  afterAll(() => cutOff?.stop());
  const open = useBrowser(() => engine.records.url);

  const as = (actor, path, body?) => api(engine, path, body, { authorization: `Bearer ${keyOf(actor)}` });
  const start = (process, id, input = {}) => as("sam", "/instances", { process, id, input });
  const tasksOf = async (actor, query = "") => (await as(actor, `/tasks?actor=${actor}&${query}`)).items;
  async function signIn(actor, path, options = {}) {
    const page = await open(path, options);
    await page.getByLabel("API key").fill(keyOf(actor));
    await press(page, "Sign in");
    return page;
  }
  const dialogOf = (page) => page.getByRole("dialog");
  const fieldOf = (page, label) => page.locator(".field", { has: page.getByLabel(label) }).last();
  const textsOf = (page, selector) => eventually(() => page.locator(selector).allInnerTexts());

  test("a requester, on a phone, loses no form and no start, and finds their requests again", async () => {
    const page = await open("/processes", { viewport: PHONE });
    await speak(page, "zh-Hans");
    await page.getByLabel("API 密钥").fill("wrong");
    await press(page, "登录");
    await see(fieldOf(page, "API 密钥"), "此 API 密钥无效。");
    await page.getByLabel("API 密钥").fill(keyOf("sam"));
    await press(page, "登录");

    await press(page, "发起 Trip");
    await page.getByLabel("Amount").fill("80.005");
    await page.getByLabel("Purpose").fill("Hotel in Beijing");
    await page.getByLabel("Postcode").fill("100080");
    await press(page, "清除Return on");
    await press(page, "发起");
    await see(fieldOf(page, "Amount"), "必须是 0.01 的整数倍。");
    expect(await page.getByRole("alert").count()).toBe(0);
    await look(page, "start-refused");
    await speak(page, "en");
    await page.getByLabel("Amount").fill("1280");
    await page.reload();
    expect(await page.getByLabel("Purpose").inputValue()).toBe("Hotel in Beijing");

    // A version is deployed while the form is open, and the answer to the start is lost.
    await as("ops", "/processes", {
      definitions: [{ ...trip, nodes: { ...trip.nodes, booked: { type: "end", title: "Trip booked" } } }],
    });
    await page.route("**/api/instances", (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await press(page, "Start");
    await see(page, "It was started, although no answer came");
    await page.reload();
    await see(page, "It was started, although no answer came");
    await look(page, "start-lost");
    await press(page, "Open it");
    await see(page.getByRole("heading", { level: 1 }), "Hotel in Beijing · 1280");
    await see(page.locator(".facts"), "v2");
    await see(page.locator(".sections"), /^100080$/);
    await see(page.locator(".steps"), "Allow 1280 EUR?");
    expect(await page.getByText("Return on").count()).toBe(0);
    await look(page, "request");
    expect((await as("sam", "/instances?process=trip")).items).toHaveLength(1);

    const legs = ["Leipzig", "Frankfurt am Main"].map((to) => ({
      to,
      day: "2031-01-30",
      ticket: "DB-99120-AX",
      km: 395,
      fare: 1234567.89,
      amount: 1250000,
    }));
    await start("trip", "taxi", { amount: 40, purpose: "Taxi to the airport", legs });
    await start("trip", "fair", { amount: 900, purpose: "Trade fair" });
    await goWithin(page, "/instances/taxi");
    await see(page, "1,234,567.89");
    const heights = await page
      .locator("td.number .text")
      .evaluateAll((cells) => cells.map((one) => one.getClientRects().length));
    expect(heights).toEqual([1, 1, 1, 1, 1, 1]);
    await look(page, "wide-table");

    await press(page.getByRole("navigation"), "Instances");
    await textsOf(page, "tbody b").toHaveLength(3);
    await look(page, "requests");
    const search = page.getByRole("searchbox", { name: "Search by words, key or id" });
    await search.fill("hotel");
    await textsOf(page, "tbody b").toEqual(["Hotel in Beijing · 1280"]);
    await search.fill("trip-");
    await see(page.locator("tbody"), "Hotel in Beijing");

    for (const path of ["/processes/vendor-check", "/processes/trip?version=1"]) {
      await goWithin(page, path);
      await see(page, "Only admins see the figures");
      expect(await page.getByRole("link", { name: "Start" }).count()).toBe(0);
    }
    await goWithin(page, `/tasks/fair/${(await tasksOf("mia", "q=fair"))[0].id}`);
    await see(page, "This task is for somebody else to decide.");
    expect(await page.locator(".decide button").count()).toBe(0);
  });

  test("approvers find, pass over and decide tasks, one by one and together, and nothing that they type is lost", async () => {
    for (const city of ["Oslo", "Paris", "Quito", "Rome", "Sofia"]) {
      await start("trip", city, { amount: 70, purpose: `Summit in ${city}` });
      await eventually(() => tasksOf("mia", `q=${city}`)).toHaveLength(1);
    }
    const scan = await as("sam", "/files?name=scan.txt", Buffer.from("Signed"));
    await start("contract", "lease", { subject: "Office lease", scan });
    const page = await signIn("mia", "/");
    await see(page, "Check the contract");
    await look(page, "desk-inbox");
    await page.getByRole("searchbox").fill("summit");
    await page.getByLabel("Order").selectOption("Newest first");
    await textsOf(page, ".rail-list .name").toEqual(
      ["Sofia", "Rome", "Quito", "Paris", "Oslo"].map((city) => expect.stringContaining(city)),
    );
    await press(page, "Open the first");
    await press(page, "Leave for later");
    await see(page.locator(".task-head"), "Rome");
    await page.getByLabel("Comment").fill("Go by train.");
    await press(page, "Reject");
    await eventually(() => page.locator(".rail-list li").count()).toBe(4);
    await press(page, "Next task");
    await see(page.locator(".task-head"), "Quito");

    await press(page, "Decide several");
    await page.getByLabel("Select all 4").check();
    await look(page, "select");
    await press(page, "Approve (4)");
    await as("sam", "/instances/Oslo/cancel", {});
    await eventually(async () => (await as("sam", "/instances/Oslo")).status).toBe("cancelled");
    await press(dialogOf(page), "Approve: 4 tasks");
    await see(dialogOf(page), "3 of 4 went through.");
    await see(dialogOf(page), /The instance has ended|It is too late/);
    await look(page, "several");
    await page.keyboard.press("Escape");

    await page.getByRole("tab", { name: "Decided" }).click();
    await textsOf(page, ".rail-list .badge").toEqual(["Approve", "Approve", "Approve", "Reject"]);
    const closed = (more) => as("mia", `/tasks?state=closed&decidedBy=mia&limit=3${more}`);
    expect(await closed(`&after=${(await closed("")).next}`)).toMatchObject({
      items: [{ instance: "Rome" }],
      next: null,
    });
    await press(page, /Summit in Rome/);
    await see(page.locator(".outcome"), "Go by train.");
    await page.locator(".outcome time").waitFor();
    expect(await page.getByRole("button", { name: "Take my decision back" }).count()).toBe(0);
    await look(page, "decided");

    await press(page.getByRole("navigation"), /^Inbox/);
    await press(page, /Check the contract/);
    await page.getByLabel("Remark").fill("Clause 4 is new.");
    await press(page, "Reject");
    await page.getByLabel("Reason").fill("Too dear");
    await page.reload();
    await press(page, "Reject");
    expect(await page.getByLabel("Reason").inputValue()).toBe("Too dear");
    await page.keyboard.press("Escape");
    await press(page, "Reassign…");
    await page.getByLabel("Ask for advice").check();
    await page.getByLabel("Who?").fill("nobody");
    await page.keyboard.press("Escape");
    await press(page, /^Reassign/);
    expect(await page.getByLabel("Ask for advice").isChecked()).toBe(true);
    await press(dialogOf(page), "Reassign");
    await see(fieldOf(page, "Who?"), "Nobody has this user id.");
    await page.getByLabel("Who?").fill("bob");
    await press(dialogOf(page), "Reassign");
    await see(page, "You have asked bob for advice.");
    await look(page, "advice-awaited");

    const bob = await signIn("bob", "/");
    await press(bob, /Check the contract/);
    await bob.getByLabel("Remark").fill("Fine by finance.");
    expect(await bob.getByRole("button", { name: /Reassign|Send back/ }).count()).toBe(0);
    await press(bob, "Approve");
    await see(page.locator(".remark"), "Fine by finance.");
    await look(page, "advised");
    await page.getByRole("searchbox").fill("lease");
    await page.waitForURL(/q=lease/);
    await press(page, /^Revise/);
    await see(page, "You chose “Revise”.");
    await press(page, "Next task");
    await see(page, "Round 2");
    await page.getByLabel("Ledger").fill("");
    await press(page, "Clear Due on");
    await press(page, "Remove");
    await press(page, "Approve");
    await eventually(async () => (await tasksOf("mia", "state=closed"))[0].reply.data).toEqual({
      remark: "Clause 4 is new.",
    });
    await press(page, "Watch what happens next");
    await see(page, "Waiting for ann, bob and chen.");

    await eventually(() => tasksOf("ann", "process=contract")).toHaveLength(1);
    const [{ id: task }] = await tasksOf("ann", "process=contract");
    await as("ann", "/instances/lease/decide", { task, decision: "approve", data: { ceiling: "Up to 9,000" } });
    await press(bob, /Sign the contract/);
    await see(bob.locator(".remark"), "Up to 9,000");
    await press(bob, "Approve");
    await bob.getByRole("tab", { name: "Decided" }).click();
    await see(bob.locator(".rail-list"), "Still open");
    await look(bob, "voted");
    await press(bob, "Take my decision back");
    await bob.getByLabel("Highest sum").waitFor();
  });

  test("an operator clears incidents without paying twice, and every figure and state is true", async () => {
    await as("ops", "/instances", { process: "payroll", id: "june", input: { title: "June payroll" } });
    await start("tender", "bids", { vendors: ["Fabrikam", "Fabrikam", "Fabrikam", "Contoso"] });
    await start("mailing", "letters");
    await start("trip", "gala", { amount: 7000, purpose: "Gala dinner" });
    await eventually(() => tasksOf("ops", "kind=incident")).toHaveLength(4);
    const page = await signIn("ops", "/instances");
    await page.getByLabel("Status").selectOption("Incident");
    await textsOf(page, "tbody .badge").toEqual(["Incident", "Incident"]);
    await press(page, /^Fabrikam/);
    register.isDown = false;
    await see(page, "Retry all 3…");
    await look(page, "incidents");
    await press(page, "Retry all 3…");
    await press(dialogOf(page), "Retry: 3 tasks");
    await eventually(async () => (await as("ops", "/instances/bids")).status).toBe("completed");
    await see(page.getByRole("status"), "Completed");

    const openIncident = async (step) => {
      await goWithin(page, "/instances/june");
      await see(page.locator(".attention"), `“${step}” ran into a problem`);
      if (step === "Wire") expect(await page.getByRole("button", { name: /^Retry/ }).count()).toBe(0);
      await press(page, "Open the task");
    };
    await openIncident("Rate");
    await press(page, "Skip");
    await press(dialogOf(page), "Skip");
    await see(fieldOf(page, "EUR"), "This is required.");
    await look(page, "skip");
    await page.getByLabel("EUR").fill("1.5");
    await press(dialogOf(page), "Skip");
    await openIncident("Letter");
    await press(page, "Skip");
    await page.getByLabel("Result").fill("Dear Fabrikam");
    await press(dialogOf(page), "Skip");
    await openIncident("Wire");
    await see(page.locator(".sections"), "150");
    await look(page, "in-doubt");
    await press(page, /^No, it was not done/);
    await see(dialogOf(page), "this does it a second time");
    await page.keyboard.press("Escape");
    await press(page, /^Yes, it was done/);
    await page.getByLabel("Reference").fill("TX-77");
    await look(page, "was-done");
    await press(dialogOf(page), "Go on");
    await press(page, "Watch what happens next");
    await see(page.locator(".notice.good"), "TX-77");
    expect(wired).toEqual([{ to: "Fabrikam", amount: 150 }]);
    await see(page.locator(".timeline"), "“Wire” ran into a problem");
    expect(await page.getByText("ops typed the value in by hand").count()).toBe(3);
    await look(page, "by-hand");
    await press(page.locator(".timeline"), "Letter");
    await see(page.locator(".call"), "Estimated");
    await see(page, /^The last prompt took/);
    await look(page, "failed-calls");

    // The header, the tree, the list and the process's figures all tell the same cost.
    await goWithin(page, "/instances/june?tab=tree");
    await see(page.getByRole("status"), "Completed");
    const cost = await page.locator(".facts dd", { hasText: "estimated" }).innerText();
    const [known, estimate] = cost.match(/[\d.]+/g);
    expect(Number(known)).toBeCloseTo((await as("ops", "/instances/june")).usage.cost, 1);
    await see(page.locator(".twig").first(), `Cost ${cost}`);
    await look(page, "costs");
    await goWithin(page, "/instances/june?tab=visit&visit=1");
    await page.getByText("EPHEMERAL", { exact: true }).click();
    await see(page.locator("[data-layer=EPHEMERAL]"), "lastError");
    await goWithin(page, "/instances?process=payroll");
    await see(page.locator("tbody"), cost);
    await goWithin(page, "/processes/payroll");
    await textsOf(page, ".facts dd").toEqual(expect.arrayContaining([known, estimate]));
    await see(page.getByRole("row", { name: /^Each/ }), `${estimate} estimated`);
    await look(page, "figures");

    await goWithin(page, "/instances/letters?tab=tree");
    await press(page, "Pause");
    await see(page, "3 paused");
    await press(page, "Cancel…");
    await press(page, "Cancel the instance");
    await page.getByRole("tab", { name: "Timeline" }).click();
    await see(page.locator(".timeline"), "Cancelled by ops");
    await page.getByRole("tab", { name: "Step" }).click();
    await textsOf(page, "[role=tabpanel] option").toEqual(Array(4).fill(expect.stringContaining("(Cancelled)")));

    const changed = { ...trip, nodes: { ...trip.nodes, allow: { ...trip.nodes.allow, assignees: ["mia", "ann"] } } };
    await as("mia", "/instances/gala/decide", { node: "allow", decision: "reject" });
    await goWithin(page, "/instances/gala");
    await page.locator(".node.failed", { hasText: "Refused" }).waitFor();
    await see(page.locator(".node.done"), "Allow 7000 EUR?");
    await goWithin(page, "/instances");
    await see(page.locator("tbody"), "June payroll");
    await look(page, "all-instances");
    await page.getByLabel("Process").selectOption("Trip");
    await press(page, "More filters");
    await page.getByLabel("Field").selectOption("Amount");
    await page.getByLabel("Comparison").selectOption("≥");
    await page.getByLabel("Value").fill("5,000");
    await textsOf(page, "tbody td:nth-child(2)").toEqual([expect.stringMatching(/Failed\s+Refused/)]);
    await look(page, "filters");
    await page.getByLabel("Started until").fill("2020-01-31");
    await see(page, "Nothing matches these filters");

    await goWithin(page, "/processes/trip");
    await see(page.getByRole("row", { name: /^Refused/ }), "0%");
    await see(page.locator(".node"), "Allow … EUR?");
    await goWithin(page, "/processes");
    await as("ops", "/processes", { definitions: [changed] });
    await press(page, "Trip");
    await see(page.getByRole("region", { name: "Figures" }), "Nothing has been started yet");
    await see(page.getByRole("region", { name: "What changed" }).locator("ins"), '["mia","ann"]');
    await page.getByLabel("Figures of").selectOption("All versions");
    await see(page, "Completion rate");
    await look(page, "versions");

    await goWithin(page, "/processes/survey");
    const [view, first] = [page.locator(".viewport"), page.locator(".node", { hasText: "Begin" })];
    const isInView = async () => {
      const [outer, inner] = [await view.boundingBox(), await first.boundingBox()];
      return inner.x > outer.x && inner.x + inner.width < outer.x + outer.width;
    };
    await eventually(isInView).toBe(true);
    expect((await page.locator(".node:not(.small)").first().boundingBox()).height).toBeGreaterThan(36);
    await look(page, "large-graph");
    await press(page, "Show at full size");
    await eventually(isInView).toBe(true);
  });
});
