import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { freePortWith } from "../../infra/local/ports.ts";
import { PATTERNS } from "../../workflows/patterns/patterns.ts";
import { blocksOf } from "../docs/pages.ts";
import { callsNaming } from "../package/wrong-ids.ts";
import { pdfOf } from "../setup/pdf.ts";
import { emailOf, wordOf } from "../support/documents.ts";
import { workbookOf } from "../support/workbook.ts";
import { emptyFolder, gitUrl, packedFile, ROOT, run, start } from "./project.ts";

const folders = {};

async function install(name, source) {
  const folder = emptyFolder(name);
  await run(folder, ["npm", "install", await source]);
  // Webpack cannot bundle a workflow without it.
  rmSync(join(folder, "node_modules/swc-loader"), { recursive: true });
  folders[name] = folder;
}

async function says(program, pattern) {
  await vi.waitUntil(() => pattern.test(program.stdout) || program.hasEnded(), { timeout: 240_000, interval: 50 });
  const match = pattern.exec(program.stdout);
  if (!match) throw new Error(`It ended without saying ${pattern}:\n${program.stdout}${program.stderr}`);
  return match;
}

beforeAll(() => Promise.all([install("from pack", packedFile()), install("from git", gitUrl())]));

test.concurrent.for(["from pack", "from git"])("%s: init, dev and run work", async (name, { expect }) => {
  const folder = folders[name];
  const npx = (...args) => ["npx", "stepwell", ...args];
  await run(folder, npx("init"));
  const [, schema] = /\$schema=(.*)/.exec(readFileSync(join(folder, "processes/reply.yaml"), "utf8"));
  expect(schema).toBe("../node_modules/stepwell/schema/definition.json");
  expect(JSON.parse(readFileSync(join(folder, "processes", schema), "utf8")).title).toMatch(/^Stepwell/);
  writeFileSync(join(folder, "processes/survey.yaml"), "{ name: survey, extends: task-tree }");

  const temporalPort = await freePortWith([1000]);
  const dev = start(folder, npx("dev", "--port", "0", "--temporal-port", String(temporalPort)));
  const [, url] = await says(dev, /^ready.* HTTP (\S+)\/api/m);
  expect(dev.stdout).toContain("deployed survey@1");
  const page = await (await fetch(url)).text();
  const script = await fetch(new URL(/<script[^>]* src="([^"]+)"/.exec(page)[1], url));
  expect([script.status, script.headers.get("content-type")]).toEqual([200, expect.stringContaining("javascript")]);

  // An upload is read by a child process, with a library for each kind of file.
  const attached = [
    { type: "application/pdf", name: "a.pdf", content: pdfOf(1) },
    { type: "application/octet-stream", name: "a.docx", content: wordOf([]) },
    { type: "application/octet-stream", name: "a.xlsx", content: workbookOf([{ name: "A", rows: [[1]] }]) },
  ];
  const uploaded = await fetch(`${url}/api/files?name=a.eml`, { method: "POST", body: emailOf("All", attached) });
  expect(await uploaded.json()).toMatchObject({ mediaType: "message/rfc822" });

  const env = { TEMPORAL_ADDRESS: `127.0.0.1:${temporalPort}`, STEPWELL_ACTOR: "me" };
  const following = start(folder, npx("run", "reply", "--id", "r1", "--input", '{"question":"Where is it?"}'), env);
  await says(following, /^Task .* at review/m);
  await run(folder, npx("decide", "r1", "approve"), env);
  expect(await following.ended).toBe(0);
  expect(following.stdout).toContain('"reply": "Thank you for writing.');
  await dev.interrupt();
  await expect(fetch(url)).rejects.toThrow();
});

describe.concurrent("the installed package", () => {
  const folder = () => folders["from pack"];

  test("runs inside a program, which ends by itself after stop", async () => {
    cpSync(join(import.meta.dirname, "embedded.mjs"), join(folder(), "embedded.mjs"));
    expect(await run(folder(), ["node", "embedded.mjs"])).toBe("42\n");
  });

  test("lists the patterns", async () => {
    const { items } = JSON.parse(await run(folder(), ["npx", "stepwell", "pattern", "--json"]));
    expect(items.map(({ name }) => name)).toEqual(Object.keys(PATTERNS));
  });

  test("compiles right calls and the manual's examples, and refuses each wrong node id", async () => {
    const examples = blocksOf("docs/install.md").filter(({ language }) => language === "ts");
    const files = {
      "typed.mts": readFileSync(join(ROOT, "test/package/typed.ts"), "utf8"),
      "manual.mts": examples.map(({ text }) => text).join("\n"),
      "wrong.mts": callsNaming("nowhere").replace(/^defineProcess/gm, "// @ts-expect-error\n$&"),
    };
    expect(examples).not.toEqual([]);
    for (const [name, text] of Object.entries(files)) writeFileSync(join(folder(), name), text);
    const flags = "--noEmit --strict --skipLibCheck --module nodenext --target es2023".split(" ");
    const tsc = join(ROOT, "node_modules/typescript/bin/tsc");
    expect(await run(folder(), ["node", tsc, ...flags, ...Object.keys(files)])).toBe("");
  });
});
