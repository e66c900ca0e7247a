import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { Ledger, today } from "../../activities/budgets/ledger.ts";
import { KnowledgeEditor } from "../../activities/knowledge/editor.ts";
import { lookUp } from "../../activities/knowledge/look-up.ts";
import { MeaningSearch } from "../../activities/knowledge/meaning-search.ts";
import { knowledgeSettingsSchema } from "../../infra/config/knowledge.ts";
import { migrate } from "../../infra/database/migrate.ts";
import { openPostgres } from "../../infra/database/postgres.ts";
import { startPostgres } from "../../infra/local/postgres.ts";
import { onPath } from "../../infra/local/search-path.ts";
import { asking } from "../knowledge/cast.ts";
import { EMBEDDING_KEY as KEY, startEmbeddings, TOKENS_PER_TEXT } from "../setup/embeddings.ts";
import { storeKinds, tempDir } from "../setup/services.ts";

const withPgvector = {
  name: "pgvector",
  available: onPath("micromamba").length > 0,
  async open() {
    const prefix = join(tempDir(), "pgvector");
    const create = ["create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "-c", "conda-forge"];
    await promisify(execFile)("micromamba", [...create, "postgresql", "pgvector>=0.8"]);
    vi.stubEnv("PATH", `${prefix}/bin:${process.env.PATH}`);
    const { url, stop } = await startPostgres({ dir: join(tempDir(), "postgres") }).finally(vi.unstubAllEnvs);
    return { database: openPostgres(url), stop };
  },
};
if (!withPgvector.available) console.warn("The tests with pgvector are SKIPPED: there is no micromamba to install it.");

describe.each([...storeKinds, withPgvector].filter(({ available }) => available))(
  "embeddings: $name",
  ({ name, open }) => {
    let [database, stop] = [];
    beforeAll(async () => {
      ({ database, stop } = await open());
      await migrate(database);
    }, 300_000);
    afterAll(async () => {
      await database?.close();
      await stop?.();
    });

    async function withMeaning(timeout, price?) {
      const endpoint = await startEmbeddings();
      onTestFinished(endpoint.stop);
      const warnings = [];
      const { baseURL } = endpoint;
      const { embeddings } = knowledgeSettingsSchema.parse({
        embeddings: { baseURL, model: "m", apiKey: KEY, timeout, price },
      });
      const meaning = new MeaningSearch(database, embeddings, (warning) => warnings.push(warning));
      const tenant = randomUUID();
      const editor = new KnowledgeEditor(database, tenant);
      await editor.import([
        { key: "odd", value: "unreadable" },
        { key: "refund", value: "in 30 days" },
        { key: "password", value: "reset it" },
        { key: "parcel", value: "track it", process: "other" },
      ]);
      const account = { tenant, perDay: undefined, payers: [{ uid: "u", id: "i", caps: {} }] };
      const nearest = (query) => meaning.nearest(async () => account, query);
      const spent = (scope) => new Ledger(database).spent(tenant, scope);
      const search = async (query, more?) =>
        (await lookUp(database, tenant, asking({ query, ...more }), nearest)).map(({ key }) => key);
      return { endpoint, warnings, editor, search, account, spent };
    }

    test("an entry is found by its meaning, and embedded once", async () => {
      await new KnowledgeEditor(database, "theirs").add({ key: "their refund", value: "never" });
      const { endpoint, warnings, editor, search } = await withMeaning("30s");
      expect(await search("money back")).toEqual(["refund"]);
      expect(warnings).toEqual([expect.stringMatching(/by its words alone.* 400/)]);
      expect(await search("money back", { publicOnly: true })).toEqual([]);
      expect(await search("delivery")).toEqual([]);
      expect(await search("unreadable")).toEqual(["odd"]);
      await editor.add({ key: "delivery", value: "takes a week" });
      endpoint.inputs.length = 0;
      expect((await search("parcel in 30 days")).sort()).toEqual(["delivery", "refund"]);
      expect(endpoint.inputs).toEqual(["parcel in 30 days", "delivery\ntakes a week"]);
    });

    test("it is found among more entries than are compared exactly, by pgvector's index where there is one", async () => {
      const { editor, search } = await withMeaning("30s");
      await editor.import(
        Array.from({ length: 150 }, (_, at) => ({ key: `k${at}`, value: "password", confidence: 1 })),
      );
      expect(await search("money back")).toEqual(["refund"]);
      const indexes = await database.query("select from pg_indexes where indexdef like '%USING hnsw%'");
      if (name === "pgvector") expect(indexes).toHaveLength(1);
    });

    test("the instance pays for its query, the day for the entries too, and nobody for what is refused", async () => {
      const { endpoint, search, spent } = await withMeaning("30s", { input: 1000 });
      await search("money back");
      expect(await spent("u")).toEqual({ calls: 0, inputTokens: TOKENS_PER_TEXT, outputTokens: 0, cost: 0.007 });
      // The query, three entries, and the test that follows the refusal of the fourth.
      expect(await spent(today())).toMatchObject({ inputTokens: 5 * TOKENS_PER_TEXT, cost: 0.035 });
      endpoint.reportsUsage = false;
      await search("money back");
      expect((await spent("u")).inputTokens).toBe(TOKENS_PER_TEXT + 2);
    });

    test("searches side by side pass no cap, and what a spent day held back is embedded once there is room", async () => {
      const { warnings, search, account, spent } = await withMeaning("30s", { input: 1000 });
      account.perDay = { cost: 0.04 };
      expect(await Promise.all(Array.from({ length: 12 }, () => search("refund")))).toEqual(Array(12).fill(["refund"]));
      expect((await spent(today())).cost).toSatisfy((cost) => cost > 0 && cost <= 0.04);
      expect(warnings).toContainEqual(expect.stringMatching(/by words alone: Today's budget.*cost is capped at 0.04/));
      expect(await search("money back")).toEqual([]);
      account.perDay = { cost: 1 };
      expect(await search("money back")).toEqual(["refund"]);
    });

    test("a cap on cost is not silently void without a price", async () => {
      const { endpoint, warnings, search, account } = await withMeaning("30s");
      account.payers[0].caps = { cost: 1 };
      expect([await search("refund"), endpoint.inputs]).toEqual([["refund"], []]);
      expect(warnings).toEqual([expect.stringContaining("Set knowledge.embeddings.price")]);
    });

    test("nothing of OpenAI's environment variables reaches the endpoint", async () => {
      for (const name of ["API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"]) vi.stubEnv(`OPENAI_${name}`, "leaked");
      vi.stubEnv("OPENAI_CUSTOM_HEADERS", "x-team: leaked");
      const { endpoint, search } = await withMeaning("30s");
      expect(await search("money back")).toEqual(["refund"]);
      expect(JSON.stringify(endpoint.headers)).not.toContain("leaked");
    });

    test.each([401, 500, "hang"])(
      "an outage (%s) leaves search by words, and is not waited for again",
      async (fault) => {
        const { endpoint, warnings, search } = await withMeaning("1s");
        endpoint.fault = fault;
        expect([await search("refund"), await search("money back")]).toEqual([["refund"], []]);
        expect(endpoint.inputs).toEqual(["refund"]);
        expect(warnings).toEqual([expect.stringContaining("by words alone")]);
        expect(warnings[0]).not.toContain(KEY);

        endpoint.fault = undefined;
        vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 31_000, shouldAdvanceTime: true });
        onTestFinished(() => vi.useRealTimers());
        await expect.poll(() => search("money back"), { timeout: 10_000 }).toEqual(["refund"]);
      },
    );
  },
);

test("a timeout that a search could not wait out is refused", () => {
  const problemsOf = (timeout) =>
    knowledgeSettingsSchema
      .safeParse({ embeddings: { baseURL: "http://127.0.0.1:1", model: "m", timeout } })
      .error?.issues.map(({ message }) => message);
  expect(problemsOf("1m")).toBeUndefined();
  expect(problemsOf("61s")).toEqual(["must be at most 1m"]);
});
