/** Choosing examples among 100,000 reviewed cases in PostgreSQL. The time of the embedding endpoint is left out. */
import { sqlCases } from "../../activities/learning/case-store.ts";
import { LibraryStore } from "../../activities/learning/library-store.ts";
import { learningPort } from "../../activities/logic/learning/learning.ts";
import { Search, wordsIn } from "../../activities/logic/learning/search.ts";
import { cosine, pack } from "../../activities/logic/learning/vectors.ts";
import type { Database } from "../../infra/database/database.ts";
import { ANY, compared, median, percentile, type Row, timed } from "../measure.ts";
import { seeded } from "../random.ts";
import { withRig } from "../rig.ts";
import { embedderFor, readTickets, shuffled } from "./tickets.ts";

const CASES = 100_000;
const QUESTIONS = 200;
const COMPARED_EXACTLY = 20;
const ROWS_AT_ONCE = 2000;
const GOAL_MS = 50;
const OF = { tenant: "default", process: "triage", node: "classify" };

type Made = { text: string; vector: string; signs: string };

async function store(database: Database, cases: Made[], embedder: string): Promise<void> {
  for (let at = 0; at < cases.length; at += ROWS_AT_ONCE) {
    const some = cases.slice(at, at + ROWS_AT_ONCE);
    await database.query(
      `insert into cases (uid, tenant, process, node, visit, setup, answer, digest, precedents, text, words, embedder, vector, signs, label, is_right, revision)
       select 'bench', $1, $2, $3, 1, '', '{}', '', '[]', text, words, $4, vector, signs, '{"team":"billing"}', true, $5::bigint + rank
       from unnest($6::text[], $7::text[], $8::text[], $9::text[]) with ordinality as made (text, words, vector, signs, rank)`,
      [
        ...[OF.tenant, OF.process, OF.node, embedder, at],
        ...[some.map(({ text }) => text), some.map(({ text }) => wordsIn(text).join(" "))],
        ...[some.map(({ vector }) => vector), some.map(({ signs }) => signs)],
      ],
    );
  }
  await database.script("analyze cases");
}

export async function choosing(): Promise<Row[]> {
  const tickets = readTickets();
  const embedder = tickets.length > 0 && (await embedderFor(tickets));
  if (!embedder) return [];
  const texts = shuffled(tickets, seeded(1)).map(({ text }) => text);
  const vectors = (await embedder.embed(texts)) ?? [];
  // Each ticket is there about eight times, each with a number of its own and a little noise on its embedding.
  const cases = Array.from({ length: CASES }, (_, at): Made => {
    const from = QUESTIONS + (at % (texts.length - QUESTIONS));
    const noisy = (vectors[from] ?? []).map(
      (part, dimension) => part + 0.02 * Math.sin(at * 12.9898 + dimension ** 2 * 78.233 * (at + 1)),
    );
    return { text: `${texts[from]} ${at}`, ...pack(noisy) };
  });
  return withRig(async ({ stores: { database } }) => {
    await store(database, cases, embedder.name);
    const stores = { cases: sqlCases(database), libraries: new LibraryStore(database), search: new Search(), embedder };
    const port = learningPort(stores, { ...OF, uid: "asking" });
    const ask = (text = ""): ReturnType<typeof port.similar> => port.similar({ node: OF.node, text, group: undefined });
    const loading = await timed(() => ask(texts[0]));
    const times: number[] = [];
    for (const text of texts.slice(0, QUESTIONS)) times.push(await timed(() => ask(text)));

    const exactTimes: number[] = [];
    let found = 0;
    for (const [at, vector] of vectors.slice(0, COMPARED_EXACTLY).entries()) {
      let best = -1;
      exactTimes.push(
        await timed(() => (best = cases.reduce((most, one) => Math.max(most, cosine(vector, one.vector) ?? -1), -1))),
      );
      found += Number((await ask(texts[at])).neighbours.some(({ byMeaning }) => byMeaning === best));
    }
    return [
      compared(
        `choosing among ${CASES}, median`,
        "ms",
        median(times),
        ["comparing with every case", median(exactTimes)],
        ANY,
      ),
      compared("the same, 95th percentile", "ms", percentile(times, 0.95), ["the goal", GOAL_MS], [0, 1]),
      compared("a worker's first, which reads the index", "ms", loading, ["a later one", median(times)], ANY),
      compared("the nearest of all was on the shortlist", "times", found, ["asked", COMPARED_EXACTLY], ANY),
    ];
  });
}
