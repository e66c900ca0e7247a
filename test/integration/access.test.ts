import { Ajv2020 } from "ajv/dist/2020.js";
import { beforeAll, describe, expect, test } from "vitest";
import { COMMAND_NAMES } from "../../workflows/contract/commands.ts";
import { eventually } from "../setup/engine.ts";
import { textOf } from "../setup/history.ts";
import { deal, SECRET, useTenants } from "./tenants.ts";

const { engine, as, recordsOf, seenBy, inboxOf, waiting } = useTenants();

describe("every route", () => {
  const known = {};
  let document: { paths: object };

  /** What a caller who may is sent to, and what shows that the answer was about acme's instance. */
  const ofInstance = () => ({
    "GET /instances/{id}": { shows: SECRET },
    "GET /instances/{id}/context": { shows: SECRET },
    "GET /instances/{id}/events": { query: "?follow=false", shows: SECRET },
    "GET /instances/{id}/prompts": { query: "?visit=draft", shows: SECRET },
    "GET /instances/{id}/tree": { shows: known.id },
    "GET /instances/{id}/ancestors": { shows: '"items":[]' },
    "GET /instances/{id}/record": { shows: known.id },
    "GET /instances/{id}/charges": { query: "?visit=1", shows: "inputTokens" },
    "GET /instances/{id}/visits": { shows: "draft" },
    "GET /instances/{id}/tasks/{task}": { shows: SECRET },
    "GET /instances/{id}/files": { shows: "snapshots" },
    "GET /instances/{id}/file": { query: `?path=${known.file.$file}`, shows: SECRET },
    "GET /instances/{id}/export": { shows: "terms.txt" },
    "POST /instances/{id}/cancel": {},
    "DELETE /instances/{id}": {},
    ...Object.fromEntries(
      COMMAND_NAMES.map((name) => [`POST /instances/{id}/${name}`, { body: { task: known.task } }]),
    ),
  });
  const LISTS = ["GET /instances", "GET /tasks"];
  const ofKnowledge = {
    "GET /knowledge/{id}": undefined,
    "DELETE /knowledge/{id}": undefined,
    "POST /knowledge/{id}/feedback": { match: "different" },
    "POST /knowledge/{id}/review": { decision: "retire" },
    "POST /knowledge/{id}/undo": {},
  };
  const ofDocument = () => ({
    "GET /documents/{id}": { shows: SECRET },
    "GET /documents/{id}/versions": { shows: known.base.hash },
    "GET /documents/{id}/difference": { shows: SECRET },
    "GET /documents/{id}/check": { shows: known.base.hash },
    "GET /documents/{id}/export": { shows: SECRET },
    "POST /documents/{id}/versions": { body: { base: known.base, markdown: "theirs" } },
    "POST /documents/{id}/patch": { body: { base: known.base, edits: [{ op: "delete", block: "b1" }] } },
    "POST /documents/{id}/merge": { body: { from: "", markdown: "theirs" } },
    "POST /documents/{id}/rollback": { body: { base: known.base, to: 1 } },
    "POST /documents/{id}/release": { body: known.base },
    "PUT /documents/{id}/editors": { body: { editors: ["anyone"] } },
    "DELETE /documents/{id}": {},
  });
  /** What these give to whom is tested in learning.test.ts. */
  const OF_LEARNING = [
    "GET /processes/{name}/reviews",
    "PUT /processes/{name}/reviews/{node}/autonomy",
    "GET /processes/{name}/reviews/{node}/cases",
    "GET /processes/{name}/reviews/{node}/cases/{number}",
    "GET /processes/{name}/reviews/{node}/cases/{number}/context",
    "POST /processes/{name}/reviews/{node}/similar",
    "GET /libraries",
    "POST /libraries/{library}",
    "DELETE /libraries/{library}",
    "POST /libraries/{library}/search",
    "GET /libraries/{library}/passages/{number}",
    "GET /instances/{id}/passages/{library}/{number}",
  ];
  const FOR_ADMINS = [
    "GET /processes/{name}/statistics",
    "POST /knowledge",
    "POST /knowledge/import",
    "POST /knowledge/import-file",
  ];
  const FOR_OPERATORS = ["POST /processes", "POST /codec/encode", "POST /codec/decode"];
  const PUBLIC = ["GET /me", "GET /openapi.json"];
  /** They hold nothing of a tenant's, or have a test of their own below. */
  const OTHERS = [
    "POST /people/names",
    "GET /catalogue",
    "GET /processes/{name}",
    "GET /processes",
    "POST /instances",
    "POST /messages",
    "POST /files",
    "GET /knowledge",
    "GET /documents",
    "POST /documents",
    "POST /documents/import",
    "GET /document-actions",
    "GET /formats",
    "POST /hooks/{name}",
  ];

  const routes = () =>
    Object.entries(document.paths).flatMap(([path, methods]) =>
      Object.keys(methods).map((method) => `${method.toUpperCase()} ${path.slice("/api".length)}`),
    );
  function visit(name, route, { query = "", body = undefined } = {}, id = known.id) {
    const [method, path] = route.split(" ");
    const filled = path.replace("{id}", id).replace("{task}", known.task).replace("{name}", "deal");
    return as(name, method, filled + query, body);
  }
  function expectAsDocumented(route, json) {
    const [method, path] = route.split(" ");
    const { schema } = document.paths[`/api${path}`][method.toLowerCase()].responses[200].content["application/json"];
    const ajv = new Ajv2020({ strict: false, validateFormats: false });
    expect(ajv.validate({ ...schema, components: document.components }, json), `${route}: ${ajv.errorsText()}`).toBe(
      true,
    );
  }

  beforeAll(async () => {
    document = (await as(undefined, "GET", "/openapi.json")).json;
    known.file = await recordsOf("acme/sam").upload(Buffer.from(SECRET), { name: "terms.txt" });
    Object.assign(known, await waiting({ file: known.file }));
    const entry = { key: "plan", value: SECRET, scope: "global", visibility: "public" };
    known.entry = (await as("acme/boss", "POST", "/knowledge", entry)).json.id;
    const memo = { id: "memo", markdown: `# ${SECRET}`, editors: ["role:finance"] };
    known.base = { version: 1, hash: (await as("acme/sam", "POST", "/documents", memo)).json.hash };
    await as("acme/sam", "POST", "/documents/memo/release", known.base);
  });

  test("is known to this test", () => {
    const ofOne = Object.keys({ ...ofInstance(), ...ofKnowledge, ...ofDocument() });
    const listed = [...ofOne, ...LISTS, ...OF_LEARNING, ...FOR_ADMINS, ...FOR_OPERATORS];
    expect(routes().sort()).toEqual([...listed, ...PUBLIC, ...OTHERS].sort());
  });

  test("needs sign-in, but for the two that say how to", async () => {
    for (const route of routes())
      expect([route, (await visit(undefined, route)).status]).toEqual([route, PUBLIC.includes(route) ? 200 : 401]);
  });

  test("of an instance answers other tenants and bystanders as if there were none, and changes nothing", async () => {
    const events = async () =>
      (await visit("acme/boss", "GET /instances/{id}/events", { query: "?follow=false" })).text;
    const before = await events();
    for (const [route, request] of Object.entries(ofInstance())) {
      for (const name of ["rival/boss", "rival/ann", "rival/sam", "default/ops", "acme/ops", "acme/eve", "acme/xan"]) {
        const [real, none] = await Promise.all([known.id, "acme~none"].map((id) => visit(name, route, request, id)));
        expect([route, name, real.status, real.text]).toEqual([
          route,
          name,
          404,
          none.text.replace("acme~none", known.id),
        ]);
      }
    }
    expect(await events()).toBe(before);
  });

  test("of an instance answers its assignees, cc and admins, who may all inspect it, as the document says", async () => {
    for (const [route, request] of Object.entries(ofInstance()).filter(([route]) => route.startsWith("GET"))) {
      for (const name of ["acme/ann", "acme/cat", "acme/boss"]) {
        const { status, text, json } = await visit(name, route, request);
        expect([route, name, status, text]).toEqual([route, name, 200, expect.stringContaining(request.shows)]);
        if (json) expectAsDocumented(route, json);
      }
    }
  });

  test("that lists leaves out what the caller may not see", async () => {
    for (const route of LISTS) {
      for (const name of ["acme/ann", "acme/boss"]) {
        const { text, json } = await visit(name, route);
        expect(text).toContain(known.id);
        expectAsDocumented(route, json);
      }
      const filters = route === "GET /tasks" ? ["?actor=ann", `?instance=${known.id}`] : ["?id=acme", "?startedBy=sam"];
      for (const name of ["rival/boss", "rival/ann", "default/ops", "acme/eve", "acme/xan"])
        for (const query of ["", "?tenant=acme", ...filters])
          expect((await visit(name, route, { query })).text, `${name} ${route}${query}`).not.toContain(known.id);
    }
  });

  test("of knowledge keeps to the tenant, and within it shows others than admins only what is public", async () => {
    const { id: hidden } = (await as("acme/boss", "POST", "/knowledge", { key: "margin", value: 40 })).json;
    for (const [route, body] of Object.entries(ofKnowledge)) {
      const statusFor = async (name, id) => (await visit(name, route, { body }, id)).status;
      const statuses = [
        ...[await statusFor("rival/boss", known.entry), await statusFor("default/ops", known.entry)],
        ...[await statusFor("acme/eve", known.entry), await statusFor("acme/eve", hidden)],
      ];
      expect([route, statuses]).toEqual([route, route.startsWith("GET") ? [404, 404, 200, 404] : [404, 404, 403, 403]]);
    }
    const keysFor = async (name) => (await as(name, "GET", "/knowledge")).json.items.map(({ key }) => key);
    expect([await keysFor("acme/boss"), await keysFor("acme/eve")]).toEqual([["margin", "plan"], ["plan"]]);
    for (const path of ["/knowledge", "/knowledge/import"])
      expect((await as("rival/boss", "POST", `${path}?tenant=acme`, {})).status).toBe(403);
    expect((await as("rival/boss", "GET", "/knowledge")).json.items).toEqual([]);
    expect((await as("rival/boss", "GET", "/knowledge?tenant=acme")).status).toBe(403);
  });

  test("of a document answers its owner, editors and admins, and the others as if there were none", async () => {
    const read = async () => (await as("acme/sam", "GET", "/documents/memo")).text;
    const before = await read();
    const all = { ...ofDocument(), "GET /documents": { shows: SECRET } };
    for (const [route, request] of Object.entries(all)) {
      const nothing = route.includes("{id}")
        ? { code: "NOT_FOUND", message: 'There is no document "memo".' }
        : { items: [], next: null };
      for (const name of ["rival/boss", "rival/ann", "rival/sam", "default/ops", "acme/ops", "acme/eve"])
        expect([route, name, (await visit(name, route, request, "memo")).json]).toEqual([route, name, nothing]);
      expect((await visit("rival/boss", route, { ...request, query: "?tenant=acme" }, "memo")).status).toBe(403);
      for (const name of request.shows ? ["acme/sam", "acme/ann", "acme/boss"] : []) {
        const { text, json } = await visit(name, route, request, "memo");
        expect([route, name, text]).toEqual([route, name, expect.stringContaining(request.shows)]);
        expectAsDocumented(route, json);
      }
    }
    expect((await as("rival/sam", "POST", "/documents", { id: "memo", markdown: "theirs" })).status).toBe(201);
    expect(await read()).toBe(before);
  });

  test("of a process counts only the tenant's own instances", async () => {
    const figures = async (name) => (await visit(name, "GET /processes/{name}/statistics")).json;
    expect([(await figures("acme/boss")).instances, (await figures("rival/boss")).instances]).toEqual([1, 0]);
  });

  test("for admins or operators refuses the others", async () => {
    for (const route of FOR_ADMINS) expect([route, (await visit("acme/eve", route)).status]).toEqual([route, 403]);
    const body = { "POST /processes": { definitions: [deal] } };
    for (const route of FOR_OPERATORS) {
      const request = { body: body[route] ?? { payloads: [] } };
      for (const name of ["acme/boss", "acme/ops"]) expect((await visit(name, route, request)).status).toBe(403);
      expect((await visit("default/ops", route, request)).status).toBe(200);
    }
  });

  test("gives an upload only through an instance that refers to it, in its own tenant", async () => {
    const [plain, large, foreign] = await Promise.all([
      waiting({}, { starter: "acme/eve" }),
      waiting({ file: known.file, padding: "x".repeat(20_000) }),
      waiting({ file: known.file }, { starter: "rival/sam" }),
    ]);
    const open = (name, { id }) => as(name, "GET", `/instances/${id}/file?path=${known.file.$file}`);
    expect((await open("acme/ann", large)).text).toBe(SECRET);
    expect((await open("acme/eve", plain)).status).toBe(404);
    expect((await open("rival/sam", foreign)).status).toBe(404);
    expect((await as("rival/sam", "POST", "/files?tenant=acme", "x")).status).toBe(403);
  });
});

