import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Documents, Knowledge, Records } from "../../client/index.ts";
import { decide, eventually, useEngine } from "../setup/engine.ts";
import { callApi } from "../setup/http.ts";
import { stepwell } from "../setup/programs.ts";
import { tempDir } from "../setup/services.ts";

const keyOf = (name) => `key-of-${name}`.padEnd(40, "0");
const apiKeys = ["ann", "bob", "eve", "ops", "rival"].map((name) =>
  name === "rival" ? { key: keyOf(name), tenant: "rival", actor: "ann" } : { key: keyOf(name), actor: name },
);

const tool = (name, args, next, more = {}) => ({ type: "tool", tool: name, args, next, ...more });
const processOf = (name, nodes) => ({
  name,
  onError: "fail",
  nodes: { ...nodes, done: { type: "end", ...nodes.done } },
});
const document = "{{ input.id }}";
const read = (next) => tool("readDocument", { document }, next);
const ref = (node) => ({ version: `{{ nodes.${node}.version }}`, hash: `{{ nodes.${node}.hash }}` });
const review = (back) => ({ type: "human", assignees: ["ann"], decisions: { ok: "done", again: { back } } });

const processes = [
  processOf("publish", {
    read: read("release"),
    release: tool("releaseDocument", { document, ...ref("read") }, "export"),
    export: tool("exportDocument", { document }, "done"),
    done: { result: "{{ nodes.export }}" },
  }),
  processOf("export", { export: tool("exportDocument", { document }, "done") }),
  {
    ...processOf("revise", {
      read: read("first"),
      first: tool("writeDocument", { document, base: ref("read"), markdown: "first {{ visits.first }}" }, "second"),
      second: tool("writeDocument", { document, base: ref("first"), markdown: "second {{ visits.first }}" }, "review"),
      review: review("first"),
    }),
    onError: "incident",
  },
  processOf("make", {
    make: tool("createDocument", { id: document, markdown: "try {{ visits.make }}" }, "review"),
    review: review("make"),
  }),
  processOf("rewrite", {
    read: read("same"),
    same: tool("writeDocument", { document, base: ref("read"), markdown: "as it was" }, "review"),
    review: review("same"),
  }),
  processOf("teach", { teach: tool("teach", { key: document }, "done") }),
  processOf("flaky", { read: read("write"), write: tool("flaky", { document, base: ref("read") }, "done") }),
];

let attempts = 0;
const flaky = {
  name: "flaky",
  idempotent: true,
  async run({ document, base }, { documents, warn }) {
    await documents.write(document, { base, markdown: "written once" });
    warn("ATTEMPT", `number ${++attempts}`);
    if (attempts === 1) throw new Error("The line broke.");
  },
};

const engine = useEngine({
  processes,
  tools: [flaky, { name: "teach", run: ({ key }, { knowledge }) => knowledge.import([{ key, value: 1 }]) }],
  signingKey: "signing-key-".repeat(3),
  auth: { apiKeys },
  documents: {
    bannedPhrases: { phrases: ["synergy"], severity: "warn" },
    formats: { title: { mediaType: "text/plain", extension: "txt", render: ({ title }) => title } },
    maxBytes: 10_000,
    maxVersions: 8,
  },
});

const recordsOf = (name) => new Records(engine.records.url, { token: keyOf(name) });
const as = (name) => new Documents(recordsOf(name));
const call = (name, method, path, body?) => callApi(engine.records.url, keyOf(name), method, path, body);
const start = (process, id, actor = "ann") => engine.start(process, { id }, { actor });
const refused = (promise, code) => expect(promise).rejects.toMatchObject({ code });
const textOf = async (id) => (await as("ann").read(id)).blocks.map(({ markdown }) => markdown).join("|");
const kindsOf = async (id) => (await as("ann").versions(id)).items.map(({ kind }) => kind).reverse();

