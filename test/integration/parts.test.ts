/** Inside one tenant, each person starts and sees only their part. */
import { beforeAll, describe, expect, test } from "vitest";
import { decide, eventually, ofType, useEngine } from "../setup/engine.ts";
import { callApi } from "../setup/http.ts";
import { config, INPUT, keyOf, markersIn, SAID } from "./markers.ts";

const engine = useEngine(config);
const as = (actor, method, path, body?) => callApi(engine.records.url, keyOf(actor), method, path, body);
const start = (actor, body) => as(actor, "POST", "/instances", { process: "claim", input: INPUT, ...body });

const REQUEST = ["input", "result"];
/** The claimant has the handlers' role, and is barred from their task. */
const MAY_SEE = {
  claimant: [...REQUEST, "chat"],
  handler: [...REQUEST, "shown", "shownFile", "form"],
  copied: [...REQUEST, "shown", "shownFile", "form"],
  reviewer: [...REQUEST, "draft", "remark", "verdict"],
  viewer: REQUEST,
  bank: [],
  stranger: [],
};
const OF_INSTANCE = [
  ...new Set(Object.values(MAY_SEE).flat()),
  ..."system prompt schema guard variable args output file warning error message room rule".split(" "),
  ..."childInput childResult childWarning label CODE".split(" "),
];

