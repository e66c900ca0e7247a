/** Evaluates in the workflow when the values are at hand, and through an `evaluate` effect when that takes files or a worker. */
import { citesOf, narrow } from "../../context/scope.ts";
import { REF_BYTES } from "../../context/values.ts";
import { hasValueRef, isValueRef } from "../../contract/files.ts";
import { type Json, type JsonObject, jsonBytes, valueAt } from "../../contract/json.ts";
import { expression } from "../../definition/expressions/expression.ts";
import { expressionsIn, soleExpression } from "../../definition/expressions/template.ts";
import { type Job, needsWorker, type Operation, runJob } from "./jobs.ts";
import { type Extra, scopeOf, type Viewpoint } from "./layers.ts";
import type { StepContext } from "./step-context.ts";
import { ask, once } from "./work.ts";
import type { Visit, Work } from "./work-state.ts";

type Computation = Pick<Job, "operation" | "data"> & { inlineBytes?: number };

/** Computes once for each `tag`. Values in the result may be references. */
export function compute(ctx: StepContext, work: Work, tag: string, make: () => Computation): JsonObject {
  const { inlineValueBytes, nestingLevels } = ctx.state.settings.limits;
  const jobOf = (): Job => ({ inlineBytes: inlineValueBytes, nestingLevels, ...make() });
  if (!work.results[tag] && !work.waiting[tag]) {
    const job = jobOf();
    const result = needsContent(job) || needsWorker(job) ? undefined : runJob(job);
    const fits = (value: Json): boolean => jsonBytes(value) <= Math.max(job.inlineBytes, REF_BYTES);
    if (result && Object.values(result).every(fits)) return once(work, tag, () => result);
  }
  return ask(ctx, work, tag, () => ({
    type: "evaluate",
    request: jobOf(),
    summary: `evaluate ${tag} over stored values`,
  }));
}

function needsContent({ operation, data }: Job): boolean {
  if (!hasValueRef(data)) return false;
  return operation.kind !== "render" || !onlyPassesAlong(operation.templates, data);
}

/** Whether each reference that a template touches is only named whole, so that its content is not needed. */
function onlyPassesAlong(template: Json, scope: JsonObject): boolean {
  if (typeof template === "object" && template !== null)
    return Object.values(template).every((one) => onlyPassesAlong(one, scope));
  if (typeof template !== "string") return true;
  const sole = soleExpression(template);
  const path = sole === undefined ? undefined : expression(sole).path;
  if (path) return !path.some((_, length) => isValueRef(valueAt(scope, path.slice(0, length))));
  return !hasValueRef(narrow(scope, citesOf(expressionsIn(template))));
}

function sourcesOf(operation: Operation): string[] {
  if ("templates" in operation) return expressionsIn(operation.templates);
  if (operation.kind === "lookUp") return operation.sources;
  if (operation.kind === "match") return [operation.condition];
  return "conditions" in operation ? Object.values(operation.conditions) : [];
}

/** Runs an operation over a visit's scope. */
export function evaluate(ctx: StepContext, visit: Visit, tag: string, operation: Operation, extra?: Extra): JsonObject {
  return evaluateAt(ctx, visit, visit, tag, operation, extra);
}

/** The same for other work, such as a command, that has to know what a node sees or would see. */
export function evaluateAt(
  ctx: StepContext,
  work: Work,
  viewpoint: Viewpoint,
  tag: string,
  operation: Operation,
  extra?: Extra,
): JsonObject {
  return compute(ctx, work, tag, () => ({
    operation,
    ...(extra?.inlineBytes && { inlineBytes: extra.inlineBytes }),
    data: scopeOf(ctx, viewpoint, citesOf(sourcesOf(operation)), extra),
  }));
}

/** Renders each template that is present. */
export function renderAll(
  ctx: StepContext,
  visit: Visit,
  tag: string,
  templates: Record<string, Json | undefined>,
  extra?: Extra,
): JsonObject {
  const present = Object.entries(templates).filter((entry): entry is [string, Json] => entry[1] !== undefined);
  if (present.length === 0) return {};
  return evaluate(ctx, visit, tag, { kind: "render", templates: Object.fromEntries(present) }, extra);
}
