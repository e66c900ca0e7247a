/** Variables on which parallel branches have disagreed. Nothing acts on one until somebody has chosen its value. */

import { type Change, type Conflict, flatten } from "../../context/overlay.ts";
import { type Json, type JsonObject, mapValues, own } from "../../contract/json.ts";
import { pathTemplate } from "../../definition/expressions/template.ts";
import { renderAll } from "./compute.ts";
import { behaviourOf } from "./node-behaviour.ts";
import { barredStarterAt } from "./rights.ts";
import type { StepContext } from "./step-context.ts";
import { askPerson } from "./tasks.ts";
import type { Visit } from "./work-state.ts";

export type Conflicts = Record<string, Conflict>;

export function resolutionForm(conflicts: Conflicts): JsonObject {
  const properties = mapValues(conflicts, () => ({}));
  return { type: "object", required: Object.keys(conflicts), properties, additionalProperties: false };
}

/** In a process with approvals, choosing a value may overrule somebody's "no", or change what they have approved. */
function hasApprovals(ctx: StepContext): boolean {
  return Object.values(ctx.definition.nodes).some((node) => behaviourOf(ctx, node).approvalOf?.(ctx, node));
}

/** Opens a `conflict` task, and gives its `data`. */
export function askToResolve(ctx: StepContext, visit: Visit, tag: string, conflicts: Conflicts): Json {
  return askPerson(ctx, visit, tag, () => ({
    kind: "conflict",
    node: visit.node,
    visit: visit.id,
    barredStarter: hasApprovals(ctx) ? barredStarterAt(ctx, visit.node, []) : undefined,
    decisions: ["resolve"],
    details: { conflicts, form: resolutionForm(conflicts) },
  })).data;
}

/** Each variable's value in an answer, which may be a reference. */
export function chosenValues(
  ctx: StepContext,
  visit: Visit,
  tag: string,
  conflicts: Conflicts,
  answer: Json,
): JsonObject {
  const templates = mapValues(conflicts, (_, name) => pathTemplate(["output", name]));
  return renderAll(ctx, visit, tag, templates, { names: { output: answer } });
}

/** The variables in dispute that are among `cites`. That parses expressions, so it is called only if there are any. */
export function conflictsRead(overlays: readonly Change[], cites: () => string[][]): Conflicts {
  if (!overlays.some(({ unsettled = {} }) => Object.values(unsettled).some(Boolean))) return {};
  const { unsettled, conflicts } = flatten(
    overlays.map((one) => ({ unsettled: one.unsettled, conflicts: one.conflicts })),
  );
  const read = cites().filter(([root]) => root === "vars");
  const names = Object.keys(unsettled).filter((name) => unsettled[name] && read.some(([, key = name]) => key === name));
  return Object.fromEntries(names.map((name) => [name, own(conflicts, name) ?? { before: null, branches: {} }]));
}

/** Has a person choose the values, and gives the change that settles them. Undefined if there is nothing to choose. */
export function resolveFirst(
  ctx: StepContext,
  visit: Visit,
  conflicts: Conflicts,
): Required<Pick<Change, "vars" | "unsettled">> | undefined {
  const names = Object.keys(conflicts).join();
  if (names === "") return undefined;
  const answer = askToResolve(ctx, visit, `conflict ${names}`, conflicts);
  const vars = chosenValues(ctx, visit, `chosen ${names}`, conflicts, answer);
  return { vars, unsettled: mapValues(conflicts, () => null) };
}
