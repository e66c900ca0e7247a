/** How long a look-up takes among 100,000 entries, beside the plain SQL for the same question. */
import { KnowledgeEditor } from "../activities/knowledge/editor.ts";
import { lookUp } from "../activities/knowledge/look-up.ts";
import { ENTRY } from "../activities/knowledge/rows.ts";
import { wordQuery } from "../activities/knowledge/word-index.ts";
import { queryWords } from "../activities/logic/knowledge/words.ts";
import type { Database, SqlValue } from "../infra/database/database.ts";
import type { KnowledgeQuery } from "../workflows/contract/knowledge.ts";
import type { Statement } from "../workflows/contract/knowledge-entries.ts";
import { median, percentile, type Row, timed } from "./measure.ts";
import { seeded, zipf } from "./random.ts";

const ENTRIES = 100_000;
const VOCABULARY = 30_000;
const WORDS_IN_ENTRY = 12;
const ROUNDS = 101;
/** The plain statements are slow, and steady. */
const BASELINE_ROUNDS = 11;
const GOAL_MS = 20;
const TENANT = "bench";

const STANDARD = { process: "desk", nodes: ["reply"], cited: [], limit: 20, minConfidence: 0.7, publicOnly: false };
const OFFERED = `from knowledge where tenant = '${TENANT}' and not retired and hundredths >= 70
  and (process = '' or process = 'desk') and (node = '' or node = 'reply')`;

type Asked = Partial<KnowledgeQuery>;

function plainly({ keys, query }: Asked): [string, SqlValue[]] {
  if (query !== undefined) {
    const sql = `select ${ENTRY} ${OFFERED} and words @@ $1::tsquery order by ts_rank(words, $1::tsquery) desc limit 20`;
    return [sql, [wordQuery(queryWords(query), "|")]];
  }
  const pattern = keys?.[0]?.replace("*", "%") ?? "%";
  return [`select ${ENTRY} ${OFFERED} and key like $1 order by hundredths desc, key limit 20`, [pattern]];
}

export async function knowledgeLookUp(database: Database): Promise<Row[]> {
  const random = seeded(1);
  const below = (end: number): number => Math.floor(random() * end);
  const rank = zipf(VOCABULARY, random);
  const text = (words: number, pick: () => number): string =>
    Array.from({ length: words }, () => `w${pick()}`).join(" ");
  const keyOf = (at: number): string => `topic${at % 50}:${at}`;
  const entries = Array.from({ length: ENTRIES }, (_, at): Statement => {
    const place = at % 10 === 0 ? {} : { process: "desk", ...(at % 10 === 1 && { node: "reply" }) };
    const visibility = random() < 0.5 ? "public" : "private";
    return {
      key: keyOf(at),
      value: text(WORDS_IN_ENTRY, rank),
      ...place,
      confidence: (70 + below(31)) / 100,
      visibility,
    };
  });
  await new KnowledgeEditor(database, TENANT).import(entries);

  const kinds: Record<string, () => Asked> = {
    "by default": () => ({}),
    "by key": () => ({ keys: [keyOf(below(ENTRIES))] }),
    "by key prefix": () => ({ keys: [`topic${below(50)}:*`] }),
    "by a search of 20 words": () => ({ query: text(20, rank) }),
    "by 3 of the 10 commonest words": () => ({ query: text(3, () => below(10)) }),
    "by 3 of the 300 commonest words": () => ({ query: text(3, () => below(300)) }),
  };
  const rows: Row[] = [];
  for (const [kind, ask] of Object.entries(kinds)) {
    const ours: number[] = [];
    const plain: number[] = [];
    for (let round = 0; round < ROUNDS; round++) {
      const asked = ask();
      ours.push(
        await timed(async () => {
          const found = await lookUp(database, TENANT, { ...STANDARD, ...asked });
          if (found.length === 0) throw new Error(`Nothing was found for ${JSON.stringify(asked)}.`);
        }),
      );
      if (round < BASELINE_ROUNDS) plain.push(await timed(() => database.query(...plainly(asked))));
    }
    const slow = percentile(ours, 0.95);
    rows.push({
      what: `a look-up ${kind} among ${ENTRIES} entries; the ratio is its 95th percentile to ${GOAL_MS} ms`,
      measured: `${median(ours).toFixed(1)} ms (95th percentile: ${slow.toFixed(1)})`,
      baseline: `${median(plain).toFixed(1)} ms for one plain statement`,
      ratio: slow / GOAL_MS,
      goal: [0, 1],
    });
  }
  return rows;
}
