import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { startDev } from "../../client/hosting/index.ts";
import { Documents, Knowledge, markdownOf } from "../../client/index.ts";
import { Author } from "../../examples/writer/author.ts";
import { memoriesOf } from "../../examples/writer/corpus/memories.ts";
import { lockTrait, profileOf } from "../../examples/writer/corpus/profile.ts";
import { PLATFORMS } from "../../examples/writer/editions/platforms.ts";
import { eventually } from "../setup/engine.ts";
import { launch } from "../setup/programs.ts";
import {
  freshBucket,
  freshDatabaseUrl,
  freshNamespace,
  hasRealStores,
  tempDir,
  temporalAddress,
} from "../setup/services.ts";
import { PNG, startProviders } from "../writer/providers.ts";
import { fileOf, files } from "../writer/shelf.ts";

const { origin, settings } = await startProviders();
const approve = async () => ({ decision: "approve" });
const refused = (promise, code) => expect(promise).rejects.toMatchObject({ code });
const notices = [];
const engine = {};
const env = {};

beforeAll(async () => {
  const data = tempDir();
  writeFileSync(join(data, "media.json"), JSON.stringify(settings));
  Object.assign(env, { TEMPORAL_ADDRESS: temporalAddress(), TEMPORAL_NAMESPACE: await freshNamespace() });
  for (const name of Object.keys(process.env))
    if (/^(TEMPORAL_|OPENAI_|STEPWELL_|S3_|OTEL_|DATABASE_URL)/.test(name)) vi.stubEnv(name, undefined);
  const real = {};
  if (hasRealStores) {
    const { endpoint, bucket, accessKey, secretKey } = freshBucket();
    Object.assign(real, {
      S3_ENDPOINT: endpoint,
      S3_BUCKET: bucket,
      S3_ACCESS_KEY: accessKey,
      S3_SECRET_KEY: secretKey,
    });
    real.DATABASE_URL = await freshDatabaseUrl();
  }
  for (const [name, value] of Object.entries({ ...env, ...real, WRITER_MEDIA: join(data, "media.json") }))
    vi.stubEnv(name, value);
  Object.assign(
    engine,
    await startDev("examples/writer/stepwell.config.ts", {
      data,
      logLevel: "error",
      notify: (line) => notices.push(line),
    }),
  );
}, 120_000);
afterAll(async () => {
  await engine.stop?.();
  vi.unstubAllEnvs();
});