describe.concurrent("with sign-in", () => {
  test("two tenants may choose one id, and neither can take or find the other's", async () => {
    const [ours, theirs, plain] = await Promise.all(
      ["acme/sam", "rival/sam", "default/ops"].map((starter) => waiting({ subject: starter }, { starter, id: "po-1" })),
    );
    expect([ours.id, theirs.id, plain.id]).toEqual(["acme~po-1", "rival~po-1", "po-1"]);
    expect((await recordsOf("rival/sam").status("po-1")).tasks[0].id).toBe(theirs.task);
    expect((await waiting({ subject: "acme/sam" }, { id: "po-1" })).task).toBe(ours.task);
    expect((await waiting({}, { starter: "rival/sam", id: "acme~po-1" })).id).toBe("rival~acme~po-1");
    expect((await waiting({}, { starter: "default/ops", id: "acme~po-1" })).id).toBe("default~acme~po-1");
  });

  test("the server names the actor and the tenant, and signs; no key reaches history", async () => {
    const { id, task } = await waiting();
    const decide = (name, more = {}) => recordsOf(name).send(id, "decide", { task, decision: "approve", ...more });
    expect((await as("acme/sam", "POST", "/instances", { process: "deal", tenant: "rival" })).status).toBe(403);
    expect((await as("acme/sam", "POST", "/instances", { process: "deal", actor: "boss" })).status).toBe(403);
    expect(await decide("acme/sam", { actor: "ann" })).toMatchObject({ code: "FORBIDDEN" });
    expect(await decide("acme/cat")).toMatchObject({ code: "FORBIDDEN" });
    const unsigned = engine.stepwell.signingWith(undefined).instance(id);
    expect((await unsigned.decide({ task, decision: "approve", actor: "ann" })).message).toContain("must be signed");
    expect(await decide("acme/ann")).toEqual({ ok: true });
    await unsigned.result();
    const { text } = await as("acme/ann", "GET", `/instances/${id}/events`);
    expect(text).toMatch(/"type":"task.closed".*"actor":"ann"/);
    expect(text + textOf(await engine.runs({ id }))).not.toContain("key-of-");
  });

  test("the rights check has the same roles: an admin of one tenant is nothing in another", async () => {
    const { id } = await waiting({}, { starter: "acme/ops" });
    expect(await recordsOf("acme/ops").send(id, "pause")).toMatchObject({ code: "FORBIDDEN" });
    expect(await recordsOf("acme/boss").send(id, "pause")).toEqual({ ok: true });
    // The SDK signs too, and finds the tenant by itself.
    expect(await engine.stepwell.instance(id).resume({ actor: "boss" })).toEqual({ ok: true });
  });

  test("a task's id cannot lead a command to an instance that the caller may not see", async () => {
    const [ours, theirs] = await Promise.all([waiting(), waiting({}, { starter: "rival/boss" })]);
    const body = { task: `${ours.task}@${ours.id}`, decision: "approve" };
    expect((await as("rival/boss", "POST", `/instances/${theirs.id}/decide`, body)).status).toBe(404);
  });

  test("descendants follow their root: to see, to answer and to erase", async () => {
    const { id } = await recordsOf("acme/sam").start("deals", { to: ["ann", "new"] });
    await eventually(async () => (await recordsOf("acme/sam").tasks({ instance: id })).items).toHaveLength(2);
    const { items: tasks } = await recordsOf("acme/sam").tasks({ instance: id });
    const tree = (await recordsOf("acme/new").tree(id)).map((row) => row.id);
    expect(tree.toSorted()).toEqual([id, ...tasks.map(({ instance }) => instance)].sort());
    for (const one of tree) {
      const sees = await Promise.all(
        ["acme/sam", "acme/ann", "acme/eve", "rival/boss"].map((name) => seenBy(name, one)),
      );
      expect(sees).toEqual([true, true, false, false]);
    }
    const listed = async (children) =>
      (await recordsOf("acme/new").instances({ children })).items.filter((row) => tree.includes(row.id));
    expect([(await listed(false)).length, (await listed(true)).length]).toEqual([1, 3]);

    const [first, second] = tasks.map(({ id, assignees }) => ({ task: id, decision: "approve", actor: assignees[0] }));
    expect(await recordsOf(`acme/${first.actor}`).send(id, "decide", first)).toEqual({ ok: true });
    expect(await engine.stepwell.instance(id).decide(second)).toEqual({ ok: true });
    await engine.stepwell.instance(id).result();
    expect((await as("acme/sam", "GET", `/instances/${id}/events`)).text).not.toContain("command.accepted");

    await expect(recordsOf("acme/boss").erase(tree[1])).rejects.toThrow(`was called by "${id}"`);
    expect(await recordsOf("acme/boss").erase(id)).toMatchObject({ instances: 3, runs: 3 });
    expect(await engine.sql("select from instances where id = any($1)", tree)).toEqual([]);
  });

  test("a former assignee still sees the instance, and only the new one has the task", async () => {
    const { id, task } = await waiting({ to: "ann", subject: "NUL \0 and half a pair \ud83d" });
    expect([await seenBy("acme/new", id), await seenBy("acme/cat", id)]).toEqual([false, true]);
    expect(await recordsOf("acme/ann").send(id, "reassign", { task, to: "new", mode: "transfer" })).toEqual({
      ok: true,
    });
    await eventually(() => inboxOf("acme/new", id)).toHaveLength(1);
    expect(await inboxOf("acme/ann", id)).toEqual([]);
    expect([await seenBy("acme/new", id), await seenBy("acme/ann", id)]).toEqual([true, true]);
  });

  test("a substitute has the tasks of whoever is away, and of nobody else", async () => {
    const [absent, present] = await Promise.all([waiting({ to: "gone" }), waiting({ to: "ann" })]);
    expect(await inboxOf("acme/sub", absent.id)).toHaveLength(1);
    expect([await inboxOf("acme/sub", present.id), await seenBy("acme/sub", present.id)]).toEqual([[], false]);
    const answer = await recordsOf("acme/sub").send(absent.id, "decide", { task: absent.task, decision: "approve" });
    expect(answer).toEqual({ ok: true });
    await engine.stepwell.instance(absent.id).result();
    expect(await seenBy("acme/sub", absent.id)).toBe(true);
  });

  test("only its starter or an admin cancels an instance, and only an admin erases it", async () => {
    const { id } = await waiting();
    expect(await recordsOf("acme/ann").send(id, "cancel")).toMatchObject({ code: "FORBIDDEN" });
    expect(await recordsOf("acme/sam").send(id, "cancel")).toEqual({ ok: true });
    await expect(engine.stepwell.instance(id).result()).rejects.toMatchObject({ code: "CANCELLED" });
    await expect(recordsOf("acme/sam").erase(id)).rejects.toMatchObject({ code: "FORBIDDEN" });
    expect(await recordsOf("acme/boss").erase(id)).toMatchObject({ instances: 1, runs: 1 });
  });

  test("lists are paged in both directions, and filtered", async () => {
    const started = [];
    for (const id of ["page-a", "page-b", "page-c"]) started.push((await waiting({ to: "pager" }, { id })).id);
    const records = recordsOf("acme/pager");
    async function all(list, query) {
      const first = await records[list]({ ...query, limit: 2 });
      const second = await records[list]({ ...query, limit: 2, after: first.next ?? undefined });
      expect(second.next).toBeNull();
      return [...first.items, ...second.items].map(({ id, instance = id }) => instance);
    }
    expect(await all("tasks", { process: "deal", kind: "human" })).toEqual(started);
    expect(await all("tasks", { order: "newest" })).toEqual(started.toReversed());
    expect(await all("instances", { id: "page-", open: true, startedBy: "sam" })).toEqual(started.toReversed());
    for (const query of [{ kind: "incident" }, { process: "other" }])
      expect((await records.tasks(query)).items).toEqual([]);
    for (const query of [{ open: false }, { id: "page-d" }, { status: "paused" }, { startedBy: "ann" }])
      expect((await records.instances(query)).items).toEqual([]);
  });
});

test("under encryption, a title does not become a search attribute", async () => {
  const instance = await waiting();
  const { searchAttributes } = await engine.workflow(instance).describe();
  expect(await engine.stepwell.instance(instance.id).status()).toMatchObject({ title: SECRET });
  expect(Object.keys(searchAttributes)).toContain("StepwellStatus");
  expect(JSON.stringify(searchAttributes)).not.toContain(SECRET);
});
