import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { knowledgeActivities } from "../../activities/knowledge/knowledge.ts";
import { Knowledge } from "../../client/sdk/knowledge.ts";
import { Records } from "../../client/sdk/records.ts";
import { scriptedModel } from "../../examples/topics/scripted-model.ts";
import { decide, useEngine } from "../setup/engine.ts";
import { stepwell } from "../setup/programs.ts";
import { tempDir } from "../setup/services.ts";
import { workbookOf } from "../support/workbook.ts";

const keyOf = (actor, tenant) => `${actor}-of-${tenant}-`.padEnd(40, "k");
const apiKeys = ["default", "files", "copy", "dutch", "excel", "other"].flatMap((tenant) =>
  ["ops", "eve"].map((actor) => ({ actor, tenant, key: keyOf(actor, tenant) })),
);
const roles = { ops: ["admin"], eve: [], ann: ["dispatcher"] };

const form = {
  name: "form",
  nodes: {
    fill: {
      type: "human",
      assignees: ["ann"],
      decisions: { ok: "sign" },
      learn: [{ key: "{{ output.comment }}", value: true, scope: "activity" }],
    },
    sign: { type: "human", assignees: ["ann"], decisions: { ok: "done", again: { back: "fill" } } },
    done: { type: "end" },
  },
};

const engine = useEngine({
  processes: [join(import.meta.dirname, "../../examples/topics/processes/topics.yaml"), form],
  script: scriptedModel,
  people: (id, tenant) => ({ roles: roles[id], tenant }),
  auth: { apiKeys },
});

const as = (actor, tenant = "default") =>
  new Knowledge(new Records(engine.records.url, { token: keyOf(actor, tenant) }));
const cli = (tenant, ...args) =>
  stepwell(["knowledge", ...args], { STEPWELL_URL: engine.records.url, STEPWELL_API_KEY: keyOf("ops", tenant) }).ended;

test("the topics example learns from a correction, and then does without the model and the person", async () => {
  const ticket = (number) =>
    engine.start("topics", { number, topic: "gift cards", text: "Help." }, { id: `t${number}` });
  for (const number of [1, 2, 3, 4]) {
    const instance = await ticket(number);
    await (number === 1
      ? decide(instance, "check", "correct", { data: { team: "billing" } })
      : decide(instance, "check", "agree"));
    expect(await instance.result()).toMatchObject({ result: { team: "billing" } });
  }
  expect(await (await ticket(6)).result()).toMatchObject({ result: { team: "billing" }, usage: { calls: 0 } });

  const { items } = await as("ops").list({ key: "team:*" });
  expect(items).toMatchObject([{ key: "team:gift cards", process: "topics", confidence: 0.85, uses: 3 }]);
  const latest = await as("ops").show(items[0].id, { limit: 3 });
  const oldest = await as("ops").show(items[0].id, { after: latest.historyNext });
  expect([...latest.history, ...oldest.history].map(({ source }) => source)).toEqual(
    ["t4", "t3", "t2", "t1"].map((instance) => ({ instance, node: "check", visit: 3 })),
  );
});

test("only the live path is archived, and archiving again changes nothing", async () => {
  const instance = await engine.start("form");
  for (const [comment, decision] of Object.entries({ abandoned: "again", kept: "ok" })) {
    await decide(instance, "fill", "ok", { comment });
    await decide(instance, "sign", decision);
  }
  await instance.result();
  const { archive } = knowledgeActivities(engine.stores, engine.configuration);
  expect(await archive(await engine.row(instance), { process: "form" })).toMatchObject({ created: 1, confirmed: 0 });
  expect((await as("ops").list({ process: "form" })).items).toMatchObject([{ key: "kept", node: "fill", uses: 0 }]);
});

test("only admins change knowledge or read what is private, and only their own tenant's", async () => {
  const [ops, eve, stranger] = [as("ops", "other"), as("eve", "other"), as("ops")];
  const secret = await ops.add({ key: "margin", value: 40 });
  const open = await ops.add({ key: "hours", value: "9 to 5", visibility: "public", confidence: 1 });
  expect(await ops.feedback(open.id, { value: "a private remark" })).toMatchObject({ rival: "a private remark" });

  const seen = [await eve.list(), await eve.list({ visibility: "private" }), await eve.show(open.id)];
  expect(seen).toMatchObject([{ items: [{ key: "hours" }] }, { items: [] }, { confidence: 0.7, history: [] }]);
  expect(JSON.stringify(seen)).not.toContain("remark");
  for (const [code, call] of [
    ["NOT_FOUND", () => eve.show(secret.id)],
    ["FORBIDDEN", () => eve.add({ key: "k", value: 1 })],
    ["FORBIDDEN", () => eve.import([])],
    ["FORBIDDEN", () => eve.feedback(open.id, { match: "equal" })],
    ["FORBIDDEN", () => eve.review(open.id, { decision: "retire" })],
    ["NOT_FOUND", () => stranger.show(open.id)],
    ["NOT_FOUND", () => stranger.review(open.id, { decision: "retire" })],
    ["INVALID_INPUT", () => ops.feedback(open.id, {})],
    [
      "INVALID_INPUT",
      () =>
        ops.import([
          { key: "good", value: 1 },
          { key: "", value: 1 },
        ]),
    ],
  ])
    await expect(call()).rejects.toMatchObject({ code });
  expect((await ops.list()).items).toHaveLength(2);
  expect((await ops.show(open.id)).history[0]).toMatchObject({ change: "disputed", actor: "ops" });
});

