import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { KnowledgeEditor } from "../../activities/knowledge/editor.ts";
import { MeaningSearch } from "../../activities/knowledge/embeddings/meaning-search.ts";
import { lookUp } from "../../activities/knowledge/look-up.ts";
import { knowledgeSettingsSchema } from "../../infra/config/knowledge.ts";
import { migrate } from "../../infra/database/migrate.ts";
import { openPostgres } from "../../infra/database/postgres.ts";
import { startPostgres } from "../../infra/local/postgres.ts";
import { onPath } from "../../infra/local/search-path.ts";
import { asking } from "../knowledge/cast.ts";
import { storeKinds, tempDir } from "../setup/services.ts";

const KEY = "sk-very-secret-embedding-key";
const MEANINGS = [/refund|money back/, /password|locked out/, /parcel|delivery/];

/** A scripted `/embeddings` with a dimension for each meaning. It answers out of order, as the API allows. */
async function startEmbeddings() {
  const endpoint = { inputs: [], fault: undefined };
  const server = createServer(async (request, response) => {
    const { input } = await json(request);
    endpoint.inputs.push(...input);
    if (endpoint.fault === "hang") return;
    const isOurs = request.url === "/v1/embeddings" && request.headers.authorization === `Bearer ${KEY}`;
    const status = endpoint.fault ?? (isOurs ? (input.join().includes("unreadable") ? 400 : 200) : 404);
    const vectorOf = (text) => [...MEANINGS.map((meaning) => 3 * meaning.test(text)), 0.1];
    const data = input.map((text, index) => ({ index, embedding: vectorOf(text) })).reverse();
    response.writeHead(status).end(JSON.stringify(status === 200 ? { data } : { error: `No, ${KEY}.` }));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return Object.assign(endpoint, { baseURL: `http://127.0.0.1:${server.address().port}/v1/` });
}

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

    async function withMeaning(timeout) {
      const endpoint = await startEmbeddings();
      const warnings = [];
      const { baseURL } = endpoint;
      const { embeddings } = knowledgeSettingsSchema.parse({
        embeddings: { baseURL, model: "m", apiKey: KEY, timeout },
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
      const search = async (query, more?) =>
        (await lookUp(database, tenant, asking({ query, ...more }), meaning)).map(({ key }) => key);
      return { endpoint, warnings, editor, search };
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

    test.each([401, "hang"])("an outage (%s) leaves search by words, and is not waited for again", async (fault) => {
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
    });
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
