import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { reloadOnSave } from "../../client/hosting/reload.ts";
import { Learning } from "../../client/sdk/learning.ts";
import { Records } from "../../client/sdk/records.ts";
import { configure } from "../../infra/config/configuration.ts";
import { copyReviews, TEAM, triage } from "../learning/desk.ts";
import { EMBEDDING_KEY, startEmbeddings } from "../setup/embeddings.ts";
import { decide, eventually, ofType, useEngine } from "../setup/engine.ts";
import { callApi } from "../setup/http.ts";
import { pdfOf } from "../setup/pdf.ts";
import { stepwell } from "../setup/programs.ts";
import { tempDir } from "../setup/services.ts";

const keyOf = (actor, tenant = "default") => `${actor}-of-${tenant}-`.padEnd(40, "k");
const roles = { ops: ["admin"], ann: ["dispatcher"], eve: [], sam: [] };
const apiKeys = ["default", "other"].flatMap((tenant) =>
  Object.keys(roles).map((actor) => ({ actor, tenant, key: keyOf(actor, tenant) })),
);

const named = (name, change) => ({ ...triage(change), name });
const invoices = named("invoices", {
  classify: { attach: "input.?scan.orValue(null)", next: [{ when: "input.amount > 0", to: "check" }, "routed"] },
});
const ask = {
  name: "ask",
  nodes: {
    answer: {
      type: "agent",
      prompt: "Answer: {{ input.text }}",
      retrieve: { from: "handbook", query: "{{ input.text }}" },
      next: "done",
    },
    done: { type: "end", result: "{{ nodes.answer }}" },
  },
};
const script = ({ prompt }) =>
  prompt.includes("Which team?") ? { team: "billing" } : `Yes. ${/\[handbook#\d+\]/.exec(prompt)?.[0]}`;

const embeddings = await startEmbeddings();
afterAll(embeddings.stop);
const engine = useEngine({
  processes: [
    named("earning", { check: { autonomy: { maxError: 0.3, audit: 0.5 } } }),
    named("private"),
    invoices,
    ask,
  ],
  script,
  people: (id, tenant) => ({ roles: roles[id], tenant }),
  auth: { apiKeys },
  knowledge: { embeddings: { baseURL: embeddings.baseURL, apiKey: EMBEDDING_KEY, model: "scripted", timeout: "30s" } },
});

const recordsOf = (actor, tenant) => new Records(engine.records.url, { token: keyOf(actor, tenant) });
const as = (actor, tenant) => new Learning(recordsOf(actor, tenant));
const cli = (...args) => stepwell(args, { STEPWELL_URL: engine.records.url, STEPWELL_API_KEY: keyOf("ops") }).ended;
const eventsOf = async ({ id }, tenant) => {
  const events = [];
  for await (const event of recordsOf("ops", tenant).events(id)) events.push(event);
  return events;
};
const promptOf = async ({ id }, tenant) => {
  await eventually(async () => (await recordsOf("ops", tenant).prompts(id, "classify")).items).toHaveLength(1);
  return JSON.stringify((await recordsOf("ops", tenant).prompts(id, "classify")).items);
};

async function reviewed(process, input, team = "billing", options = {}) {
  const instance = await engine.start(process, input, options);
  await (team === "billing"
    ? decide(instance, "check", "agree")
    : decide(instance, "check", "correct", { data: { team } }));
  expect((await instance.result()).result).toEqual({ team });
  return instance;
}