describe.concurrent("the writer", { timeout: 120_000 }, () => {
  test("runs from import to export by one command, with a model that says it is scripted", async () => {
    const out = tempDir();
    const { code, stdout, stderr } = await launch("npm", ["run", "-s", "writer", "--", "--out", out], {
      ...env,
      STEPWELL_URL: engine.records.url,
    }).ended;
    expect([code, stderr]).toEqual([0, ""]);
    expect(notices.join()).toContain("is scripted");
    expect(stdout).toMatch(
      /version 2, with a score of 1, after 3 model calls[\s\S]*No version was made[\s\S]*Nothing was published/,
    );
    const names = readdirSync(out, { recursive: true }).sort();
    expect(names.map((name) => name.replace(/^[^.]+\./, ""))).toEqual([
      "blog.md",
      "wechat.html",
      "xiaohongshu.txt",
      "zhihu.md",
      "media",
      "mmd",
      "svg",
    ]);
    expect(readFileSync(join(out, names[0]), "utf8")).toSatisfy(
      (text) => /Last winter/.test(text) && !/Paris/.test(text),
    );

    // The first draft invented an experience, and stays shut in.
    const author = new Author(engine, "sample");
    const [{ id }] = (await author.documents.list({ folder: "drafts" })).items;
    expect(markdownOf((await author.documents.read(id, 1)).blocks)).toContain("Paris");
    await refused(author.editions(id, ["blog"], 1), "RELEASE_BLOCKED");
    for (const format of PLATFORMS) await refused(author.documents.export(id, { version: 1, format }), "NOT_RELEASED");
    const changed = (await author.documents.difference(id, { to: 2 })).blocks.filter(({ change }) => change !== "same");
    expect(changed.map(({ block }) => block)).toEqual(["b4", "b5"]);

    const { items } = await engine.records.instances({ tenant: author.tenant });
    for (const [name, nodes] of Object.entries({
      write: ["outline", "draft", "rewrite"],
      edit: ["answer"],
      illustrate: ["add"],
    }))
      for (const node of nodes) {
        const seen = JSON.stringify(await engine.records.prompts(items.find((one) => one.process === name).id, node));
        expect([node, /Last winter/.test(seen), /sister|stall/.test(seen)]).toEqual([node, true, false]);
      }
  });

  test("imports again without a change, follows a changed file, and keeps locks and edits", async () => {
    const author = new Author(engine, "again");
    const outcome = async (text) => (await author.import([fileOf("a.md", text)]))[0].outcome;
    expect([await outcome("I baked a loaf."), await outcome("I baked a loaf.")]).toEqual(["created", "unchanged"]);
    expect((await author.documents.read("profile")).version).toBe(1);
    await lockTrait(author.documents, "sentenceLength", {});
    await refused(lockTrait(author.documents, "questions", { value: 2 }), "INVALID_INPUT");
    expect(await outcome("I baked a rye loaf today.")).toBe("updated");
    expect((await profileOf(author.documents)).sentenceLength).toMatchObject({ value: 4, measured: 6 });
    expect((await author.knowledge.list({ status: "all" })).items).toMatchObject([
      { value: { text: "I baked a rye loaf today." } },
    ]);
    const [memory] = (await author.knowledge.list()).items;
    await author.knowledge.review(memory.id, {
      decision: "replace",
      value: { ...memory.value, text: "It was spelt." },
    });
    await outcome("I baked a rye loaf today.");
    expect(await memoriesOf(author.knowledge)).toMatchObject([{ text: "It was spelt." }]);
    for (const visibility of ["private", "public"]) {
      await outcome(`---\nvisibility: ${visibility}\n---\nI baked a rye loaf today.`);
      expect(await memoriesOf(author.knowledge)).toMatchObject([{ visibility }]);
      expect(JSON.stringify(await profileOf(author.documents)).includes("rye")).toBe(visibility === "public");
    }
    await author.documents.write("article-a", { base: await author.documents.read("article-a"), markdown: "Mine." });
    await refused(author.import([fileOf("b.md", "New."), fileOf("a.md", "Another.")]), "VERSION_CONFLICT");
    await refused(author.documents.read("article-b"), "NOT_FOUND");
  });

  test("an article imported as private stays so until that is undone, and goes to no model", async () => {
    const author = new Author(engine, "diary");
    const after = async (text, hiding?) => [
      (await author.import([fileOf("a.md", text)], hiding))[0].visibility,
      ...(await memoriesOf(author.knowledge)).map(({ visibility }) => visibility),
    ];
    expect(await after("I sold the oven.", { private: true })).toEqual(["private", "private"]);
    expect(await after("---\ndraft: false\n---\nI sold the old oven.")).toEqual(["private", "private"]);
    await refused(author.edit("article-a", { message: "Is it long?" }), "FORBIDDEN");
    await refused(author.illustrate("article-a", "Draw it.", approve), "FORBIDDEN");
    expect(await after("I sold the old oven.", { private: false })).toEqual(["public", "public"]);
  });

  test("adds an image and an embed only once confirmed, and exports them the same each time", async () => {
    const author = new Author(engine, "media");
    await author.documents.create({ id: "d", markdown: "# Bread\n\nOne.\n\nTwo." });
    await author.illustrate("d", "Add an image of a loaf", async () => ({ decision: "reject" }));
    expect((await author.documents.list()).items).toMatchObject([{ id: "d", latest: 1 }]);
    await Promise.all(
      ["Add an image of a loaf", `Embed ${origin}/v/1`].map((request) => author.illustrate("d", request, approve)),
    );
    const [one, again] = await Promise.all([1, 2].map(() => author.editions("d", PLATFORMS)));
    expect([one.version, again.files]).toEqual([3, one.files]);
    expect(Buffer.from(one.files.find(({ name }) => name.endsWith(".png")).bytes)).toEqual(PNG);
    expect(Buffer.from(one.files[0].bytes).toString()).toSatisfy(
      (text) => /<iframe/.test(text) && /Sample Maker/.test(text),
    );
    expect(one.warnings.map(({ message }) => message).join()).toSatisfy(
      (text) => /tone/.test(text) && !/grounding/.test(text),
    );

    const base = await author.documents.read("d");
    await author.documents.write("d", { base, markdown: markdownOf(base.blocks).replace("Sample Maker", "me") });
    await refused(author.editions("d", ["zhihu"]), "RELEASE_BLOCKED");
  });

  test("without a name it works where the console does, and erases only its own work there", async () => {
    const run = (...args) =>
      launch("npm", ["run", "-s", "writer", "--", ...args], { ...env, STEPWELL_URL: engine.records.url }).ended;
    const [documents, knowledge] = [new Documents(engine.records), new Knowledge(engine.records)];
    await documents.create({ id: "policy", markdown: "Not the writer's." });
    await knowledge.add({ key: "limit", value: 5 });
    expect(await run("import", "examples/writer/samples/one-flour.md")).toMatchObject({ code: 0 });
    const ids = async () => (await documents.list()).items.map(({ id }) => id);
    expect(await ids()).toEqual(["profile", "article-one-flour", "policy"]);
    // The console's import runs in a worker, which has loaded the configuration from its file.
    const articles = [await engine.records.upload(Buffer.from("<h1>Rye</h1><p>I baked it.</p>"), { name: "rye.html" })];
    const instance = await engine.stepwell.start("import", { articles }, { actor: "author" });
    expect((await instance.result()).result).toMatchObject([{ article: "Rye", outcome: "created" }]);
    await (await Author.ofConsole(engine)).erase();
    expect([await ids(), (await knowledge.list()).items.map(({ key }) => key)]).toEqual([["policy"], ["limit"]]);
  });

  test("identities share nothing, and erasing one leaves nothing of it", async () => {
    const [gone, kept] = [new Author(engine, "gone"), new Author(engine, "kept")];
    await Promise.all([gone.import(files), kept.import(files.slice(2, 3))]);
    const told = { kind: "experience", text: "I once ran a bakery by the sea.", visibility: "public" };
    await gone.remember(told);
    await gone.knowledge.review((await gone.knowledge.list()).items[1].id, { decision: "retire" });
    for (const author of [gone, kept]) await author.documents.create({ id: "d", markdown: told.text });
    expect([(await gone.documents.check("d")).blocked, (await kept.documents.check("d")).blocked]).toEqual([
      false,
      true,
    ]);
    const waiting = await engine.stepwell.start("write", { topic: "Cold" }, { tenant: gone.tenant, actor: "author" });
    await waiting.nextTask("approve");

    expect(await gone.erase()).toMatchObject({ instances: 1, documents: 6, memories: 9 });
    expect((await gone.documents.list()).items).toEqual([]);
    expect((await gone.knowledge.list({ status: "all" })).items).toEqual([]);
    expect((await engine.records.instances({ tenant: gone.tenant })).items).toEqual([]);
    await eventually(() => waiting.status().catch(({ code }) => code)).toBe("NOT_FOUND");
    expect([(await kept.documents.list()).items.length, (await memoriesOf(kept.knowledge)).length]).toEqual([3, 2]);
  });
});
