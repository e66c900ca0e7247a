import type { Database } from "../../infra/database/database.ts";
import { DEFAULT_TENANT } from "../../workflows/contract/instance.ts";
import type { Statement } from "../../workflows/contract/knowledge-entries.ts";
import { KnowledgeEditor } from "./editor.ts";

/** For a scenario's throwaway database: `seeds` become all that is known, so that no run learns from another. */
export async function seedKnowledge(database: Database, process: string, seeds: Statement[] = []): Promise<void> {
  await database.script("delete from knowledge; delete from knowledge_words");
  const placed = seeds.map((seed) => (seed.scope === "global" ? seed : { ...seed, process: seed.process ?? process }));
  await new KnowledgeEditor(database, DEFAULT_TENANT).import(placed);
}