describe.concurrent("versions", () => {
  test("of 20 concurrent writes on one base exactly one wins", async () => {
    const { document: id, version, hash } = await as("ann").create({ markdown: "start" });
    const answers = await Promise.all(
      Array.from({ length: 20 }, (_, at) =>
        call("ann", "POST", `/documents/${id}/versions`, { base: { version, hash }, markdown: `by ${at}` }),
      ),
    );
    const lost = answers.filter(({ status }) => status !== 201);
    expect(lost.map(({ status, json }) => [status, json.code])).toEqual(Array(19).fill([409, "VERSION_CONFLICT"]));
    expect(await textOf(id)).toBe(`by ${answers.findIndex(({ status }) => status === 201)}`);
    expect(await kindsOf(id)).toEqual(["create", "write"]);
  });

  test("a rollback is a new version, on which an old base with the same hash does not hold", async () => {
    const ann = as("ann");
    const first = await ann.create({ id: "茶.1", markdown: "a\n\nb", sources: [{ id: "s", text: "t" }] });
    const second = await ann.patch("茶.1", { base: first, edits: [{ op: "insertAfter", block: "b2", markdown: "c" }] });
    const third = await ann.rollback("茶.1", { base: second, to: 1 });
    expect(third).toMatchObject({
      version: 3,
      parent: 2,
      kind: "rollback",
      restores: 1,
      hash: first.hash,
      author: "ann",
    });
    await refused(ann.write("茶.1", { base: first, markdown: "x" }), "VERSION_CONFLICT");
    await refused(ann.write("茶.1", { base: { ...third, hash: second.hash }, markdown: "x" }), "VERSION_CONFLICT");
    await ann.write("茶.1", { base: third, markdown: "a\n\nb\n\nd" });
    expect((await ann.difference("茶.1", { from: 2 })).blocks.slice(2)).toMatchObject([
      { block: "b3", change: "removed" },
      { block: "b4", change: "added" },
    ]);
    expect((await ann.read("茶.1")).sources).toEqual([{ id: "s", text: "t" }]);
    expect(await ann.versions("茶.1", { limit: 1, after: "3" })).toMatchObject({ items: [{ version: 2 }], next: "2" });
  });

  test("a request with an idempotency key happens once", async () => {
    const once = { idempotencyKey: "钥匙" };
    const [one, other] = await Promise.all([1, 2].map(() => as("ann").create({ markdown: "a" }, once)));
    expect(other).toEqual(one);
    const write = () => as("ann").write(one.document, { base: one, markdown: "b" }, once);
    expect(await write()).toEqual(await write());
    await refused(as("ann").create({ id: one.document, markdown: "c" }, once), "ALREADY_EXISTS");
  });

  test("a write that changes nothing makes no version, and a send-back past it takes none back", async () => {
    const ann = as("ann");
    const base = await ann.create({ id: "same", markdown: "as it was" });
    expect(await ann.write("same", { base, markdown: "as it was\r\n\r\n" })).toEqual({ ...base, unchanged: true });
    const instance = await start("rewrite", "same");
    await decide(instance, "review", "again");
    await decide(instance, "review", "ok");
    expect([(await instance.result()).status, await kindsOf("same")]).toEqual(["completed", ["create"]]);
    const sources = [{ id: "s", text: "t" }];
    expect((await ann.write("same", { base, markdown: "as it was", sources })).version).toBe(2);
  });

  test("a search finds words of a title in any case, and takes signs as they are", async () => {
    const ann = as("ann");
    await ann.create({ folder: "sought", markdown: "# Отчёт (100%) ＱＡ 春节放假" });
    const count = async (search) => (await ann.list({ folder: "sought", search })).items.length;
    expect(await Promise.all(["отчёт qa", "(100%)", "放假", ".*", "\\", "\0"].map(count))).toEqual([1, 1, 1, 0, 0, 0]);
  });

  test("only an admin's instance changes knowledge through a tool", async () => {
    await refused((await start("teach", "by ann")).result(), "FORBIDDEN");
    await (await start("teach", "by ops", "ops")).result();
    expect((await new Knowledge(recordsOf("ops")).list({ key: "by *" })).items).toMatchObject([{ key: "by ops" }]);
  });

  test("limits and bad input are refused, and leave nothing behind", async () => {
    const ann = as("ann");
    await refused(ann.create({ id: "big", markdown: "茶".repeat(4000) }), "TOO_LARGE");
    await refused(ann.read("big"), "NOT_FOUND");
    await refused(ann.read("nul\0"), "NOT_FOUND");
    await refused(ann.create({ id: "../x", markdown: "" }), "INVALID_INPUT");
    let base = await ann.create({ id: "full", markdown: "# \0\ud800", comment: "\0" });
    await refused(ann.read("full", 2 ** 40), "NOT_FOUND");
    while (base.version < 8) base = await ann.write("full", { base, markdown: `${base.version}` });
    await refused(ann.write("full", { base, markdown: "more" }), "TOO_LARGE");
    expect(await ann.read("full")).toMatchObject({ latest: 8 });
  });
});

