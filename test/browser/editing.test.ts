/** A day's work on knowledge, on documents and with the writer, signed in and in the browser alone. */
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { strFromU8, unzipSync } from "fflate";
import { describe, expect, test } from "vitest";
import { Documents, Knowledge, markdownOf, Records } from "../../client/index.ts";
import { Author } from "../../examples/writer/author.ts";
import { mediaSettingsIn } from "../../examples/writer/media/settings.ts";
import { mediaTools } from "../../examples/writer/media/tools.ts";
import { scriptedModel } from "../../examples/writer/scripted-model.ts";
import writer from "../../examples/writer/stepwell.config.ts";
import { eventually, useEngine } from "../setup/engine.ts";
import { tempDir } from "../setup/services.ts";
import { heading, paragraph, table, wordOf } from "../support/documents.ts";
import { PNG, startProviders } from "../writer/providers.ts";
import { DESKTOP, flawsOf, lacksChromium, PHONE, press, SCREENSHOTS, see, useBrowser } from "./browser.ts";

const WRITER = resolve("examples/writer");
const people = {
  ops: { roles: ["admin"], name: "Olga Park" },
  mia: { roles: ["manager"], name: "Mia Chen" },
  sam: { roles: ["clerk"], name: "Sam Reed" },
  aud: { roles: ["auditor"] },
  author: { roles: ["author", "admin"] },
};
/** The author has a tenant to themselves, so that the others' documents are no part of their corpus. */
const apiKeys = Object.keys(people).map((actor) => ({
  actor,
  key: `key-of-${actor}`.padEnd(40, "0"),
  ...(actor === "author" && { tenant: "studio" }),
}));
const keyOf = (name) => apiKeys.find(({ actor }) => actor === name).key;
const fileOf = (name, content) => ({ name, mimeType: "application/octet-stream", buffer: Buffer.from(content) });
const buttonsOf = (within) => within.getByRole("button").allInnerTexts();

/** Checks the view on a phone. With STEPWELL_SCREENSHOTS it also checks and saves both widths in both languages. */
async function look(page, view) {
  const speak = (language) =>
    page.evaluate(`localStorage.setItem("stepwell.language", '"${language}"');
      dispatchEvent(new StorageEvent("storage", { key: "stepwell.language" }))`);
  for (const language of SCREENSHOTS ? ["zh-Hans", "en"] : ["en"]) {
    await speak(language);
    for (const [name, viewport] of Object.entries(
      SCREENSHOTS ? { phone: PHONE, desktop: DESKTOP } : { phone: PHONE },
    )) {
      await page.setViewportSize(viewport);
      const fullPage = (await page.getByRole("dialog").count()) === 0;
      if (SCREENSHOTS) await page.screenshot({ path: `${SCREENSHOTS}/${view}.${name}-${language}.png`, fullPage });
      if (language === "en") expect.soft([view, await flawsOf(page)]).toEqual([view, []]);
    }
  }
  await page.setViewportSize(DESKTOP);
}

/** The next request to `path` reaches the server, and `meanwhile` runs before its answer is delivered or lost. */
function intercept(page, path, { isLost = false, meanwhile = async () => {} }) {
  let isUsed = false;
  return page.route(path, async (route) => {
    if (isUsed || route.request().method() !== "POST") return route.fallback();
    isUsed = true;
    const response = await route.fetch();
    await meanwhile();
    await (isLost ? route.abort() : route.fulfill({ response }));
  });
}

