/** From an event in the engine to a real SMTP server and a chat service, through outages and restarts. */
import { afterAll, expect, test } from "vitest";
import { configure } from "../../infra/config/configuration.ts";
import { subscribe } from "../../workers/chores/chores.ts";
import { webhookId } from "../../workers/chores/subscriptions.ts";
import { notifiersOf } from "../../workers/notifications/notifiers.ts";
import { decide, eventually, useEngine } from "../setup/engine.ts";
import { callApi, startReceiver } from "../setup/http.ts";
import { startSmtp } from "../setup/smtp.ts";

const PRIVATE = "the diagnosis";
const refusals = { "busy@example.com": [451], "gone@example.com": [550, 550] };
const smtp = await startSmtp({ refuse: (address) => refusals[address]?.shift() });
const slack = await startReceiver();
afterAll(() => Promise.all([smtp.stop(), slack.stop()]));

const person = (id, more?) => [id, { email: `${id}@example.com`, ...more }];
const asking = (name, assignees, more?) => ({
  name,
  nodes: {
    ask: { type: "human", title: "Sign", assignees, show: ["input"], decisions: { ok: "done" }, ...more },
    done: { type: "end", result: "{{ input }}" },
  },
});
const engine = useEngine({
  people: Object.fromEntries([
    person("ann", { roles: ["finance"] }),
    person("bob", { roles: ["finance"] }),
    person("li", { language: "zh-CN" }),
    ...["busy", "gone", "well"].map((id) => person(id, { roles: ["crew"] })),
    person("ops", { roles: ["admin"] }),
    ...["audit", "kid", "slow"].map((id) => person(id)),
  ]),
  notify: { email: smtp.settings, slack: { url: `${slack.url}/hook`, processes: ["claim"] } },
  tools: [{ name: "book", run: () => "booked", compensate: () => Promise.reject(new Error("It is too late.")) }],
  processes: [
    { name: "booking", nodes: { book: { type: "tool", tool: "book", next: "done" }, done: { type: "end" } } },
    {
      ...asking("claim", ["role:finance", "li"], { title: "Pay {{ input.sum }}", rule: "sequence", cc: ["audit"] }),
      key: "{{ input.no }}",
      title: "Claim {{ input.no }}",
    },
    asking("crew", ["role:crew"]),
    asking("chased", ["slow"], { remind: { after: "1s" } }),
    asking("child", ["kid"]),
    asking("quiet", ["anyone"]),
    { name: "parent", nodes: { call: { type: "call", process: "child", next: "done" }, done: { type: "end" } } },
  ],
});

const mailsTo = (id) => smtp.mailsTo(`${id}@example.com`);
const subjects = (id) => () => mailsTo(id).map(({ subject }) => subject);
const linkIn = ({ text }) => text.trim().split("\n").at(-1);
const waiting = ({ id }) => engine.sql("select told from deliveries join instances using (uid) where id = $1", id);

test.concurrent("each signer is told in turn, and the starter at the end", async () => {
  const claim = await engine.start(
    "claim",
    { note: PRIVATE, no: "K-7", sum: 900 },
    { actor: "ann", id: "claim 1/(a)" },
  );
  const posts = () => slack.requests.map(({ body }) => JSON.parse(body).blocks[0].text.text.split("\n").at(-1));
  await eventually(subjects("bob")).toEqual(["Your turn: Pay 900 · Claim K-7"]);
  await eventually(posts).toEqual(["Waiting for: bob"]);
  const { id } = await decide(claim, "ask", "ok", { actor: "bob", comment: PRIVATE });
  expect(linkIn(mailsTo("bob")[0])).toBe(`${engine.records.url}/tasks/claim%201%2F%28a%29/${id}`);
  await eventually(subjects("li")).toEqual(["待您处理：Pay 900 · Claim K-7"]);
  await eventually(posts).toHaveLength(2);
  await decide(claim, "ask", "ok", { actor: "li" });
  await eventually(subjects("ann")).toEqual(["Completed: Claim K-7"]);
  await eventually(() => waiting(claim)).toEqual([]);
  expect(posts()).toEqual(["Waiting for: bob", "Waiting for: li", "Process: claim"]);
  expect([subjects("audit")(), mailsTo("bob").length]).toEqual([["For your information: Pay 900 · Claim K-7"], 1]);
  expect(mailsTo("bob")[0].text).toContain("Reference: K-7");
  expect(slack.requests.map(({ body }) => JSON.parse(body).text)).toEqual([
    "New task: Pay … · claim",
    "New task: Pay … · claim",
    "Ended: claim",
  ]);
  expect(slack.requests.map(({ body }) => body).join()).not.toContain("K-7");
  expect(JSON.stringify([smtp.mails, slack.requests])).not.toContain(PRIVATE);
});

