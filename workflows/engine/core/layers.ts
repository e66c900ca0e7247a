/** What a visit sees: its six layers, and the scope of its expressions. */

import { applyFold, type Entry, foldFor } from "../../context/history.ts";
import type { Mount, Overlay, Working } from "../../context/overlay.ts";
import { narrow } from "../../context/scope.ts";
import { type Json, type JsonObject, mapValues, own, toJson } from "../../contract/json.ts";
import { KNOWLEDGE_SCOPES, type Known } from "../../contract/knowledge.ts";
import { TIME_SETTINGS } from "../../definition/expressions/runtime/hidden-names.ts";
import type { Definition } from "../../definition/schema.ts";
import { citedKeys } from "../../definition/uses.ts";
import { historyBudget, overlaysOf } from "./branches.ts";
import { behaviourOf } from "./node-behaviour.ts";
import { type Instance, isoTime, type StepContext } from "./step-context.ts";
import type { Visit } from "./work-state.ts";

export function systemOf(instance: Pick<Instance, "behaviours" | "definition">, nodeId: string | undefined): string {
  const { definition } = instance;
  const node = own(definition.nodes, nodeId ?? "");
  return [definition.system, node && behaviourOf(instance, node).systemOf?.(node)].filter(Boolean).join("\n\n");
}

export function varsOf(definition: Definition, overlays: readonly Overlay[]): JsonObject {
  const initial = mapValues(definition.vars ?? {}, (variable) => variable.initial ?? null);
  return Object.assign(initial, ...overlays.map(({ vars }) => vars));
}

export function outputOf(overlays: readonly Overlay[], node: string | null): Json {
  if (node === null) return null;
  return overlays.findLast(({ nodes }) => Object.hasOwn(nodes, node))?.nodes[node] ?? null;
}

/** Overlays can pass the budget together, or while a summary is being written. Then they are folded for the view. */
export function historyOf(instance: Instance, overlays: readonly Overlay[]): Entry[] {
  const history = overlays.flatMap((overlay) => overlay.history);
  return applyFold(history, foldFor(history, historyBudget(instance)));
}

/** The KNOWLEDGE layer of a node. Of two entries with one key, it has the narrower. */
export function knowledgeOf({ definition, state }: Instance, overlays: readonly Overlay[], node: string): Known[] {
  if (own(definition.nodes, node)?.knowledge) {
    const selected = overlays.findLast((overlay) => overlay.selected)?.selected;
    return selected?.node === node ? selected.entries : [];
  }
  const pool = overlays.findLast(({ knowledge }) => knowledge)?.knowledge ?? [];
  const seen = pool.filter((entry) => (entry.node ?? node) === node);
  const width = ({ scope }: Known): number => KNOWLEDGE_SCOPES.indexOf(scope);
  const entries = seen.filter((entry) => !seen.some((other) => other.key === entry.key && width(other) > width(entry)));
  const cited = citedKeys(definition, node);
  const rank = (entry: Known): number => (cited.includes(entry.key) ? 0 : entry.node ? 1 : 2);
  return entries.sort((a, b) => rank(a) - rank(b)).slice(0, state.settings.limits.knowledgeEntries);
}

/**
 * The part of it that a prompt gets unasked. `reads` is how an author limits what a model sees, so it also holds back the
 * private entries that were meant for no node in particular.
 */
export function promptKnowledgeOf(instance: Instance, overlays: readonly Overlay[], id: string): Known[] {
  const node = own(instance.definition.nodes, id);
  const entries = knowledgeOf(instance, overlays, id);
  if (!node || node.knowledge || !behaviourOf(instance, node).limitsReads?.(node)) return entries;
  return entries.filter((entry) => entry.visibility === "public" || entry.node === id);
}

/** What a node has put aside on its latest visit on the live path. */
export function keptBy(overlays: readonly Overlay[], node: string): Json | undefined {
  return own(overlays.findLast(({ kept }) => own(kept, node) !== undefined)?.kept, node);
}

export function filesOf(overlays: readonly Overlay[]): Mount[] {
  return overlays.findLast(({ files }) => files)?.files ?? [];
}

export function workingLayer(overlays: readonly Overlay[], { previous, data }: Working): JsonObject {
  const output = outputOf(overlays, previous);
  // A join's output is its branches' outputs, which WORKING also gives under a name of their own.
  return { previous: output, ...data, ...("_mergedConflicts" in data && { _mergedOutputs: output }) };
}

/** What a visit knows that the context does not yet: its output, its writes, a message under test. */
export interface Extra {
  names?: JsonObject;
  /** Laid over the context, as if the visit had finished. */
  overlay?: Overlay;
  /** How much of each resulting value may stay inline, if not the usual amount. */
  inlineBytes?: number;
}

/** Where expressions are read from: a visit, or a node as if it were entered now. */
export type Viewpoint = Pick<Visit, "branch" | "node" | "working" | "item">;

/** A place at which no visit is open, so WORKING is empty. Without a node it is the branch as a whole. */
export function viewpointAt(branch: string, node: string = ""): Viewpoint {
  return { branch, node, working: { previous: null, data: {} } };
}

export function pathHashOf(overlays: readonly Overlay[]): string {
  return overlays.findLast(({ pathHash }) => pathHash)?.pathHash ?? "";
}

/** The part of a visit's scope that `cites` can see. */
export function scopeOf(ctx: StepContext, visit: Viewpoint, cites: readonly string[][], extra: Extra = {}): JsonObject {
  const { definition, state } = ctx;
  const entered = overlaysOf(state, visit.branch);
  const overlays = extra.overlay ? [...entered, extra.overlay] : entered;
  const keysUnder = (root: string, all: () => string[]): string[] => {
    const keys = cites.filter(([first]) => first === root).map(([, key]) => key);
    return keys.includes(undefined) ? all() : keys.filter((key) => key !== undefined);
  };
  const byNode = (root: string, read: (node: string) => Json): JsonObject =>
    Object.fromEntries(keysUnder(root, () => Object.keys(definition.nodes)).map((node) => [node, read(node)]));
  const roots: Record<string, () => Json> = {
    input: () => state.input,
    // A variable that only some `set` names is null until that has run.
    vars: () => ({
      ...Object.fromEntries(keysUnder("vars", () => []).map((name) => [name, null])),
      ...varsOf(definition, overlays),
    }),
    working: () => ({ _retryCount: 0, _feedback: null, ...workingLayer(entered, visit.working) }),
    // A key that no entry has is null.
    knowledge: () =>
      Object.fromEntries([
        ...cites.flatMap(([root, key]) => (root === "knowledge" && key !== undefined ? [[key, null]] : [])),
        ...knowledgeOf(ctx, entered, visit.node).map(({ key, value }) => [key, value]),
      ]),
    item: () => visit.item?.value ?? null,
    index: () => visit.item?.index ?? null,
    nodes: () => byNode("nodes", (node) => outputOf(overlays, node)),
    visits: () => byNode("visits", (node) => own(state.flow.visits, node) ?? 0),
    instance: () => ({ id: state.identity.id, startedBy: state.startedBy, startedAt: state.startedAt }),
    now: () => isoTime(ctx.now),
    [TIME_SETTINGS]: () => toJson({ timeZone: definition.timeZone, calendar: definition.calendar }),
    error: () => overlays.findLast(({ error }) => error !== undefined)?.error ?? null,
  };
  const scope: JsonObject = { ...extra.names };
  for (const [root = ""] of cites) scope[root] ??= own(roots, root)?.() ?? null;
  return narrow(scope, cites);
}