describe.skipIf(lacksChromium)("in the browser alone", { timeout: 240_000 }, async () => {
  const { settings } = await startProviders();
  const engine = useEngine(() => {
    const media = join(tempDir(), "media.json");
    writeFileSync(media, JSON.stringify(settings));
    const served = mediaTools(mediaSettingsIn(media));
    return {
      ...writer,
      models: { default: { script: scriptedModel } },
      tools: writer.tools.map((tool) => served.find(({ name }) => name === tool.name) ?? tool),
      processes: readdirSync(`${WRITER}/processes`).map((name) => `${WRITER}/processes/${name}`),
      people: (id, tenant) => people[id] && { ...people[id], tenant },
      signingKey: "signing-key-".repeat(3),
      auth: { apiKeys },
    };
  });
  const open = useBrowser(() => engine.records.url);
  const recordsOf = (name) => new Records(engine.records.url, { token: keyOf(name) });
  async function signedIn(name, path) {
    const page = await open(path);
    await page.getByLabel("API key").fill(keyOf(name));
    await press(page, "Sign in");
    return { page, dialog: page.getByRole("dialog") };
  }

  test("an admin imports, finds, adds, corrects, reviews and restores knowledge", async () => {
    const knowledge = new Knowledge(recordsOf("ops"));
    const stored = async (key) => (await knowledge.list({ key })).items[0];
    const { page, dialog } = await signedIn("ops", "/knowledge");

    await press(page, "Import…");
    const rows = "Onderwerp;Uitleg\niPhone15保修;一年\nRefund window;30 days\nShipping;3 days\nNo answer;\n";
    await dialog.getByLabel("File", { exact: true }).setInputFiles(fileOf("faq.csv", rows));
    await see(dialog.getByRole("alert"), "Choose them above");
    await dialog.getByLabel("Column of questions or keys").selectOption("Onderwerp");
    await dialog.getByLabel("Column of answers").selectOption("Uitleg");
    await see(dialog.getByRole("alert"), "line 5");
    await dialog.getByLabel("Leave out 1 bad row").check();
    await see(dialog.getByRole("table"), "30 days");
    await look(page, "knowledge-import");
    expect((await knowledge.list()).items).toEqual([]);
    await press(dialog, "Import 3 entries");
    await press(dialog, "Done");

    const listed = () => page.locator(".rail-list b").allInnerTexts();
    for (const [typed, key] of Object.entries({ iphone: "iPhone15保修", refu: "Refund window" })) {
      await page.getByRole("searchbox").fill(typed);
      await eventually(listed).toEqual([key]);
    }

    // A dispute arrives while the entry is open, and another just before the click.
    await press(page, /Refund window/);
    const review = page.getByRole("region", { name: "Review" });
    await see(review, "Nothing about this entry");
    const { id } = await knowledge.add({ key: "Refund window", value: "30 days", confidence: 1 });
    await knowledge.feedback(id, { value: "14 days" });
    await see(page.locator(".known"), "14 days");
    await look(page, "knowledge-disputed");
    const late = async (route) => {
      await knowledge.feedback(id, { match: "partial" });
      await route.fallback();
    };
    await page.route("**/review?*", late, { times: 1 });
    await press(review, "Take the newer value");
    await see(review.getByRole("alert"), "Somebody else has changed it");
    expect(await stored("Refund window")).toMatchObject({ value: "30 days", confidence: 0.6, status: "dormant" });

    // The second click of a double click comes after the buttons have changed.
    await review.getByRole("button", { name: "Keep it as it is" }).hover();
    for (const clickCount of [1, 2]) {
      await page.mouse.down({ clickCount });
      await page.mouse.up({ clickCount });
      await see(review, "Nothing about this entry");
    }
    expect(await dialog.count()).toBe(0);
    expect(await stored("Refund window")).toMatchObject({ id, confidence: 0.7, status: "active", mark: null });
    await press(review, "Undo");
    await see(review, "agreed with it only in part");
    expect(await stored("Refund window")).toMatchObject({ confidence: 0.6, mark: "update" });

    await press(review, "Correct…");
    await dialog.getByLabel("What is known").fill("3.10");
    await page.keyboard.press("Escape");
    await page.reload();
    await press(review, "Correct…");
    await dialog.getByLabel("Visibility").selectOption("Public");
    await look(page, "knowledge-correct");
    await press(dialog, "Save");
    await see(page, "The older entry");
    expect(await stored("Refund window")).toMatchObject({ value: "3.10", visibility: "public", replaces: id });
    await press(review, "Retire…");
    await press(dialog, "Retire it");
    await see(review, "No model is told it");
    await look(page, "knowledge-retired");
    await press(page, "The older entry");
    await see(page.locator(".known"), "30 days");
    await press(review, "Restore it");
    await eventually(() => stored("Refund window")).toMatchObject({ id, status: "active" });

    await page.getByRole("searchbox").fill("");
    await press(page, "Add…");
    await dialog.getByLabel("What it is about").fill("Shipping");
    await dialog.getByLabel("What is known").fill('{"days": 2}');
    await dialog.getByLabel(/written as JSON/).check();
    await dialog.getByLabel("Visibility").selectOption("Public");
    await see(dialog, "will be retired: 3 days");
    await look(page, "knowledge-add");
    await press(dialog, "Add");
    await see(page.getByRole("article").getByRole("heading"), "Shipping");
    expect((await stored("Shipping")).value).toEqual({ days: 2 });

    const reader = await signedIn("sam", new URL(page.url()).pathname);
    await see(reader.page.locator(".known"), "Days");
    expect(await buttonsOf(reader.page.getByRole("main"))).toEqual([]);
  });

  test("two people write one document, and nothing that either typed is lost", async () => {
    const sam = new Documents(recordsOf("sam"));
    const { page, dialog } = await signedIn("mia", "/documents");
    await press(page, "Import…");
    const word = wordOf([
      heading("Café rules"),
      paragraph("Wash your cup."),
      table([
        ["Item", "Price"],
        ["Tea", "1"],
      ]),
    ]);
    await dialog.getByLabel("Files").setInputFiles([fileOf("rules.docx", word), fileOf("old.txt", [0xe9, 0x20])]);
    await press(dialog, "Import");
    // A Word file is read in a child process, which is slow to start on a busy machine.
    await dialog.getByRole("alert").waitFor({ timeout: 90_000 });
    await see(dialog.getByRole("alert"), /old.txt.*UTF-8/);
    await look(page, "documents-import");
    await page.keyboard.press("Escape");
    await press(page, /Café rules/);
    await see(page.locator(".prose td"), "Tea");

    await press(page, "New…");
    await dialog.getByLabel("Title").fill("Travel policy");
    await dialog.getByLabel("Text").fill("Book early.\n\nTake the train.\n\nKeep receipts.");
    await look(page, "documents-new");
    await intercept(page, "**/api/documents", { isLost: true });
    await press(dialog, "Create");
    await see(dialog.getByRole("alert"), "cannot be reached");
    await press(dialog, "Create");
    await see(page.locator(".prose"), "Book early.");
    const id = new URL(page.url()).pathname.split("/")[2];
    const listed = () => page.locator(".rail-list b").allInnerTexts();
    await eventually(listed).toEqual(["Travel policy", "Café rules"]);
    await page.getByRole("searchbox").fill("CAFE ru");
    await eventually(listed).toEqual(["Café rules"]);
    await page.getByRole("searchbox").fill("");

    await press(page, "Share…");
    await dialog.getByLabel("Somebody who is not listed").fill("sam");
    await look(page, "documents-share");
    await press(dialog, "Save");
    await see(page, "Shared with Sam Reed");

    const source = dialog.getByLabel("Markdown");
    const type = async (old, now) => source.fill((await source.inputValue()).replace(old, now));
    const samWrites = async (old, now) => {
      const base = await sam.read(id);
      await sam.write(id, { base, markdown: markdownOf(base.blocks).replace(old, now) });
    };
    const stored = async () => {
      const { version, blocks } = await sam.read(id);
      return [version, ...blocks.slice(1).map(({ markdown }) => markdown)];
    };
    const saved = async () => {
      await press(dialog, "Save as a new version");
      await dialog.waitFor({ state: "detached" });
      return stored();
    };

    await press(page, "Edit…");
    await source.fill(`${await source.inputValue()}\n\n`);
    expect(await saved()).toEqual([1, "Book early.", "Take the train.", "Keep receipts."]);

    // Neighbouring paragraphs merge unasked, and the draft outlasts Escape and a reload.
    await press(page, "Edit…");
    await type("Book early.", "Book two weeks ahead.");
    await dialog.getByLabel("Comment").fill("Earlier booking");
    await page.keyboard.press("Escape");
    await samWrites("the train", "the night train");
    await page.reload();
    await press(page, "Go on editing…");
    await see(dialog, "will be merged");
    expect(await saved()).toEqual([3, "Book two weeks ahead.", "Take the night train.", "Keep receipts."]);
    expect((await sam.read(id)).comment).toBe("Earlier booking");
    await see(page.locator(".prose"), "two weeks");

    // Typing goes on during a save, and again after a save whose answer is lost.
    await press(page, "Edit…");
    await type("Keep receipts.", "Keep all receipts.");
    await intercept(page, "**/versions", { meanwhile: () => type("all receipts", "all paper receipts") });
    await press(dialog, "Save as a new version");
    await see(dialog, "What you have typed since is not saved yet");
    await intercept(page, "**/versions", { isLost: true });
    await press(dialog, "Save as a new version");
    await see(dialog.getByRole("alert"), "cannot be reached");
    await type("paper receipts.", "paper receipts. Ask mia.private@example.org.");
    expect((await saved()).slice(0, 1)).toEqual([6]);

    const holds = page.getByRole("region", { name: "A gate blocks this version" });
    await holds.waitFor();
    await page.getByRole("tab", { name: "Changes" }).click();
    await press(holds, /Keep all paper receipts/);
    expect(await page.locator(":focus").innerText()).toContain("mia.private");
    await look(page, "documents-blocked");

    await press(page, "Edit…");
    await type(" Ask mia.private@example.org.", "");
    await type("two weeks", "ten days");
    await samWrites("two weeks", "a month");
    await press(dialog, "Save as a new version");
    await see(dialog, "1 passage was changed in both");
    await dialog.getByLabel(/^Theirs/).check();
    await look(page, "documents-conflict");
    expect(await saved()).toEqual([8, "Book a month ahead.", "Take the night train.", "Keep all paper receipts."]);

    for (const [name, buttons] of Object.entries({ sam: ["Edit…", "Release v8"], aud: [] })) {
      const other = await signedIn(name, `/documents/${id}`);
      await see(other.page, "Score");
      expect(await buttonsOf(other.page.getByRole("article"))).toEqual(buttons);
      await other.page.close();
    }
    await press(page, "Delete…");
    await press(dialog, "Delete for good");
    await eventually(listed).toEqual(["Café rules"]);
  });

  test("an author imports articles, has a draft written and changed, and exports it with its images", async () => {
    const { page, dialog } = await signedIn("author", "/documents");
    const ask = async (action, field, text, view?) => {
      await press(page, `${action}…`);
      await dialog.getByLabel(field).fill(text);
      if (view) await look(page, view);
      await press(dialog, "Start");
    };
    await press(page, "Import articles…");
    await dialog
      .getByLabel("Articles")
      .setInputFiles(readdirSync(`${WRITER}/samples`).map((name) => `${WRITER}/samples/${name}`));
    await press(dialog, "Start");
    await see(page.locator(".run table"), "private");
    await look(page, "writer-imported");

    await ask("Ask for a draft", "Topic", "What a cold kitchen does to dough");
    await see(page, "Write the article from this outline?");
    await see(page, /How I learned it.*Last winter/);
    await look(page, "writer-outline");
    await press(page, "Approve");
    await press(page, "Open the document");
    await page.locator(".prose").getByText("Why only one?").click();
    await see(page, "1 paragraph selected");
    await look(page, "writer-selected");
    await ask("Ask for a change", "Message", "Shorten it.", "writer-change");
    await see(page, "See what changed in v3");
    await eventually(() => page.locator(".prose").innerText()).toSatisfy(
      (text) => !text.includes("It feels slow") && text.includes("let the pages teach you"),
    );
    await look(page, "writer-changed");

    await ask("Illustrate", "Request", "Add an image of a loaf");
    await see(page, "Allow");
    await look(page, "writer-image");
    await press(page, "Approve");
    await press(page, "Release v4");
    await page.getByLabel("Format").selectOption("Blog");
    const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Export")]);
    const name = "What-a-cold-kitchen-does-to-dough-v4.blog";
    const { [`${name}.md`]: text, ...images } = unzipSync(readFileSync(await download.path()));
    expect(download.suggestedFilename()).toBe(`${name}.zip`);
    expect(Object.values(images).map((bytes) => Buffer.from(bytes))).toEqual([PNG]);
    expect(strFromU8(text)).toContain(`](${Object.keys(images)[0]})`);

    // The command line's author is the console's, and each sees what the other does.
    const author = await Author.ofConsole({ stepwell: engine.stepwell, records: recordsOf("author") });
    const [draft] = (await author.documents.list({ folder: "drafts" })).items;
    await author.edit(draft.id, { message: "Shorten the ending." });
    await see(page.getByRole("region", { name: "Versions" }), "v5");
    await ask("Add a memory", "Text", "I once ran a bakery by the sea.");
    await see(page, "kept with your other memories");
    expect((await author.knowledge.list({ search: "bakery sea" })).items).toHaveLength(1);

    await page.goto("/documents/article-market-stall");
    await ask("Ask for a change", "Message", "Shorten it.");
    await see(page.getByRole("alert"), "a private article, which no model is shown");
  });
});
