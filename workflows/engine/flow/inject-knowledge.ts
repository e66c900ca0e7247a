/** Gives a visit its KNOWLEDGE layer. */

import type { Change } from "../../context/overlay.ts";
import { StepwellError } from "../../contract/errors.ts";
import { isEqual, type Json, toJson, valueAt } from "../../contract/json.ts";
import { INJECTED_FROM, KEY_CHARS, type KnowledgeQuery, type Known } from "../../contract/knowledge.ts";
import { asText, excerpt } from "../../contract/text.ts";
import { regionOpenedBy } from "../../definition/graph.ts";
import { nodeOf } from "../../definition/lookup.ts";
import type { Node } from "../../definition/schema.ts";
import { citedKeys, poolNodes, usesKnowledge } from "../../definition/uses.ts";
import { branchOf, commitChange, lineage, overlaysOf } from "../core/branches.ts";
import { evaluate } from "../core/compute.ts";
import type { JournalRecord } from "../core/journal.ts";
import { knowledgeOf, outputOf } from "../core/layers.ts";
import { emit, type StepContext } from "../core/step-context.ts";
import { ask, forget, once } from "../core/work.ts";
import type { Visit } from "../core/work-state.ts";

const QUERY_CHARS = 1000;
const PROMPTS_CHARS = 4000;
const MOST_KEYS = 100;
const REMEMBERED_KEYS = 500;

/** The record of the change, if the layer has changed. */
export function injectKnowledge(ctx: StepContext, visit: Visit, node: Node): JournalRecord | undefined {
  const { state, definition } = ctx;
  // A split looks up for all its branches.
  if (
    regionOpenedBy(definition, visit.node) && !node.knowledge
      ? poolNodes(definition).length === 0
      : !usesKnowledge(definition, visit.node)
  )
    return undefined;
  // The target of a send-back has what it had the first time, unless that was lost.
  if (Number(visit.working.data._degradationLevel ?? 3) < 3) return undefined;
  const change = node.knowledge ? selection(ctx, visit, node.knowledge) : pool(ctx, visit);
  if (!change) return undefined;

  const branch = branchOf(state, visit.branch);
  const entries = (change.knowledge ?? change.selected?.entries ?? []).map(({ value, visibility, ...entry }) => entry);
  const record = emit(ctx, "knowledge.injected", { node: visit.node, visit: visit.id }, { entries });
  commitChange(ctx, branch, record, change);
  return record;
}

/** One look-up, for one node or for several. What it finds counts as injected. */
export function lookUp(ctx: StepContext, visit: Visit, tag: string, query: Partial<KnowledgeQuery>): Known[] {
  const { state, definition } = ctx;
  const { entries } = ask(ctx, visit, tag, () => ({
    type: "knowledge",
    request: {
      process: definition.name,
      nodes: [visit.node],
      cited: [],
      limit: state.settings.limits.knowledgeEntries,
      minConfidence: INJECTED_FROM,
      publicOnly: false,
      ...toJson(query),
    },
    summary: `${visit.node}: look knowledge up`,
  }));
  const keys = entries.map(({ key }) => key);
  state.knowledge.injected = [...new Set([...keys, ...state.knowledge.injected])].slice(0, REMEMBERED_KEYS);
  return entries;
}

/** The nodes' prompts, the input and the previous output say what the work is about. */
function unaskedFor({ state, definition }: StepContext, visit: Visit, nodes: string[]): KnowledgeQuery["unasked"] {
  const prompts = [...new Set([visit.node, ...nodes])].map((id) =>
    String(valueAt(toJson(nodeOf(definition, id)), ["prompt"]) ?? "").replace(/\{\{[^{}]*\}\}/g, " "),
  );
  const previous = outputOf(overlaysOf(state, visit.branch), visit.working.previous);
  const about = [excerpt(prompts.join("\n"), PROMPTS_CHARS), state.input, previous];
  return { about, tokens: state.settings.limits.knowledgeTokens };
}

function pool(ctx: StepContext, visit: Visit): Change | undefined {
  const { state, definition } = ctx;
  const branch = branchOf(state, visit.branch);
  const isFresh = lineage(branch.id).some((id) => branchOf(state, id).knownAt === state.knowledge.epoch);
  if (isFresh && !visit.results.knowledge && !visit.waiting.knowledge) return undefined;
  const askedAt = once(visit, "knowledge asked", () => state.knowledge.epoch);
  const nodes = poolNodes(definition);
  const cited = [...new Set(nodes.flatMap((node) => citedKeys(definition, node)))];
  const knowledge = lookUp(ctx, visit, "knowledge", { nodes, cited, unasked: unaskedFor(ctx, visit, nodes) });
  forget(ctx, visit, ["knowledge", "knowledge asked"]);
  branch.knownAt = askedAt;
  const before = overlaysOf(state, branch.id).findLast((overlay) => overlay.knowledge)?.knowledge ?? [];
  return isEqual(before, knowledge) ? undefined : { knowledge };
}

function selection(ctx: StepContext, visit: Visit, wanted: NonNullable<Node["knowledge"]>): Change | undefined {
  const { limit, minConfidence, visibility } = wanted;
  if (limit === 0) return undefined;
  const templates = toJson({ keys: wanted.keys, query: wanted.query });
  const given = evaluate(ctx, visit, "knowledge query", { kind: "inline", templates, mostChars: QUERY_CHARS });
  const { keys, literal } = keysFrom(wanted.keys ?? [], given.keys ?? []);
  const entries = lookUp(ctx, visit, "knowledge", {
    keys: wanted.keys === undefined ? undefined : keys,
    query: wanted.query === undefined ? undefined : asText(given.query ?? ""),
    cited: [...citedKeys(ctx.definition, visit.node), ...literal],
    ...((wanted.keys ?? wanted.query ?? limit) === undefined && { unasked: unaskedFor(ctx, visit, [visit.node]) }),
    limit,
    minConfidence,
    publicOnly: visibility === "public",
  });
  forget(ctx, visit, ["knowledge", "knowledge query"]);
  const before = knowledgeOf(ctx, overlaysOf(ctx.state, visit.branch), visit.node);
  return isEqual(before, entries) ? undefined : { selected: { node: visit.node, entries } };
}

/**
 * Only a `*` that the definition itself ends a key with is a wildcard, or a customer whose id is "*" would be shown
 * every customer's entries. Any other key that ends in one is `literal`.
 */
function keysFrom(templates: string | string[], rendered: Json): { keys: string[]; literal: string[] } {
  const values = typeof templates === "string" ? [rendered] : [rendered].flat();
  const found = { keys: [] as string[], literal: [] as string[] };
  for (const [at, template] of [templates].flat().entries()) {
    const keys = [values[at] ?? []].flat().flatMap((key) => (key === null ? [] : asText(key).trim()));
    // No entry has a longer key.
    for (const key of keys.filter(({ length }) => length <= KEY_CHARS))
      found[key.endsWith("*") && !template.endsWith("*") ? "literal" : "keys"].push(key);
  }
  if (found.keys.length + found.literal.length > MOST_KEYS)
    throw new StepwellError("TOO_LARGE", `knowledge.keys may give ${MOST_KEYS} keys at most.`);
  return found;
}