test("the command line says how to import other columns, and how to leave out the rows that it names", async () => {
  const file = join(tempDir(), "faq.csv");
  writeFileSync(file, `Prijzen\r\n\r\nvraag;antwoord\r\nthee;19,99\r\n${"x".repeat(201)};1\r\nkoffie;19,90\r\n`);
  const columns = ["--key-column", "vraag", "--value-column", "antwoord"];
  const refusal = (text) => ({ code: 1, stderr: expect.stringContaining(text) });
  expect(await cli("dutch", "import", file)).toMatchObject(refusal('--key-column "vraag" --value-column "antwoord"'));
  expect(await cli("dutch", "import", file, ...columns)).toMatchObject(
    refusal("--skip-bad-rows to import the other 2 and leave out these 1"),
  );
  expect(await cli("dutch", "import", file, ...columns, "--skip-bad-rows")).toEqual({
    code: 0,
    stdout: "2 created, 0 replaced, 0 edited, 0 unchanged, 1 left out\n",
    stderr: expect.stringContaining("Left out:\n  line 5: key may have 200 characters at most"),
  });
  const { items } = JSON.parse((await cli("dutch", "list", "--json")).stdout);
  expect(Object.fromEntries(items.map(({ key, value }) => [key, value]))).toEqual({ thee: 19.99, koffie: 19.9 });
}, 120_000);

test("the command line imports all or nothing, reviews, and exports what it can import", async () => {
  const [file, exported] = ["in.csv", "out.md"].map((name) => join(tempDir(), name));
  const rows = "\ufeffKey;Value;Confidence\r\n退款;三个工作日内到账;0,9\r\nlimit;5000;\r\n";
  const json = async (...args) => JSON.parse((await cli("files", ...args, "--json")).stdout);
  writeFileSync(file, `${rows}bad;;\r\n`);
  expect(await cli("files", "import", file)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/line 4: value is/),
  });
  writeFileSync(file, rows);
  expect(await cli("files", "import", file, "--process", "topcs")).toEqual({
    code: 0,
    stdout: "2 created, 0 replaced, 0 edited, 0 unchanged\n",
    stderr: expect.stringContaining('Did you mean "topics"?'),
  });

  const [{ id }] = (await json("list", "--search", "工作日")).items;
  expect((await cli("files", "review")).stdout).toMatch(new RegExp(`${id} +topcs +退款 .* 0.90 +promotion`));
  expect(await json("review", id, "promote")).toMatchObject({ scope: "global" });
  expect(await json("feedback", id, "--match", "partial")).toMatchObject({ confidence: 0.8, mark: "update" });
  expect((await cli("files", "show", id)).stdout).toMatch(/disputed +0.80 +ops\n.*promoted +0.90 +ops\n.*created/);
  expect(await json("add", "a|b", '{"x":[1]}', "--visibility", "public")).toMatchObject({ value: { x: [1] } });

  expect(await json("export", exported)).toMatchObject({ entries: 3 });
  expect((await cli("copy", "import", exported)).code).toBe(0);
  expect((await cli("copy", "export", "--format", "md")).stdout).toBe(readFileSync(exported, "utf8"));
}, 120_000);

test("a workbook is read alike by the command and by the route, whose dry run stores nothing", async () => {
  const rows = [
    ["问题", "答案"],
    ["限额", 5000],
    ["退款", '第一行\n第二行, "引号"'],
  ];
  const bytes = workbookOf([
    { name: "FAQ", rows },
    { name: "Old", rows },
  ]);
  const records = new Records(engine.records.url, { token: keyOf("ops", "excel") });
  const tryOut = () =>
    records.json("/knowledge/import-file", { name: "faq.xlsx", dryRun: true }, { method: "POST", body: bytes });
  const sample = rows.slice(1).map(([key, value]) => ({ key, value }));
  expect(await tryOut()).toMatchObject({ created: 2, sample, skipped: ['the sheet "Old"'] });
  const file = join(tempDir(), "faq.xlsx");
  writeFileSync(file, bytes);
  expect((await cli("excel", "import", file)).stdout).toContain("2 created");
  expect(await tryOut()).toMatchObject({ created: 0, unchanged: 2 });
});