describe.concurrent("who sees a document", () => {
  test("to strangers and other tenants no route shows it", async () => {
    const { hash } = await as("ann").create({ id: "own", folder: "own", markdown: "mine" });
    const base = { version: 1, hash };
    await as("ann").release("own", base);
    const bodies = {
      versions: { base, markdown: "x" },
      merge: { from: "", markdown: "x" },
      patch: { base, edits: [{ op: "delete", block: "b1" }] },
      rollback: { base, to: 1 },
      release: base,
      editors: { editors: ["anyone"] },
    };
    const { paths } = (await call("ann", "GET", "/openapi.json")).json;
    const routes = Object.keys(paths)
      .filter((path) => path.includes("/documents/{id}"))
      .flatMap((path) =>
        Object.keys(paths[path]).map((method) => [method.toUpperCase(), path.replace(/.*\{id\}/, "")]),
      );
    expect(routes).toHaveLength(12);
    for (const name of ["eve", "rival"]) {
      for (const [method, rest] of routes) {
        const { json } = await call(
          name,
          method,
          `/documents/own${rest}`,
          method === "GET" ? undefined : bodies[rest.slice(1)],
        );
        expect(json, `${method} ${rest}`).toEqual({ code: "NOT_FOUND", message: 'There is no document "own".' });
      }
      expect((await as(name).list({ folder: "own" })).items).toEqual([]);
    }
    expect((await as("ops").list({ folder: "own" })).items).toMatchObject([{ id: "own", owner: "ann", latest: 1 }]);
    await refused((await start("export", "own", "eve")).result(), "NOT_FOUND");
  });

  test("an editor writes, and only the owner shares or deletes", async () => {
    const base = await as("ann").create({ id: "ours", markdown: "a", editors: ["role:finance"] });
    expect(await as("bob").write("ours", { base, markdown: "b" })).toMatchObject({ author: "bob" });
    await refused(as("bob").share("ours", ["anyone"]), "FORBIDDEN");
    await refused(as("bob").delete("ours"), "FORBIDDEN");
    await as("ann").share("ours", []);
    await refused(as("bob").read("ours"), "NOT_FOUND");
    await as("ann").delete("ours");
    expect(await engine.sql("select from document_versions where document = 'ours'")).toEqual([]);
  });
});

