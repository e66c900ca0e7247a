/** Budgets against what is not a prompt's text: attached files, and embeddings. */
import { afterAll, beforeAll, expect, test } from "vitest";
import { Ledger, today } from "../../activities/budgets/ledger.ts";
import { KnowledgeEditor } from "../../activities/knowledge/editor.ts";
import { EMBEDDING_KEY, startEmbeddings, TOKENS_PER_TEXT } from "../setup/embeddings.ts";
import { decide, ofType, useEngine } from "../setup/engine.ts";
import { pdfOf } from "../setup/pdf.ts";

const endpoint = await startEmbeddings();
afterAll(endpoint.stop);

const prompts = [];
const done = { type: "end" };
const searching = (next) => ({ type: "agent", prompt: "Help.", knowledge: { query: "money back" }, next });
const reading = { type: "agent", prompt: "Read.", attach: "input.file", next: "done" };
const engine = useEngine(
  {
    script: ({ prompt }) => prompts.push(prompt) && "fine",
    knowledge: {
      embeddings: {
        baseURL: endpoint.baseURL,
        model: "m",
        apiKey: EMBEDDING_KEY,
        timeout: "30s",
        price: { input: 1000 },
      },
    },
    processes: [
      { name: "reads", budget: { inputTokens: 50_000 }, nodes: { reading, done } },
      { name: "searches", budget: { calls: 1 }, nodes: { ask: searching("done"), done } },
      {
        name: "poor",
        budget: { inputTokens: 5 },
        nodes: { first: searching("second"), second: searching("done"), done },
      },
      { name: "calls", nodes: { child: { type: "call", process: "searches", next: "done" }, done } },
      {
        name: "grants",
        nodes: { child: { type: "call", process: "searches", budget: { inputTokens: 5 }, next: "done" }, done },
      },
    ],
  },
  { monitorPort: 0 },
);
beforeAll(() => new KnowledgeEditor(engine.stores.database, "default").add({ key: "refund", value: "in 30 days" }));

const spentBy = (scope) => new Ledger(engine.stores.database).spent("default", scope);
const read = async (bytes) =>
  engine.start("reads", { file: await engine.records.upload(bytes, { name: "a.pdf", check: false }) });

test("a PDF that could pass a cap is not sent until the cap is raised, and a short one is", async () => {
  const instance = await read(pdfOf(60));
  expect((await instance.nextTask()).details.message).toMatch(/capped at 50000.*PDFs can take up to 288\d{3} tokens/);
  expect(prompts).toEqual([]);
  await decide(instance, undefined, "raise", { actor: "ops", data: { inputTokens: 300_000 } });
  const { usage } = await instance.result();
  expect((await spentBy((await engine.row(instance)).uid)).inputTokens).toBe(usage.inputTokens);
  expect((await (await read(pdfOf(5))).result()).usage.calls).toBe(1);
});

test("an encrypted PDF is an incident that says so", async () => {
  const { details } = await (await read(pdfOf(1, { isEncrypted: true }))).nextTask();
  expect(details).toMatchObject({ code: "INVALID_INPUT", message: expect.stringMatching(/"a.pdf".*encrypted/) });
});

test.each(["searches", "calls"])("the query of %s is charged to its tree and the day, as no call", async (process) => {
  const [before, texts] = [await spentBy(today()), endpoint.inputs.length];
  const instance = await engine.start(process);
  const { usage } = await instance.result();
  const [spent, day] = [await spentBy((await engine.row(instance)).uid), await spentBy(today())];
  expect(prompts.at(-1)).toContain("in 30 days");
  expect(spent).toMatchObject({ calls: 1, inputTokens: usage.inputTokens + TOKENS_PER_TEXT, cost: 0.007 });
  expect(day.cost - before.cost).toBeCloseTo(0.007 * (endpoint.inputs.length - texts), 9);
});

test("an instance without room searches by words, and by meaning again once its budget is raised", async () => {
  const texts = endpoint.inputs.length;
  const instance = await engine.start("poor");
  await instance.nextTask();
  expect(endpoint.inputs).toHaveLength(texts);
  await decide(instance, undefined, "raise", { actor: "ops", data: { inputTokens: 5000 } });
  await instance.result();
  expect(ofType(await engine.events(instance), "knowledge.injected").map(({ node }) => node)).toEqual(["second"]);
  const metrics = await (await fetch(`${engine.monitorUrl}/metrics`)).text();
  expect(metrics).toContain('stepwell_embedding_requests_total{model="m",outcome="BUDGET_EXCEEDED"} 1');
  expect(metrics).toContain(`{model="m",type="embedding"} ${TOKENS_PER_TEXT * endpoint.inputs.length}`);
});

test("a child's embeddings are held to the budget of its call", async () => {
  const texts = endpoint.inputs.length;
  await engine.start("grants");
  const tasks = () => engine.sql("select from tasks join instances using (uid) where ancestors <> '{}'");
  await expect.poll(tasks, { timeout: 30_000 }).toHaveLength(1);
  expect(endpoint.inputs).toHaveLength(texts);
});
