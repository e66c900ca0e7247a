import type { Writes } from "../context/merge.ts";
import { type Change, flatten, type Mount } from "../context/overlay.ts";
import { isValueRef } from "../contract/files.ts";
import { fingerprint } from "../contract/hash.ts";
import { type Json, type JsonObject, mapValues, own } from "../contract/json.ts";
import { listed } from "../contract/text.ts";
import type { NodeOf } from "../definition/schema.ts";
import {
  askToResolve,
  type Branch,
  branchOf,
  type Conflicts,
  childId,
  chosenValues,
  compute,
  converse,
  filesOf,
  type NodeBehaviour,
  outputOf,
  overlaysOf,
  pathHashOf,
  resolutionForm,
  type StepContext,
  type Visit,
  varsOf,
} from "../engine/node-api.ts";

type Arrived = Record<string, Branch>;

export const join: NodeBehaviour<NodeOf<"join">> = {
  perform(ctx, visit, node) {
    const { state } = ctx;
    const names = branchOf(state, visit.branch).region?.branches ?? [];
    const arrived: Arrived = Object.fromEntries(
      names.map((name) => [name, branchOf(state, childId(visit.branch, name))]),
    );
    const output = mapValues(arrived, ({ overlay, at }) =>
      outputOf([overlay], at.kind === "arrived" ? at.previous : null),
    );

    const writes = writesOf(ctx, visit, arrived);
    const merged = compute(ctx, visit, "merge", () => ({
      operation: { kind: "merge" },
      data: writes,
    }));
    const conflicts: Conflicts = Object.fromEntries(
      Object.entries(writes).flatMap(([name, { before, branches }]) =>
        name in merged ? [] : [[name, { before, branches }]],
      ),
    );
    const disputed = Object.keys(conflicts);
    if (disputed.length > 0 && node.onConflict === "fail") {
      const error = {
        code: "MERGE_CONFLICT",
        message: `The branches of "${visit.node}" disagree on ${listed(disputed)}.`,
      };
      return { output, next: { ending: { status: "failed", error } } };
    }

    const settled = disputed.length > 0 ? settle(ctx, visit, node, conflicts) : {};
    const open = Object.fromEntries(Object.entries(conflicts).filter(([name]) => !(name in settled)));
    const change = combine(ctx, visit, arrived);
    change.vars = { ...merged, ...settled };
    // What one branch has left in dispute stays so, whatever another has written.
    const inner = Object.values(arrived).flatMap(({ overlay }) =>
      Object.entries(overlay.unsettled).filter(([, at]) => at),
    );
    change.unsettled = {
      ...change.unsettled,
      ...mapValues(conflicts, (_, name) => (name in open ? visit.node : null)),
      ...Object.fromEntries(inner),
    };
    if (Object.keys(open).length > 0) change.conflicts = { ...change.conflicts, ...open };
    return {
      output,
      next: { route: node.next },
      change,
      stamps: { _mergedConflicts: Object.entries(open).map(([variable, conflict]) => ({ variable, ...conflict })) },
      ...(disputed.length > 0 && {
        reason: `branches disagreed on ${listed(disputed)} (${node.onConflict ?? "defer"})`,
      }),
    };
  },
};

function writesOf({ state, definition }: StepContext, visit: Visit, arrived: Arrived): Record<string, Writes> {
  const before = varsOf(definition, overlaysOf(state, visit.branch));
  const writes: Record<string, Writes> = {};
  for (const [branch, { overlay }] of Object.entries(arrived)) {
    for (const [name, value] of Object.entries(overlay.vars)) {
      writes[name] ??= { rule: own(definition.vars, name)?.merge ?? null, before: before[name] ?? null, branches: {} };
      writes[name].branches[branch] = value;
    }
  }
  return writes;
}

/** Everything but the variables: no two branches can have made the same output, visit or entry. */
function combine({ state }: StepContext, visit: Visit, arrived: Arrived): Change {
  const { nodes, livePath, history, unsettled, conflicts, error, kept } = flatten(
    Object.values(arrived).map(({ overlay }) => overlay),
  );
  const change: Change = {
    nodes,
    history,
    unsettled,
    pathHash: fingerprint([
      pathHashOf(overlaysOf(state, visit.branch)),
      mapValues(arrived, ({ overlay }) => overlay.pathHash),
    ]),
    livePath: mapValues(livePath, (visitRef) => ({ ...visitRef, via: [visit.id, ...(visitRef.via ?? [])] })),
  };
  if (error !== undefined) change.error = error;
  if (conflicts) change.conflicts = conflicts;
  if (kept) change.kept = kept;
  const mounts = Object.entries(arrived).flatMap(([name, { overlay }]): Mount[] =>
    (overlay.files ?? []).map(({ at, folder }) => ({ at: `${name}/${at}`, folder })),
  );
  if (mounts.length > 0) change.files = [...filesOf(overlaysOf(state, visit.branch)), ...mounts];
  return change;
}

const MERGE_PROMPT =
  "Steps that ran side by side proposed different values for the same variables. By variable and step, they are:\n" +
  "{{ working._conflicts }}\nFor each variable, give the one value that it should have.";

/** The types that the branches gave. Without them, a small model answers with the whole conflict as the value. */
function schemaLike({ branches }: Conflicts[string]): JsonObject {
  const values = Object.values(branches);
  if (values.some(isValueRef)) return {};
  const typeOf = (value: Json): string => (value === null ? "null" : Array.isArray(value) ? "array" : typeof value);
  const [type = "null", ...others] = new Set(values.map(typeOf));
  return { type: others.length > 0 ? [type, ...others] : type };
}

/** The values that a model or a person chose. None when the conflicts are deferred. */
function settle(ctx: StepContext, visit: Visit, node: NodeOf<"join">, conflicts: Conflicts): JsonObject {
  if (node.onConflict !== "agent" && node.onConflict !== "human") return {};
  const chosen =
    node.onConflict === "human"
      ? askToResolve(ctx, visit, "conflict", conflicts)
      : converse(ctx, visit, {
          question: {
            prompt: MERGE_PROMPT,
            output: { ...resolutionForm(conflicts), properties: mapValues(conflicts, schemaLike) },
          },
          working: { _conflicts: mapValues(conflicts, ({ branches }) => branches) },
        });
  return chosenValues(ctx, visit, "settled", conflicts, chosen);
}