describe.concurrent("a release", () => {
  test("of a blocked version is refused to everybody, and so is its export", async () => {
    const clean = await as("ann").create({ id: "leak", markdown: "# Clean" });
    await refused(as("ann").export("leak"), "NOT_RELEASED");
    await as("ann").release("leak", clean);
    const blocked = await as("ann").write("leak", { base: clean, markdown: "# Call 13800138000" });
    for (const name of ["ann", "ops"]) {
      await refused(as(name).release("leak", blocked), "RELEASE_BLOCKED");
      await refused(as(name).release("leak", { version: 2, hash: clean.hash }), "VERSION_CONFLICT");
      for (const format of ["markdown", "html", "title"])
        await refused(as(name).export("leak", { format }), "NOT_RELEASED");
    }
    const choosing = await call("ops", "POST", "/documents/leak/release", {
      version: 2,
      hash: blocked.hash,
      gates: [],
    });
    expect(choosing.status).toBe(400);
    await refused((await start("publish", "leak", "ops")).result(), "RELEASE_BLOCKED");
    await refused((await start("export", "leak", "ops")).result(), "NOT_RELEASED");
    expect(await as("ann").export("leak", { version: 1, format: "title" })).toMatchObject({ text: "Clean" });
  });

  test("gives no export once a gate has come to block the version", async () => {
    const version = await as("ann").create({ id: "late", markdown: "We will buy Northwind in May." });
    await as("ann").release("late", version);
    await new Knowledge(recordsOf("ops")).add({ key: "plan", value: "buy Northwind in May" });
    expect(await call("ann", "GET", "/documents/late/export")).toMatchObject({
      status: 409,
      json: { code: "RELEASE_BLOCKED" },
    });
  });

  test("with a soft finding ends its instance with a warning, and exports the content that was hashed", async () => {
    const { hash } = await as("ann").create({ id: "soft", markdown: "Such synergy." });
    const instance = await start("publish", "soft");
    const { status, warnings, result } = await instance.result();
    expect(status).toBe("completed_with_warnings");
    expect(warnings).toEqual([
      { code: "GATE_WARNING", message: 'bannedPhrases: "synergy" is banned.', node: "release" },
    ]);
    const bytes = await recordsOf("ann").file(instance.id, result.file.$file);
    expect(createHash("sha256").update(bytes).digest("hex")).toBe(hash);
  });
});

describe.concurrent("in a process", () => {
  test("a retried tool writes once, and only the attempt that succeeded warns", async () => {
    await as("ann").create({ id: "retry", markdown: "a" });
    expect((await (await start("flaky", "retry")).result()).warnings).toMatchObject([{ message: "number 2" }]);
    expect(await kindsOf("retry")).toEqual(["create", "write"]);
  });

  test("a send-back undoes writes so that they can be redone, and erasure leaves the chain whole", async () => {
    await as("ann").create({ id: "back", markdown: "a" });
    const instance = await start("revise", "back");
    await decide(instance, "review", "again");
    await decide(instance, "review", "ok");
    await instance.result();
    expect(await textOf("back")).toBe("second 2");
    expect(await kindsOf("back")).toEqual(["create", "write", "write", "undo", "undo", "write", "write"]);
    const { items } = await as("ann").versions("back");
    expect(items[0]).toMatchObject({ author: "ann", instance: instance.id });
    await recordsOf("ops").erase(instance.id);
    expect((await as("ann").versions("back")).items).toEqual(items.map((one) => ({ ...one, instance: null })));
  });

  test("a send-back never undoes over a person's later work", async () => {
    await as("ann").create({ id: "kept", markdown: "a" });
    const instance = await start("revise", "kept");
    await instance.nextTask("review");
    await as("ann").write("kept", { base: await as("ann").read("kept"), markdown: "by hand" });
    await decide(instance, "review", "again");
    await eventually(async () => JSON.stringify((await instance.status()).tasks)).toMatch(/COMPENSATION_FAILED/);
    expect(await textOf("kept")).toBe("by hand");
  });

  test("a send-back deletes a document that only it has written", async () => {
    const instance = await start("make", "made");
    await decide(instance, "review", "again");
    await instance.nextTask("review");
    expect([await textOf("made"), await kindsOf("made")]).toEqual(["try 2", ["create"]]);
  });
});

test("the command line takes a Windows file to its export", async () => {
  const folder = tempDir();
  const [draft, out] = [join(folder, "draft.md"), join(folder, "out.md")];
  const env = { STEPWELL_URL: engine.records.url, STEPWELL_API_KEY: keyOf("ann") };
  const cli = (...args) => stepwell(["documents", ...args], env).ended;
  await as("ann").create({ id: "cli", markdown: "# 茶\n\nann@example.com" });
  expect(await cli("check", "cli")).toMatchObject({ code: 1, stdout: expect.stringContaining("personalData") });
  writeFileSync(draft, Buffer.from("\ufeff# 茶\r\n\r\nHot.\r\n", "utf16le"));
  await cli("write", "cli", draft, "--base", "1");
  await cli("release", "cli", "2");
  await cli("export", "cli", out);
  expect(readFileSync(out, "utf8")).toBe("# 茶\n\nHot.\n");
});
