/** A visit's layers, cut into the pieces that a prompt takes or leaves. */
import { isValueRef } from "../contract/files.ts";
import { isObject, type Json, type JsonObject } from "../contract/json.ts";
import { expression } from "../definition/expression.ts";
import { pathTemplates, render } from "../definition/template.ts";
import type { ModelContext } from "./parts.ts";

export interface Piece {
  layer: "KNOWLEDGE" | "PROCESS" | "HISTORY" | "WORKING";
  name: string;
  value: Json;
  /** Lower goes in first. 0 is never left out. */
  priority: number;
  /** What a file held is data, and must not be searched for references again. */
  isResolved?: true;
}

function feedbackPieces({ working }: ModelContext): Piece[] {
  return working._feedback ? [{ layer: "WORKING", name: "_feedback", value: working._feedback, priority: 0 }] : [];
}

/** In the order of the look-up, which puts the most relevant first. */
function knowledgePieces({ knowledge }: ModelContext, shown: string[][]): Piece[] {
  const isShown = (key: string): boolean =>
    shown.some(([root, name = key, field]) => root === "knowledge" && name === key && field === undefined);
  return knowledge
    .filter(({ key }) => !isShown(key))
    .map(({ key, value }) => ({ layer: "KNOWLEDGE", name: key, value, priority: 2, isResolved: true }));
}

/** For a node with `reads`. `shown` are the paths that its prompt already quotes. */
export function readPieces(reads: string[], scope: JsonObject, context: ModelContext, shown: string[][]): Piece[] {
  const isShown = (name: string): boolean => shown.some((path) => path.join() === expression(name).path?.join());
  const listed = Object.entries(pathTemplates(reads))
    .filter(([name]) => !isShown(name))
    .map(
      ([name, template]): Piece => ({
        layer: "PROCESS",
        name,
        value: render(template, scope),
        priority: 0,
        isResolved: true,
      }),
    );
  return [
    ...knowledgePieces(context, [...shown, ...reads.map((source) => expression(source).path ?? [])]),
    ...listed,
    ...feedbackPieces(context),
  ];
}

export function layerPieces(context: ModelContext, shown: string[][]): Piece[] {
  const layers: Json = { input: context.input, vars: context.vars, working: context.working };
  const { input, vars, working } = shown.reduce<Json | undefined>(without, layers) as JsonObject;
  const fields = (value: Json | undefined, prefix: string): [string, Json][] =>
    isObject(value) ? Object.entries(value).map(([key, field]) => [prefix + key, field]) : [];
  const inputs: [string, Json | undefined][] =
    isObject(input) && !isValueRef(input) ? fields(input, "input.") : [["input", input]];
  const pieces = (layer: Piece["layer"], priority: number, values: [string, Json | undefined][]): Piece[] =>
    values.flatMap(([name, value]) => (value === undefined || value === null ? [] : { layer, name, value, priority }));
  const notForTheModel = ["_feedback", "_splitTimestamp", "_degradationLevel", "_mergedOutputs"];
  return [
    ...knowledgePieces(context, shown),
    ...pieces("PROCESS", 2, inputs),
    ...pieces("PROCESS", 3, fields(vars, "vars.")),
    ...context.history.map((entry, at): Piece => {
      const name = "visit" in entry ? `visit ${entry.visit}` : "summary";
      const preserves = Object.keys(entry.preserved ?? {}).length > 0;
      // A model's summary stands for many visits, so it goes in before any one of them.
      const priority = preserves ? 1 : 4 + ("byModel" in entry ? 0 : context.history.length - at);
      return { layer: "HISTORY", name, value: entry, priority };
    }),
    ...pieces(
      "WORKING",
      1,
      fields(working, "").filter(([name]) => !notForTheModel.includes(name)),
    ),
    ...feedbackPieces(context),
  ];
}

/** A value less what the prompt already quotes from it. */
function without(value: Json | undefined, [key, ...rest]: string[]): Json | undefined {
  if (key === undefined) return undefined;
  if (!isObject(value) || isValueRef(value) || !Object.hasOwn(value, key)) return value;
  const { [key]: field, ...others } = value;
  const left = without(field, rest);
  return left === undefined ? others : { ...value, [key]: left };
}
