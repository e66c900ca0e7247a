/** Sorts the calls of one model turn: those to run, those that are answered on the spot, and the model's mistakes. */
import { offload, type ValueStore } from "../../../workflows/context/values.ts";
import { isStepwellError, StepwellError } from "../../../workflows/contract/errors.ts";
import { isDeeperThan, isObject, type Json, type JsonObject } from "../../../workflows/contract/json.ts";
import { asText, excerpt, suggest } from "../../../workflows/contract/text.ts";
import { holds } from "../../../workflows/definition/expressions/expression.ts";
import { render } from "../../../workflows/definition/expressions/template.ts";
import { schemaCompiles } from "../../../workflows/definition/json-schema.ts";
import type { PlannedCall } from "../../../workflows/engine/core/effects.ts";
import type { ToolSpec } from "../answers/chat.ts";
import { mend, parseJson, unquoted } from "../answers/read-json.ts";
import { checkScopes, factsOf, parseArguments, type ToolPolicy } from "../tools/policy.ts";
import { type Listed, LOAD_TOOLS, SEARCH_TOOLS, searchTools } from "./offer.ts";
import { RECALL, recall, type View } from "./recall.ts";
import { errorResult, type Result, type Turn, textResult } from "./transcript.ts";

const CALLS_PER_TURN = 32;
const INLINE_ARGUMENT_BYTES = 2048;
export const BUILT_IN = [RECALL, SEARCH_TOOLS, LOAD_TOOLS];

export interface Planning {
  listed: Listed[];
  view: View;
  /** For `bind` and `when`. */
  scope: JsonObject;
  granted: string[];
  store: ValueStore;
  nestingLevels: number;
  questionFor?: ((tool: ToolPolicy, args: Json) => string) | undefined;
}

export interface Plan {
  calls: PlannedCall[];
  results: Result[];
  mistakes: string[];
  loaded: string[];
}

export async function planCalls(calls: Turn["calls"], planning: Planning): Promise<Plan> {
  const plan: Plan = { calls: [], results: [], mistakes: [], loaded: [] };
  for (const [at, { number, name, arguments: text }] of calls.entries()) {
    try {
      if (at >= CALLS_PER_TURN)
        throw new StepwellError("TOO_LARGE", `A turn may make ${CALLS_PER_TURN} calls. Make this one again.`);
      const listed = planning.listed.find(({ spec }) => spec.name === name);
      const spec = listed?.spec ?? BUILT_IN.find((one) => one.name === name);
      const args = argumentsOf(text, spec, planning.nestingLevels);
      if (listed) plan.calls.push(await planCall(number, listed, args, planning));
      else plan.results.push(textResult(number, await builtIn(name, args, planning, plan)));
    } catch (error) {
      if (!isStepwellError(error) || error.code === "UNAVAILABLE") throw error;
      const mistake = excerpt(error.message, 500);
      plan.results.push(errorResult(number, mistake, error.code === "INVALID_INPUT" ? "malformed" : "failed"));
      if (at <= CALLS_PER_TURN) plan.mistakes.push(mistake);
    }
  }
  return plan;
}

function argumentsOf(text: string, spec: ToolSpec | undefined, levels: number): JsonObject {
  const read = text.trim() === "" ? { value: {} } : parseJson(text);
  if ("problem" in read) throw new StepwellError("INVALID_INPUT", `The arguments are not JSON: ${read.problem}`);
  const args = unquoted(read.value) ?? read.value ?? {};
  if (!isObject(args) || isDeeperThan(args, levels))
    throw new StepwellError("INVALID_INPUT", `The arguments must be a JSON object, at most ${levels} levels deep.`);
  // A schema that our validator cannot compile is left to the tool's own check.
  const canCheck = spec !== undefined && schemaCompiles(spec.parameters);
  const mended = canCheck ? mend(args, spec.parameters, text) : args;
  return isObject(mended) && !isDeeperThan(mended, levels) ? mended : args;
}

async function planCall(
  number: number,
  { tool, entry, spec }: Listed,
  given: JsonObject,
  { scope, granted, store, questionFor }: Planning,
): Promise<PlannedCall> {
  checkScopes(tool, granted, undefined);
  const args = { ...given, ...(render(entry.bind ?? {}, scope) as JsonObject) };
  // The guard sees the arguments as the tool will get them, with its schema's defaults and coercions.
  const parsed = JSON.parse(JSON.stringify(await parseArguments(tool, args)));
  if (entry.when !== undefined && !holds(entry.when, { ...scope, args: parsed })) {
    throw new StepwellError("FORBIDDEN", `${spec.name} may be called only when: ${entry.when}`);
  }
  return {
    number,
    tool: tool.name,
    args: await offload(args, store, INLINE_ARGUMENT_BYTES),
    facts: factsOf(tool),
    confirm: entry.confirm ?? false,
    ...(entry.confirm === "user" && questionFor && { question: questionFor(tool, parsed) }),
  };
}

async function builtIn(name: string, args: JsonObject, { listed, view }: Planning, plan: Plan): Promise<string> {
  const names = listed.map(({ spec }) => spec.name);
  const unknown = (tool: string): StepwellError =>
    new StepwellError("UNKNOWN_TOOL", `There is no tool "${excerpt(tool, 80)}".${suggest(tool, names)}`);
  const spec = BUILT_IN.find((one) => one.name === name);
  if (!spec) throw unknown(name);
  await parseArguments({ name, input: spec.parameters }, args);
  if (spec === RECALL) return recall(view, args);
  if (spec === SEARCH_TOOLS) return searchTools(listed, asText(args.query ?? ""));
  const wanted = args.names as string[];
  const missing = wanted.find((one) => !names.includes(one));
  if (missing !== undefined) throw unknown(missing);
  plan.loaded.push(...wanted);
  return `Loaded: ${wanted.join(", ")}.`;
}
