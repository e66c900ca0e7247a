/** Every page, in four settings. With STEPWELL_SCREENSHOTS set to a folder, each view is also saved there. */
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { CHINESE } from "../../client/console/language/chinese.ts";
import { decide, eventually, useEngine } from "../setup/engine.ts";
import { freshNamespace, temporalAddress } from "../setup/services.ts";
import {
  DESKTOP,
  flawsOf,
  SCREENSHOTS as folder,
  goWithin,
  lacksChromium,
  PHONE,
  press,
  see,
  useBrowser,
} from "./browser.ts";
import { api, CORRECTION, claim, office, policy, REQUEST } from "./office.ts";

const SETTINGS = [
  { name: "desktop-en", viewport: DESKTOP, locale: "en-GB" },
  { name: "phone-zh-dark", viewport: PHONE, locale: "zh-CN", colorScheme: "dark" },
  // These two add nothing that a tool could find, only more to look at.
  { name: "phone-en", viewport: PHONE, locale: "en-GB" },
  { name: "desktop-zh", viewport: DESKTOP, locale: "zh-CN" },
].slice(0, folder ? 4 : 2);

describe.skipIf(lacksChromium)("every page", () => {
  const engine = useEngine(async () => ({
    ...office().config,
    temporal: { address: temporalAddress(), namespace: await freshNamespace(), ui: "http://127.0.0.1:8233" },
  }));
  const open = useBrowser(() => engine.records.url);
  const at = {} as Record<string, string>;

  async function purchases() {
    const start = (id, request) => engine.start("purchase", { request }, { id, actor: "sam" });
    const [done, second] = [
      await start("po-1041", "Order 3 desks from Contoso for 7200."),
      await start("po-1042", REQUEST),
    ];
    await Promise.all([decide(done, "review", "approve"), decide(second, "review", "revise", { comment: CORRECTION })]);
    await done.result();
    at.review = `/tasks/po-1042/${(await second.nextTask("review")).id}`;
    await (await start("po-1043", "We need 40 chairs from Adatum for 9800.")).nextTask("review");
  }

  async function claims() {
    const [fresh, voted] = [await claim(engine, "claim-88"), await claim(engine, "claim-87")];
    const { id: task } = await fresh.nextTask("manager");
    expect(await fresh.send("reassign", { task, actor: "mia", mode: "transfer", to: "ann" })).toEqual({ ok: true });
    at.form = `/tasks/claim-88/${task}`;
    await decide(voted, "manager", "approve", { actor: "mia", data: { costCentre: "CC-410", billable: false } });
    const { id } = await decide(voted, "finance", "approve", { actor: "bob", comment: "Within the travel policy." });
    at.vote = `/tasks/claim-87/${id}`;
  }

  async function tenders() {
    await engine.start("tender", { vendors: ["Northwind", "Contoso", "Fabrikam"] }, { id: "tender-7", actor: "mia" });
    const incidents = async () => (await api(engine, "/tasks?kind=incident")).items;
    await eventually(incidents).toHaveLength(1);
    const [{ instance, id }] = await incidents();
    at.incident = `/tasks/${encodeURIComponent(instance)}/${encodeURIComponent(id)}`;
  }

  async function knowledge() {
    const value = { paymentDays: 30, discount: "2% within 10 days" };
    const { id } = await api(engine, "/knowledge?actor=ops", {
      key: "Terms of Adatum",
      value,
      process: "purchase",
      confidence: 0.7,
    });
    for (const found of [value, value, value, { ...value, paymentDays: 45 }])
      await api(engine, `/knowledge/${id}/feedback?actor=ann`, { value: found });
    await api(engine, "/knowledge?actor=ops", {
      key: "Approval limit",
      value: "Finance approves purchases above 5,000.",
    });
    at.entry = `/knowledge/${id}`;
  }

  async function documents() {
    await api(engine, "/documents?actor=chen", { id: "notice", markdown: "# 春节放假通知\n\n办公室将关闭七天。" });
    await policy(engine, "travel");
  }

  async function chat() {
    const instance = await engine.start("front-desk", {}, { id: "desk-3", actor: "ann" });
    for (const text of ["A line for a card, please: Bob has a new job.", "I also need a room for 6.", "Thursday"])
      await api(engine, `/instances/${instance.id}/message`, { text, actor: "ann" });
  }

  beforeAll(() => Promise.all([purchases(), claims(), tenders(), knowledge(), documents(), chat()]));

  /** Each has its address, a text that shows it has loaded, and perhaps a step to take there. */
  const views = (t) => ({
    inbox: ["/", "Adatum"],
    who: ["/", "Adatum", (page) => press(page.getByRole("banner"), /^ann/)],
    task: [at.review, t("Since the last round")],
    "send-back": [at.review, t("Since the last round"), (page) => press(page, t("Send back…"))],
    reassign: [at.review, t("Since the last round"), (page) => press(page, t("Reassign…"))],
    vote: [at.vote, "Within the travel policy."],
    attachment: [
      at.vote,
      "receipts.csv",
      (page) =>
        page
          .getByText("receipts.csv")
          .first()
          .click()
          .then(() => see(page, "item,amount")),
    ],
    form: [at.form, "Such as CC-410.", (page) => press(page, t("Approve"))],
    incident: [at.incident, t("What happened")],
    instances: ["/instances", "po-1041"],
    instance: ["/instances/po-1042", t("Superseded")],
    completed: ["/instances/po-1041", t("Result")],
    visit: [
      "/instances/po-1042?tab=visit&visit=7",
      "SYSTEM",
      (page) => page.getByText("WORKING", { exact: true }).click(),
    ],
    files: ["/instances/claim-87?tab=files", t("Attached")],
    tree: ["/instances/tender-7?tab=tree", t("from “{step}”").replace("{step}", "Bidders")],
    missing: ["/instances/nothing", t("This was not found")],
    processes: ["/processes", "Tender"],
    process: ["/processes/purchase", t("Completion rate")],
    start: ["/processes/expense-claim/start", "What was paid", (page) => press(page, t("Add"))],
    knowledge: ["/knowledge", "Approval limit"],
    entry: [at.entry, t("Confidence over time")],
    documents: ["/documents", "Travel policy"],
    document: ["/documents/travel", t("Blocked"), (page) => page.locator(".flagged.bad").waitFor()],
    released: ["/documents/travel?version=1", t("Export"), (page) => see(page, "What we pay")],
    differences: ["/documents/travel?tab=changes", t("Added")],
    edit: ["/documents/travel", t("Blocked"), (page) => press(page, t("Edit…"))],
    chats: ["/chat", t("New chat")],
    chat: ["/chat/desk-3", "Is that right?"],
    conversation: ["/instances/desk-3", t("Timeline")],
    turns: ["/instances/desk-3?tab=visit", t("The exact prompt and answer")],
  });

  test.each(SETTINGS)(
    "is accessible and fits the screen: $name",
    { timeout: 240_000 },
    async ({ name, ...setting }) => {
      const page = await open("/", {
        as: "ann",
        ...setting,
        ...(folder && { deviceScaleFactor: Number(process.env.STEPWELL_SCALE ?? 1) }),
      });
      const flaws: string[] = [];
      const t = (phrase) => (setting.locale === "zh-CN" ? CHINESE[phrase] : phrase);
      for (const [view, [path, text, step]] of Object.entries(views(t))) {
        await goWithin(page, "/nowhere");
        await see(page, t("There is no such page"));
        await goWithin(page, path);
        // One view that does not open must not hide what is wrong with the others.
        await see(page, text)
          .then(() => step?.(page))
          .catch((error) => flaws.push(`${view}: ${error.message}`));
        await page.locator(".loading").first().waitFor({ state: "detached" });
        const fullPage = (await page.getByRole("dialog").count()) === 0;
        if (folder) {
          await page.mouse.move(0, 0);
          await page.screenshot({ path: join(folder, `${view}.${name}.png`), fullPage });
        }
        flaws.push(...(await flawsOf(page)).map((flaw) => `${view}: ${flaw}`));
        if (!fullPage) await page.keyboard.press("Escape");
      }
      expect(flaws).toEqual([]);
    },
  );
});
