/** An author's opinions and experiences, as knowledge entries. */
import { z } from "zod";
import type { KnowledgeReading, Statement, ToolKnowledge } from "../../../client/index.ts";
import { digestOf } from "../media/blocks.ts";
import { chunksOf } from "./chunks.ts";
import { type Article, everyItem, type Visibility } from "./library.ts";
import { sentencesIn } from "./prose.ts";
import { isExperience, isOpinion } from "./statements.ts";

export const MEMORY_KINDS = ["opinion", "experience"] as const;

const valueSchema = z.object({ kind: z.enum(MEMORY_KINDS), text: z.string(), source: z.string() });

/** `source` is a chunk's id, or `told/HASH` for what the author stated directly. */
export type Memory = z.infer<typeof valueSchema> & { visibility: Visibility };

export function keyOf({ kind, source }: Memory): string {
  return `${kind}:${source}`;
}

export function statementOf(memory: Memory): Statement {
  const { visibility, ...value } = memory;
  return { key: keyOf(memory), value, visibility };
}

/** Keeps what the author tells directly, and gives its key. */
export async function remember(knowledge: ToolKnowledge, told: Omit<Memory, "source">): Promise<string> {
  const memory = { ...told, source: `told/${digestOf(told.text).slice(0, 6)}` };
  await knowledge.import([statementOf(memory)]);
  return keyOf(memory);
}

export function isMemoryKey(key: string): boolean {
  return MEMORY_KINDS.some((kind) => key.startsWith(`${kind}:article-`) || key.startsWith(`${kind}:told/`));
}

/** An experience keeps its whole chunk, since the sentences around it tell the rest. Quotations are nobody's memory. */
export function memoriesIn(article: Article): Memory[] {
  const { visibility } = article;
  return chunksOf(article).flatMap(({ id: source, text }) => {
    const sentences = sentencesIn(text);
    const told = {
      opinion: sentences.filter(isOpinion).join(" "),
      experience: sentences.some(isExperience) ? text : "",
    };
    return MEMORY_KINDS.filter((kind) => told[kind]).map((kind) => ({ kind, text: told[kind], source, visibility }));
  });
}

/** Those that are still trusted, in the order of their keys. */
export async function memoriesOf(knowledge: KnowledgeReading, visibility?: Visibility): Promise<Memory[]> {
  const entries = await everyItem((page) => knowledge.list({ status: "active", visibility, ...page }));
  return entries
    .sort((a, b) => (a.key < b.key ? -1 : 1))
    .flatMap(({ value, visibility }) => {
      const { data } = valueSchema.safeParse(value);
      return data ? { ...data, visibility } : [];
    });
}
