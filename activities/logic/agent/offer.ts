/** Which of a node's tools a model is shown, in three tiers: loaded, in the catalogue, and loaded on request. */

import { misconfigured } from "../../../workflows/contract/errors.ts";
import { isObject, type JsonObject } from "../../../workflows/contract/json.ts";
import { excerpt } from "../../../workflows/contract/text.ts";
import type { ToolEntry } from "../../../workflows/definition/common/keys.ts";
import { parametersOf } from "../../../workflows/definition/parameters.ts";
import { type ToolSpec, wireName } from "../answers/chat.ts";
import { splitCamelCase } from "../knowledge/words.ts";
import { countTokens } from "../prompt/tokenizer.ts";
import type { ToolPolicy } from "../tools/policy.ts";

/** All definitions are loaded while they take no more than this share of the prompt's budget. */
const LOADED_SHARE = 0.25;
const CATALOGUE_SHARE = 0.1;
const LOADED_ON_REQUEST = 12;
const SEARCH_RESULTS = 10;

export const SEARCH_TOOLS: ToolSpec = {
  name: "searchTools",
  description: "Finds further tools by keywords.",
  parameters: { type: "object", required: ["query"], properties: { query: { type: "string" } } },
};
export const LOAD_TOOLS: ToolSpec = {
  name: "loadTools",
  description: "Makes further tools callable, by their names.",
  parameters: {
    type: "object",
    required: ["names"],
    properties: { names: { type: "array", items: { type: "string" }, maxItems: LOADED_ON_REQUEST } },
  },
};

/** A tool that the node lists. `spec` is how the model sees it: without the arguments that are bound. */
export interface Listed {
  tool: ToolPolicy;
  entry: ToolEntry;
  spec: ToolSpec;
}

export interface Offer {
  specs: ToolSpec[];
  /** For the prompt, when some tools are not loaded. */
  catalogue: string | undefined;
  tokens: number;
}

/** A tool that several entries name, by itself or through packs, is bound by what each of them says. */
export async function listTools(
  entries: ToolEntry[],
  toolsNamed: (name: string) => Promise<ToolPolicy[]>,
): Promise<Listed[]> {
  const listed = new Map<string, Listed>();
  for (const stated of entries) {
    for (const tool of await toolsNamed(stated.name)) {
      const other = listed.get(tool.name)?.entry ?? { name: "" };
      const entry = other.name === tool.name ? combined(stated, other) : combined(other, stated);
      const parameters = without(parametersOf(tool), Object.keys(entry.bind ?? {}));
      listed.set(tool.name, {
        tool,
        entry,
        spec: { name: wireName(tool.name), description: tool.description ?? "", parameters },
      });
    }
  }
  for (const { tool, entry } of listed.values()) {
    const free = (tool.mustBind ?? []).filter((key) => !Object.hasOwn(entry.bind ?? {}, key));
    if (free.length > 0)
      throw misconfigured("FORBIDDEN", `A model may use ${tool.name} only with a bind for: ${free.join(", ")}.`);
  }
  return [...listed.values()];
}

/** Where only one can hold, as for the value of a bound argument, `closer` wins. */
function combined(wider: ToolEntry, closer: ToolEntry): ToolEntry {
  const [first, second] = [wider.when, closer.when];
  return {
    name: closer.name,
    bind: { ...wider.bind, ...closer.bind },
    when: first && second ? `(${first}\n) && (${second}\n)` : (first ?? second),
    confirm: wider.confirm === true || closer.confirm || wider.confirm,
    load: closer.load ?? wider.load,
  };
}

function without(schema: JsonObject, bound: string[]): JsonObject {
  const { properties, required } = schema;
  return {
    ...schema,
    ...(isObject(properties) && {
      properties: Object.fromEntries(Object.entries(properties).filter(([key]) => !bound.includes(key))),
    }),
    ...(Array.isArray(required) && { required: required.filter((key) => !bound.includes(String(key))) }),
  };
}

function tokensOf(specs: ToolSpec[]): number {
  return specs.length === 0 ? 0 : countTokens(JSON.stringify(specs));
}

function oneLiner({ name, description }: ToolSpec): string {
  const [sentence = ""] = description.trim().split(/(?<=[.!?])\s|(?<=[。！？])|\n/);
  return sentence ? `${name}: ${excerpt(sentence, 120)}` : name;
}

export function offerOf(listed: Listed[], requested: string[], budgetTokens: number): Offer {
  const allTokens = tokensOf(listed.map(({ spec }) => spec));
  const standard = allTokens <= budgetTokens * LOADED_SHARE ? "always" : "onRequest";
  const recent = requested.slice(-LOADED_ON_REQUEST);
  const deferred = listed.filter(({ entry }) => (entry.load ?? standard) === "onRequest").map(({ spec }) => spec);
  const specs = listed.map(({ spec }) => spec).filter((spec) => !deferred.includes(spec) || recent.includes(spec.name));
  if (deferred.length === 0) return { specs, catalogue: undefined, tokens: allTokens };

  // The catalogue is the same in every turn, so that it does not break a provider's prefix cache.
  const room = Math.min(budgetTokens, Math.max(allTokens, budgetTokens * LOADED_SHARE)) * CATALOGUE_SHARE;
  const listing = [deferred.map(oneLiner).join("\n"), deferred.map(({ name }) => name).join(", ")].find(
    (text) => countTokens(text) <= room,
  );
  const catalogue = `There are ${deferred.length} further tools. Find them with searchTools, and load them with loadTools.${listing ? `\n${listing}` : ""}`;
  specs.unshift(SEARCH_TOOLS, LOAD_TOOLS);
  return { specs, catalogue, tokens: tokensOf(specs) };
}

const segmenter = new Intl.Segmenter("en", { granularity: "word" });

function wordsOf(text: string): Set<string> {
  const spaced = splitCamelCase(text).replace(/[_.-]/g, " ").toLowerCase();
  return new Set(
    [...segmenter.segment(spaced)]
      .filter(({ isWordLike }) => isWordLike)
      .map(({ segment }) => segment.replace(/(?<=\w{3})s$/, "")),
  );
}

/** One line for each of the best matches. A word counts for more the fewer tools have it, and double in a name. */
export function searchTools(listed: Listed[], query: string): string {
  const wanted = [...wordsOf(query)];
  const indexed = listed.map(({ tool, spec }) => ({
    spec,
    name: wordsOf(tool.name),
    text: wordsOf(`${tool.name} ${spec.description}`),
  }));
  const weights = wanted.map((word) => 1 / Math.max(1, indexed.filter(({ text }) => text.has(word)).length));
  const scored = indexed.map(({ spec, name, text }) => ({
    spec,
    score: wanted.reduce(
      (sum, word, at) => sum + (Number(name.has(word)) + Number(text.has(word))) * (weights[at] ?? 0),
      0,
    ),
  }));
  const best = scored
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .slice(0, SEARCH_RESULTS);
  return best.map(({ spec }) => oneLiner(spec)).join("\n") || "No tool matches. Try other words.";
}