describe("a walk through every route", { timeout: 240_000 }, () => {
  const found = {};
  let paths: Record<string, Record<string, { parameters?: { name: string; in: string }[] }>>;
  const [known, followed] = [{}, {}];

  /** Every value that a path or a query could take. A new route with a new parameter gets a 1. */
  function* requests() {
    for (const [template, methods] of Object.entries(paths)) {
      for (const [method, { parameters = [] }] of Object.entries(methods)) {
        const family = template.split("/")[2];
        let urls = [template.slice("/api".length)];
        for (const { name } of parameters.filter((one) => one.in === "path"))
          urls = urls.flatMap((url) =>
            (known[name === "id" ? family : name] ?? [1]).map((value) =>
              url.replace(`{${name}}`, encodeURIComponent(value)),
            ),
          );
        const queries = parameters
          .filter((one) => one.in === "query")
          .flatMap(({ name }) => (known[name] ?? []).map((value) => `${name}=${encodeURIComponent(value)}`));
        const always = template.endsWith("/events") ? "follow=false&" : "";
        for (const url of urls)
          for (const query of ["", ...queries]) yield [method.toUpperCase(), `${url}?${always}${query}`];
      }
    }
  }

  async function walk() {
    const column = async (sql) => (await engine.sql(sql)).map((row) => Object.values(row)[0]);
    const items = await column("select id from instances");
    Object.assign(known, {
      instances: items,
      instance: items,
      task: await column("select id from tasks"),
      path: await column(
        "select path from files where path not like '%/snapshots/%' union (select path from files limit 5)",
      ),
      knowledge: await column("select id from knowledge"),
      visit: await column("select max(visit) from visits group by node"),
      ...{ name: ["claim", "payout"], documents: ["memo"], children: [true], search: [SAID.rule] },
    });
    const all = [...requests()];
    const before = await engine.sql("select count(*) from events where type <> 'command.refused'");
    await Promise.all(
      [...Object.keys(MAY_SEE), "auditor", "builder"].map(async (actor) => {
        for (const [method, url] of all) {
          // The starter may cancel and may chat, and either would move the instance on.
          if (actor === "claimant" && /\/(cancel|message)/.test(url)) continue;
          const { status, text } = await as(actor, method, url, method === "GET" ? undefined : {});
          expect(status, `${actor} ${method} ${url}: ${text}`).toBeLessThan(500);
          for (const marker of markersIn(text)) found[actor] = { [marker]: `${method} ${url}`, ...found[actor] };
        }
      }),
    );
    expect(await engine.sql("select count(*) from events where type <> 'command.refused'")).toEqual(before);
  }

  beforeAll(async () => {
    ({ paths } = (await as("ops", "GET", "/openapi.json")).json);
    await as("ops", "POST", "/knowledge", { key: "fraud", value: SAID.rule });
    await as("ops", "POST", "/documents", { id: "memo", markdown: SAID.document });
    await start("claimant", { id: "walked" });
    const instance = engine.stepwell.instance("walked");
    await instance.nextTask("review");
    const headersOf = (actor) => ({ authorization: `Bearer ${keyOf(actor)}` });
    const follow = (actor) => fetch(`${engine.records.url}/api/instances/walked/events`, { headers: headersOf(actor) });
    const streams = [await follow("claimant"), await follow("auditor")];
    await decide(instance, "review", "revise", { actor: "reviewer", comment: SAID.remark });
    await decide(instance, "review", "ok", { actor: "reviewer", comment: SAID.verdict });
    const { id: task } = await instance.nextTask("check");
    for (const actor of ["claimant", "copied", "handler"]) {
      const refused = await as(actor, "POST", "/instances/walked/routeTo", { task, to: "nowhere" });
      expect([refused.status >= 400, markersIn(refused.text)]).toEqual([true, []]);
    }
    await eventually(async () => (await engine.sql("select from tasks where state = 'open'")).length).toBe(1);
    await walk();
    await decide(instance, "check", "ok", { actor: "handler", data: { note: SAID.form } });
    expect((await as("bank", "POST", "/instances/walked/message", { name: "paid", text: SAID.message })).status).toBe(
      200,
    );
    expect((await as("handler", "POST", "/instances/walked/message", { text: "Pay me" })).status).toBe(403);
    expect((await as("claimant", "POST", "/instances/walked/message", { text: SAID.chat })).status).toBe(200);
    await instance.result();
    [followed.claimant, followed.auditor] = await Promise.all(streams.map((stream) => stream.text()));
    await walk();
  }, 240_000);

  test.each(Object.entries(MAY_SEE))("shows %s just this: %j", (actor, allowed) => {
    const seen = found[actor] ?? {};
    expect(Object.entries(seen).filter(([marker]) => !allowed.includes(marker))).toEqual([]);
    expect(Object.keys(seen).sort()).toEqual(allowed.toSorted());
  });

  test("shows an auditor everything, and whoever may inspect all of the instance", () => {
    expect(Object.keys(found.auditor).sort()).toEqual([...OF_INSTANCE, "document"].sort());
    expect(Object.keys(found.builder).sort()).toEqual(OF_INSTANCE.toSorted());
  });

  test("finds live text only in the stream of one who may inspect", () => {
    expect([followed.auditor.includes("event: text"), followed.claimant.includes("event: text")]).toEqual([
      true,
      false,
    ]);
    expect(markersIn(followed.claimant).sort()).toEqual(MAY_SEE.claimant.toSorted());
  });

  test("opens no file through a reference that the starter has made up", async () => {
    const [{ path }] = await engine.sql("select path from files where path like '%notes.txt' limit 1");
    const $file = path.replace("walked", "forged");
    await start("claimant", { id: "forged", input: { ...INPUT, file: { $file } } });
    await engine.stepwell.instance("forged").nextTask("review");
    const open = (actor) => as(actor, "GET", `/instances/forged/file?path=${encodeURIComponent($file)}`);
    expect([(await open("auditor")).status, (await open("claimant")).status]).toEqual([200, 404]);
  });
});

