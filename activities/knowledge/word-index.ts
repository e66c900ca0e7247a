/** What full-text search reads: each entry's words, and how many entries have each word. */
import type { Queryable } from "../../infra/database/database.ts";
import { sha256Of } from "../files/file-system.ts";
import type { Entry } from "../logic/knowledge/entry.ts";
import { type Term, termsOf } from "../logic/knowledge/relevance.ts";
import { entryWords } from "../logic/knowledge/words.ts";

const EVERY_ENTRY = "";

/** A word that no text can hold. It lets the index pass over other tenants and processes without reading their rows. */
export function ownerWord(tenant: string, process: string): string {
  return `@${sha256Of(JSON.stringify([tenant, process])).slice(0, 12)}`;
}

export function indexedWords(tenant: string, entry: Entry): string[] {
  return [ownerWord(tenant, entry.process), ...entryWords(entry)];
}

/** Text for a `tsquery`. Words hold only letters, marks and digits, so none can end its quotes. */
export function wordQuery(words: readonly string[], operator: "&" | "|"): string {
  return `(${words.map((word) => `'${word}'`).join(operator)})`;
}

/** Moves the counts from the entries as they were to the entries as they are. */
export async function countWords(tx: Queryable, tenant: string, were: Entry[], are: Entry[]): Promise<void> {
  const steps = new Map<string, { process: string; word: string; step: number }>();
  const count = (entry: Entry, step: number): void => {
    const { process } = entry;
    for (const word of entry.retired ? [] : [EVERY_ENTRY, ...entryWords(entry)]) {
      const name = `${word} ${process}`;
      steps.set(name, { process, word, step: (steps.get(name)?.step ?? 0) + step });
    }
  };
  for (const entry of were) count(entry, -1);
  for (const entry of are) count(entry, 1);
  const moved = [...steps.values()].filter(({ step }) => step !== 0);
  if (moved.length === 0) return;
  const columns = (rows: typeof moved): [string[], string[]] => [
    rows.map(({ process }) => process),
    rows.map(({ word }) => word),
  ];
  await tx.query(
    `insert into knowledge_words as counted select $1, * from unnest($2::text[], $3::text[], $4::integer[])
     on conflict (tenant, process, word) do update set entries = counted.entries + excluded.entries`,
    [tenant, ...columns(moved), moved.map(({ step }) => step)],
  );
  const fallen = moved.filter(({ step }) => step < 0);
  if (fallen.length === 0) return;
  await tx.query(
    `delete from knowledge_words where tenant = $1 and entries = 0
       and (process, word) in (select * from unnest($2::text[], $3::text[]))`,
    [tenant, ...columns(fallen)],
  );
}

/**
 * The words that some entry of the process has, or some global one, and roughly which share of the table those entries
 * are.
 */
export async function readTerms(
  database: Queryable,
  tenant: string,
  process: string,
  words: string[],
): Promise<{ terms: Term[]; share: number }> {
  const rows = await database.query<{ word: string; entries: number; stored: number }>(
    `select word, sum(entries) as entries, (select reltuples from pg_class where oid = 'knowledge'::regclass) as stored
     from knowledge_words
     where tenant = $1 and process in ('', $2) and word = any($3) group by word`,
    [tenant, process, [EVERY_ENTRY, ...words]],
  );
  const counts = new Map(rows.map(({ word, entries }) => [word, entries]));
  const total = counts.get(EVERY_ENTRY) ?? 0;
  counts.delete(EVERY_ENTRY);
  return { terms: termsOf(counts, total), share: total / Math.max(1, rows[0]?.stored ?? 0) };
}
