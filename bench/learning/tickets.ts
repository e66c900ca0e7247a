/** Banking77's questions as tickets for examples/triage, and their embeddings. */
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { embed } from "../../activities/knowledge/embeddings/endpoint.ts";
import type { Embedder } from "../../activities/logic/learning/search.ts";
import { say } from "../../client/cli/common/output.ts";
import { hashOf } from "../../workflows/contract/hash.ts";

export type Ticket = { text: string; team: string };

export const TRIAGE = readFileSync(new URL("../../examples/triage/processes/triage.yaml", import.meta.url), "utf8");

const TEXTS_AT_ONCE = 100;

/** None, with a line that says so, unless `STEPWELL_DATA` names a folder with `banking77/` in it. */
export function readTickets(): Ticket[] {
  const folder = process.env.STEPWELL_DATA;
  if (!folder) say("Set STEPWELL_DATA to a folder that holds banking77/train.csv and test.csv.");
  return (folder ? ["train.csv", "test.csv"] : []).flatMap((file) =>
    parse<{ text: string; category: string }>(readFileSync(join(folder ?? "", "banking77", file)), {
      columns: true,
    }).map(({ text, category }) => ({ text: text.trim(), team: category })),
  );
}

export function shuffled<T>(items: readonly T[], random: () => number): T[] {
  return items
    .map((item) => ({ item, place: random() }))
    .sort((a, b) => a.place - b.place)
    .map(({ item }) => item);
}

/** Asks the model at `STEPWELL_EMBEDDINGS_URL` once for each text. With `STEPWELL_BENCH_CACHE`, once for all runs. */
export async function embedderFor(tickets: Ticket[]): Promise<Embedder | undefined> {
  const { STEPWELL_EMBEDDINGS_URL: baseURL, STEPWELL_EMBEDDINGS_MODEL: model = "default" } = process.env;
  if (!baseURL) return void say("Set STEPWELL_EMBEDDINGS_URL to an OpenAI-compatible endpoint.");
  const cache = process.env.STEPWELL_BENCH_CACHE;
  const settings = { baseURL, model, minSimilarity: 0.3, timeout: "1m" };
  const vectors = new Map<string, number[]>();
  for (let at = 0; at < tickets.length; at += TEXTS_AT_ONCE) {
    const texts = tickets.slice(at, at + TEXTS_AT_ONCE).map(({ text }) => text);
    const file = cache && join(cache, `${hashOf([model, texts])}.json`);
    const isKept = file && existsSync(file);
    const made: number[][] = isKept
      ? JSON.parse(readFileSync(file, "utf8"))
      : (await embed(settings, texts, 600_000)).vectors;
    if (file && !isKept) {
      mkdirSync(cache, { recursive: true });
      writeFileSync(file, JSON.stringify(made));
    }
    for (const [index, text] of texts.entries()) vectors.set(text, made[index] ?? []);
  }
  const vectorOf = (text: string): number[] => {
    const vector = vectors.get(text);
    if (!vector) throw new Error(`The engine asked for the embedding of a text that is no ticket: ${text}`);
    return vector;
  };
  return { name: model, minSimilarity: settings.minSimilarity, embed: async (texts) => texts.map(vectorOf) };
}
