/** The search of a person at a keyboard, who may type only the start of a word, or one part of "iPhone15". */
import type { Queryable } from "../../infra/database/database.ts";
import { stemsBegunBy, tellingWords } from "../logic/knowledge/words.ts";

const MOST_WORDS = 32;
/** How many stored words that mix letters and digits a search may look for besides its own. */
const MOST_MIXED = 2000;

const partsOf = (word: string): string[] => word.match(/\d+|\D+/g) ?? [];

/** Text for a `tsquery`, or undefined if nothing that was typed is a word. Words hold only letters, marks and digits. */
export async function typedQuery(database: Queryable, tenant: string, typed: string): Promise<string | undefined> {
  const words = [...new Set(tellingWords(typed))].slice(0, MOST_WORDS);
  if (words.length === 0) return undefined;
  const mixed = await mixedWords(database, tenant, words.flatMap(partsOf));
  const begun = (start: string): string => {
    const [stem = start, ...longer] = stemsBegunBy(start);
    const around = mixed.filter((word) => partsOf(word).some((part) => part.startsWith(start)));
    // A stem can be much shorter than its word, so as a prefix it would find too much.
    return `('${start}':*|${[stem, ...longer, ...around].map((word) => `'${word}'`).join("|")})`;
  };
  const wholeOrInParts = (word: string): string =>
    partsOf(word).length === 1 ? begun(word) : `(${begun(word)}|(${partsOf(word).map(begun).join("&")}))`;
  return words.map(wholeOrInParts).join("&");
}

/** The tenant's words in which one of `starts` follows a change from letters to digits or back. */
async function mixedWords(database: Queryable, tenant: string, starts: string[]): Promise<string[]> {
  const pattern = starts.map((start) => (/^\d/.test(start) ? `[^0-9]${start}` : `[0-9]${start}`)).join("|");
  const rows = await database.query<{ word: string }>(
    `select distinct word from knowledge_words where tenant = $1 and word ~ $2 limit ${MOST_MIXED}`,
    [tenant, pattern],
  );
  return rows.map(({ word }) => word);
}