test("a starter is not told the rule that sent their form back, and cannot cancel a child to get past it", async () => {
  await start("claimant", { id: "screened", process: "screened", input: {} });
  const instance = engine.stepwell.instance("screened");
  await decide(instance, "fill", "ok", { actor: "claimant" });
  const { id, details } = await instance.nextTask("fill");
  expect(markersIn(details.feedback.comment)).toEqual(["guard", "draft"]);
  for (const path of [
    "/tasks",
    ...["", "/events?follow=false", `/tasks/${id}`].map((rest) => `/instances/screened${rest}`),
  ]) {
    const { text } = await as("claimant", "GET", path);
    expect([text.includes(id), markersIn(text)]).toEqual([true, []]);
  }
  await decide(instance, "fill", "ok", { actor: "claimant" });
  const child = (await instance.nextTask("veto")).id.split("@")[1];
  const cancel = async (which) => (await as("claimant", "POST", `/instances/${which}/cancel`, {})).status;
  expect([await cancel(child), await cancel("screened")]).toEqual([403, 200]);
});

describe("starting", () => {
  const deploy = (name, access?) =>
    as("ops", "POST", "/processes", { definitions: [{ name, access, nodes: { done: { type: "end" } } }] });
  const statusOf = async (actor, process) => (await start(actor, { process })).status;

  test("a process that another calls is for admins", async () => {
    expect([
      await statusOf("stranger", "payout"),
      await statusOf("auditor", "payout"),
      await statusOf("ops", "payout"),
    ]).toEqual([403, 403, 201]);
    const { items } = (await as("stranger", "GET", "/catalogue")).json;
    expect(items.map(({ name }) => name)).not.toContain("payout");
  });

  test("is for those whom the latest version names, and an older one is for admins", async () => {
    await deploy("leave");
    expect(await statusOf("stranger", "leave@1")).toBe(201);
    await deploy("leave", { start: ["role:handlers"] });
    const tries = [
      ["stranger", "leave"],
      ["stranger", "leave@1"],
      ["handler", "leave@1"],
      ["handler", "leave@2"],
      ["ops", "leave@1"],
    ];
    expect(await Promise.all(tries.map(([actor, process]) => statusOf(actor, process)))).toEqual([
      403, 403, 403, 201, 201,
    ]);
    const direct = await engine.start("leave", {}, { actor: "stranger" });
    await expect(direct.result()).rejects.toMatchObject({ code: "FORBIDDEN" });
  });
});

describe("a key that acts for people", () => {
  test("has the rights of the one whom it names, and events record both", async () => {
    await start("portal", { id: "by-portal", actor: "customer-7" });
    const instance = engine.stepwell.instance("by-portal");
    const { id: task } = await instance.nextTask("review");
    const read = async (query) => (await as("portal", "GET", `/instances/by-portal${query}`)).status;
    expect([await read("?actor=customer-7"), await read("?actor=customer-8"), await read("")]).toEqual([200, 404, 404]);
    const answer = await as("portal", "POST", "/instances/by-portal/decide", {
      task,
      decision: "ok",
      actor: "reviewer",
      via: "nobody",
    });
    expect(answer.json).toEqual({ ok: true });
    await instance.nextTask("check");
    const events = await engine.sql(
      "select type, actor, data from events join instances using (uid) where id = 'by-portal' order by seq",
    );
    expect([...ofType(events, "instance.started"), ...ofType(events, "command.accepted")]).toMatchObject([
      { actor: "customer-7", data: { via: "portal" } },
      { actor: "reviewer", data: { via: "portal" } },
    ]);
  });

  test("cannot name an admin or an auditor, and no other key can name anybody", async () => {
    for (const actor of ["ops", "auditor"])
      expect((await as("portal", "GET", `/instances?actor=${actor}`)).status).toBe(403);
    expect((await start("stranger", { actor: "claimant" })).status).toBe(403);
  });
});

test("staff are known by name to all, and others only to staff", async () => {
  const names = async (actor) =>
    (await as(actor, "POST", "/people/names", { ids: ["handler", "stranger", "nobody"] })).json.items.map(
      ({ name }) => name,
    );
  expect([await names("bank"), await names("reviewer")]).toEqual([["Hana Handler"], ["Hana Handler", "Stan Stranger"]]);
});