test.concurrent("a mailbox that is busy or gone costs the others neither their e-mail nor a second one", async () => {
  const crew = await engine.start("crew");
  await eventually(subjects("busy")).toHaveLength(1);
  await eventually(() => waiting(crew)).toEqual([]);
  expect([mailsTo("well").length, mailsTo("gone").length, refusals["gone@example.com"]]).toEqual([1, 0, [550]]);
});

test.concurrent("a reminder is sent", async () => {
  await engine.start("chased");
  await eventually(() => subjects("slow")().sort()).toEqual(["Reminder: Sign · chased", "Your turn: Sign · chased"]);
});

test.concurrent("the link to a child's task names one that is there", async () => {
  await engine.start("parent");
  await eventually(subjects("kid")).toEqual(["Your turn: Sign · child"]);
  const [, , child, task] = new URL(linkIn(mailsTo("kid")[0])).pathname.split("/");
  const { json } = await callApi(engine.records.url, undefined, "GET", `/instances/${child}/tasks/${task}`);
  expect(json).toMatchObject({ state: "open", assignees: ["kid"] });
});

test.concurrent("the admins are told when the writes of an ended instance cannot be compensated", async () => {
  const booking = await engine.start("booking");
  await booking.result();
  await engine.stepwell.compensate(booking.id, { actor: "ops" });
  await eventually(subjects("ops")).toContainEqual(expect.stringMatching(/A problem needs attention.* compensation$/));
});

test.concurrent("what waits outlasts an outage and its worker, unless it is settled, erased or another tenant's", async () => {
  let status = 503;
  const teams = await startReceiver((_request, response) => response.writeHead(status, { "retry-after": "120" }));
  const logged = [];
  const logger = { child: () => logger, warn: (_facts, text) => logged.push(text) };
  const notify = { url: "https://stepwell.example.com/", teams: { url: teams.url, tenant: "acme", on: ["assigned"] } };
  const configuration = configure({ notify }, ".", undefined, {});
  const startWorker = async () => (await notifiersOf(configuration, engine.stores.database, logger))[0];
  const { signal } = new AbortController();
  const makeDue = () => engine.sql("update deliveries set due_at = now() where webhook = $1", queue);
  const first = await startWorker();
  const queue = webhookId(first.subscriber);
  await subscribe(configuration, [first], engine.stores, logger);

  const [open, settled, erased, foreign] = await Promise.all(
    ["acme", "acme", "acme", "other"].map((tenant) => engine.start("quiet", {}, { tenant })),
  );
  await Promise.all([open, foreign].map((one) => one.nextTask()));
  for (const one of [settled, erased]) await decide(one, "ask", "ok").then(() => one.result());
  const queued = () => engine.sql("select attempts from deliveries where webhook = $1", queue);
  await eventually(queued).toHaveLength(3);
  await engine.records.erase(erased.id);
  expect(await queued()).toHaveLength(2);

  await first.round(signal);
  status = 429;
  await makeDue();
  await first.round(signal);
  await makeDue();
  await first.round(signal);
  expect(logged).toEqual([
    "A notification is tried again in 1 s: it answered 503",
    "A notification is tried again in 120 s: it limits the rate of messages",
  ]);

  status = 202;
  await (await startWorker()).round(signal);
  const links = teams.requests.map(({ body }) => JSON.parse(body).attachments[0].content.actions[0].url);
  expect(links).toEqual(Array(3).fill(`https://stepwell.example.com/tasks/${open.id}/${(await open.nextTask()).id}`));
  expect(await queued()).toEqual([]);
  await teams.stop();
});