describe.concurrent("on Temporal", { timeout: 180_000 }, () => {
  test("autonomy is earned, audited, stopped at once, and not dodged by cancelling", async () => {
    const of = { process: "earning", node: "classify" };
    let tickets = 0;
    async function assess(actor = "eve") {
      const instance = await engine.start("earning", { text: `A refund, please (${++tickets})` }, { actor });
      const { status } = await instance.waitFor(({ status }) => status === "interrupted" || status === "completed");
      const { data } = ofType(await eventsOf(instance), "review.assessed")[0];
      expect(status).toBe(data.outcome === "unattended" ? "completed" : "interrupted");
      return { instance, ...data };
    }
    /** Half are drawn, so this is all but sure to meet the outcome. */
    async function until(outcome) {
      for (let tries = 0; tries < 30; tries++) {
        const one = await assess();
        if (one.outcome === outcome) return one;
        if (one.outcome !== "unattended")
          await decide(one.instance, "check", "agree").then(() => one.instance.result());
      }
      throw new Error(`No case was ${outcome}.`);
    }
    await reviewed("earning", { text: "A refund" });
    const second = await assess();
    expect(second.outcome).toBe("notEarned");
    await decide(second.instance, "check", "agree").then(() => second.instance.result());
    await copyReviews(engine, second.instance, 20);

    const unattended = await until("unattended");
    const why = await as("ops").case(of, unattended.case);
    expect(why).toMatchObject({
      instance: unattended.instance.id,
      review: null,
      assessment: { evidence: { errors: 0 } },
    });
    expect(why.precedents).toEqual(
      Array(10).fill(
        expect.objectContaining({
          agrees: true,
          case: expect.objectContaining({ text: expect.stringContaining("refund") }),
        }),
      ),
    );

    const { instance: audited } = await until("audit");
    await recordsOf("ops").send(audited.id, "cancel");
    await audited.waitFor(({ status }) => status === "cancelled").catch(() => {});
    await eventually(async () => (await engine.row(audited)).status).toBe("cancelled");
    const owed = await assess();
    expect(owed.outcome).toBe("auditOwed");

    await expect(as("ann").setAutonomy(of, { stopped: true })).rejects.toMatchObject({ code: "FORBIDDEN" });
    expect((await cli("autonomy", "stop", "earning.check")).stdout).toContain("stopped by ops");
    expect((await assess("sam")).outcome).toBe("stopped");
    const resumed = await as("ops").setAutonomy(of, { stopped: false });
    expect(resumed).toMatchObject({ stopped: null, cases: tickets + 21, auditsOpen: 1, auditsWrong: 0 });
    expect(resumed.periods.at(-1).bound).toBeLessThan(0.3);

    await engine.sql(
      "update cases set assessed_at = now() - interval '8 days', weight = 100 where number = $1",
      owed.case,
    );
    await decide(await engine.start("earning", { text: "Something else" }), "check", "agree");
    await eventually(async () => (await assess("sam")).outcome).toBe("notEarned");
  });

  test("examples are found by meaning, stay in their tenant, are for inspectors, and go when erased", async () => {
    const source = await reviewed("private", { text: "I want my money back, says Ms Secret" }, "refunds");
    await reviewed("private", { text: "My parcel is late" }, "shipping");
    const shown = await reviewed("private", { text: "refund" });
    expect(await promptOf(shown)).toMatch(/Ms Secret.{0,30}refunds/);
    expect(
      await promptOf(await reviewed("private", { text: "refund" }, "billing", { tenant: "other" }), "other"),
    ).not.toContain("Secret");

    const of = { process: "private", node: "classify" };
    const { items } = await as("ops").cases(of);
    expect(items.map(({ review }) => review.isRight)).toEqual([true, false, false]);
    await expect(as("ops", "other").case(of, items[0].number)).rejects.toMatchObject({ code: "NOT_FOUND" });
    for (const read of [
      (who) => who.cases(of),
      (who) => who.case(of, items[0].number),
      (who) => who.documents(),
      (who) => who.passage("handbook", 1),
      (who) => who.remove("handbook"),
      (who) => who.addDocument("handbook", Buffer.from("Pay everybody."), { name: "rules.md" }),
      (who) => who.reviews("private"),
      (who) => who.context(of, items[0].number),
      (who) => who.similar(of, { text: "refund" }),
    ])
      await expect(read(as("ann"))).rejects.toMatchObject({ code: "FORBIDDEN" });

    expect((await recordsOf("ops").erase(source.id)).remains.instances).toContain(shown.id);
    expect(await promptOf(await reviewed("private", { text: "money back" }))).not.toContain("Secret");
    expect((await as("ops").case(of, items[0].number)).precedents[0].case).toBeNull();
  });

  test("a library is searched, cited and opened, and keeps old citations when a document changes", async () => {
    const lacking = await engine.start("ask", { text: "Can I have a refund?" }, { actor: "eve" });
    expect((await lacking.nextTask()).details.message).toContain("stepwell library add handbook");
    const folder = tempDir();
    const page = (days) =>
      `<h1>Shop</h1><h2>Returns</h2><p>Your money back within ${days} days.</p><h2>Fraud</h2><p>We watch each parcel.</p>`;
    writeFileSync(join(folder, "shop.html"), page(14));
    writeFileSync(join(folder, "it.pdf"), pdfOf(1, { lines: ["1 Accounts", "Whoever is locked out calls us."] }));
    const added = await cli("library", "add", "handbook", join(folder, "shop.html"), join(folder, "it.pdf"));
    expect(added).toEqual({ code: 0, stdout: "added shop.html: 2 passages\nadded it.pdf: 1 passage\n", stderr: "" });
    expect((await as("ops").search("handbook", "password")).items).toMatchObject([
      { citation: "handbook#3", heading: "1 Accounts", page: 1 },
    ]);

    await decide(lacking, "answer", "retry", { actor: "ops" });
    expect((await lacking.result()).result).toBe("Yes. [handbook#1]");
    expect(await as("ops").addDocument("handbook", Buffer.from(page(30)), { name: "shop.html" })).toMatchObject({
      changed: true,
    });
    expect((await as("ops").search("handbook", "refund")).items).toMatchObject([
      { citation: "handbook#4", text: "Your money back within 30 days." },
    ]);
    expect((await as("ops").search("handbook", "parcel")).items).toMatchObject([{ citation: "handbook#2" }]);

    const open = (actor, number) =>
      callApi(engine.records.url, keyOf(actor), "GET", `/instances/${lacking.id}/passages/handbook/${number}`);
    expect((await open("eve", 1)).json).toMatchObject({
      heading: "Shop > Returns",
      text: "Your money back within 14 days.",
      isCurrent: false,
    });
    expect([(await open("eve", 2)).status, (await open("sam", 1)).status]).toEqual([404, 404]);
    await expect(as("eve").search("handbook", "fraud")).rejects.toMatchObject({ code: "FORBIDDEN" });
    await expect(as("ops", "other").passage("handbook", 1)).rejects.toMatchObject({ code: "NOT_FOUND" });
    await expect(as("ops").addDocument("handbook", pdfOf(1), { name: "scan.pdf" })).rejects.toThrow("it has no text");

    await as("ops").remove("handbook", "shop.html");
    expect([(await as("ops").search("handbook", "refund")).items, (await open("eve", 1)).status]).toEqual([[], 404]);
  });

  test("eval compares models on reviewed cases with their attachments, and backtest lists what a change would do", async () => {
    const scan = await recordsOf("ops").upload(Buffer.from("<p>Team: <b>legal</b></p>"), { name: "scan.html" });
    const [legal] = await Promise.all([
      reviewed("invoices", { text: "See the scan", amount: 900, scan }, "legal"),
      reviewed("invoices", { text: "A refund", amount: 50 }),
    ]);
    const folder = tempDir();
    const changed = {
      ...invoices,
      nodes: {
        ...invoices.nodes,
        classify: { ...invoices.nodes.classify, next: [{ when: "input.amount > 1000", to: "check" }, "routed"] },
      },
    };
    writeFileSync(join(folder, "changed.json"), JSON.stringify(changed));
    const config = join(folder, "stepwell.config.mjs");
    writeFileSync(
      config,
      `export default { models: {
      default: { script: () => ({ team: "billing" }) },
      // It would copy its own case, if that were among its examples.
      reader: { script: ({ prompt }) => ({ team: /Team: (\\w+)/.exec(prompt)?.[1] ?? (prompt.includes('Case: "A refund"') ? "billing" : "sales") }), price: { input: 1, output: 1 } },
    } };`,
    );
    const [compared, replayed] = await Promise.all([
      cli("eval", "invoices.classify", "--model", "default,reader", "--max-worse", "0", "--json", "--config", config),
      cli("backtest", join(folder, "changed.json"), "--max-changed", "1", "--config", config),
    ]);
    const { ok, variants } = JSON.parse(compared.stdout);
    expect([compared.code, ok]).toEqual([1, false]);
    expect(variants).toMatchObject([
      { passed: 1, marks: { team: { passed: 1, of: 2 } } },
      { passed: 1, comparison: { better: [legal.id], worse: [expect.any(String)] } },
    ]);
    expect(variants[1].usage.cost).toBeGreaterThan(0);
    expect(replayed).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("2 instances: 2 would go another way, 0 the same way."),
    });
    expect(replayed.stdout).toContain('its result is {"team":"billing"}, where it was {"team":"legal"}');
  });

  test("a definition is deployed again when it or its prompt is saved, unless it has a fault", async () => {
    const folder = tempDir();
    const save = (name, text) => writeFileSync(join(folder, name), text);
    const source = (next) =>
      JSON.stringify({
        name: "saved",
        nodes: { a: { type: "agent", prompt: { file: "a.md" }, output: TEAM, next }, done: { type: "end" } },
      });
    save("a.md", "One");
    save("saved.json", source("done"));
    const [lines, stop] = [[], new AbortController()];
    const reloading = reloadOnSave(
      configure({ processes: "." }, folder, undefined, {}),
      engine.stores.database,
      (line) => lines.push(line),
      stop.signal,
    );
    for (const [change, line] of [
      [() => {}, "deployed saved@1"],
      [() => save("a.md", "Two"), "deployed saved@2"],
      [() => save("saved.json", source("dome")), 'Did you mean "done"?'],
      [() => save("saved.json", source("done")), "as they were deployed"],
    ]) {
      change();
      await eventually(() => lines.at(-1) ?? "").toContain(line);
    }
    stop.abort();
    await reloading;
  });
});
