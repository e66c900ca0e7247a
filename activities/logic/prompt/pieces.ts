/** A visit's layers, cut into the pieces that a prompt takes or leaves. */

import type { Entry, Summary, VisitEntry } from "../../../workflows/context/history.ts";
import type { ModelContext } from "../../../workflows/context/parts.ts";
import { without } from "../../../workflows/context/values.ts";
import { isValueRef } from "../../../workflows/contract/files.ts";
import { isObject, type Json, type JsonObject, own } from "../../../workflows/contract/json.ts";
import { counted } from "../../../workflows/contract/text.ts";
import { expression } from "../../../workflows/definition/expressions/expression.ts";
import { pathTemplates, render } from "../../../workflows/definition/expressions/template.ts";

/** What goes into a prompt first. */
export const PRIORITY = {
  /** Never left out. If it does not fit the model's window, the step fails. */
  required: 0,
  /** What the step works on. It may pass the budget, and is left out only if it does not fit the window. */
  subject: 1,
  high: 2,
  usual: 3,
  low: 4,
} as const;

export interface Piece {
  layer: "KNOWLEDGE" | "PROCESS" | "HISTORY" | "WORKING";
  /** For the report, and as a `ref` of `recall`. */
  name: string;
  /** What the model reads in front of the value, if not the name. */
  label?: string;
  value: Json;
  /** What the model reads after the value. */
  remark?: string;
  /** One of `PRIORITY`, or more for what matters still less. */
  priority: number;
  /** What a file held is data, and must not be searched for references again. */
  isResolved?: true;
}

/** The engine's own keys of WORKING that mean something to a model. It is not shown the others. */
const WORKING_LABELS: Record<string, string> = {
  previous: "result of the previous step",
  item: "item",
  _mergedConflicts: "values on which parallel steps disagree",
  _changes: "what has changed since you sent the work back",
  _reconstructed: "some earlier data was lost, and is missing here",
  _finished: "the finished step",
};

export function isEmpty(value: Json | undefined): boolean {
  if (value === undefined || value === null || value === "") return true;
  return typeof value === "object" && Object.keys(value).length === 0;
}

/** The paths of those expressions that are nothing but a path, such as `input.order.id`. */
export function pathsOf(sources: readonly string[]): string[][] {
  return sources.map((source) => expression(source).path ?? []).filter(({ length }) => length > 0);
}

/** In the order of the look-up, which puts the most relevant first. */
function knowledgePieces({ knowledge }: ModelContext, shown: string[][]): Piece[] {
  const isShown = (key: string): boolean =>
    shown.some(([root, name = key, field]) => root === "knowledge" && name === key && field === undefined);
  return knowledge
    .filter(({ key }) => !isShown(key))
    .map(({ key, value }) => ({ layer: "KNOWLEDGE", name: key, value, priority: PRIORITY.usual, isResolved: true }));
}

/** For a node with `reads`. `shown` are the paths that its prompt already quotes. */
export function readPieces(reads: string[], scope: JsonObject, context: ModelContext, shown: string[][]): Piece[] {
  const isShown = (name: string): boolean => shown.some((path) => path.join() === expression(name).path?.join());
  const listed = Object.entries(pathTemplates(reads))
    .filter(([name]) => !isShown(name))
    .map(([name, template]): Piece => {
      return { layer: "PROCESS", name, value: render(template, scope), priority: PRIORITY.required, isResolved: true };
    })
    // An empty list of orders is a finding. An empty variable has only not been set yet.
    .filter(({ name, value }) => (name.startsWith("vars") ? !isEmpty(value) : value !== null));
  return [...knowledgePieces(context, [...shown, ...pathsOf(reads)]), ...listed];
}

/**
 * For a node without `reads`. An item of a `forEach` and a question of the engine's have subjects of their own, so for
 * them `isOwnWork` is false, and the input and the previous output are only background.
 */
export function layerPieces(context: ModelContext, shown: string[][], isOwnWork: boolean): Piece[] {
  const layers: Json = { input: context.input, vars: context.vars, working: context.working };
  const { input, vars, working } = shown.reduce<Json | undefined>(without, layers) as JsonObject;
  const fields = (value: Json | undefined, prefix: string): [string, Json][] =>
    isObject(value) ? Object.entries(value).map(([key, field]) => [prefix + key, field]) : [];
  const inputs: [string, Json][] =
    isObject(input) && !isValueRef(input) ? fields(input, "input.") : [["input", input ?? null]];
  const subject = isOwnWork ? PRIORITY.subject : PRIORITY.high;
  return [
    ...knowledgePieces(context, shown),
    ...inputs
      .filter(([, value]) => value !== null)
      .map(([name, value]): Piece => ({ layer: "PROCESS", name, value, priority: subject })),
    ...fields(vars, "vars.")
      .filter(([, value]) => !isEmpty(value))
      .map(([name, value]): Piece => ({ layer: "PROCESS", name, value, priority: PRIORITY.usual })),
    ...historyPieces(context.history),
    ...fields(working, "").flatMap(([name, value]): Piece[] => {
      const label = own(WORKING_LABELS, name);
      if (label === undefined || (name === "previous" ? value === null : isEmpty(value))) return [];
      return [{ layer: "WORKING", name, label, value, priority: name === "previous" ? subject : PRIORITY.subject }];
    }),
  ];
}

/** The `ref` under which `recall` has a visit's whole output. */
export function visitRef(visit: number): string {
  return `visit:${visit}`;
}

export function historyPieces(history: Entry[]): Piece[] {
  return history.flatMap((entry, at) => {
    const age = history.length - at;
    return "summary" in entry ? summaryPieces(entry, age) : visitPieces(entry, age);
  });
}

function visitPieces({ visit, node, output, preserved, reason, original }: VisitEntry, age: number): Piece[] {
  const value = preserved ? withPreserved(output, preserved) : output;
  // A step that only routed, with no condition, tells a model nothing.
  if (value === undefined && reason === undefined && original === undefined) return [];
  const name = visitRef(visit);
  const remarks = [original && `shortened from ${name}`, reason && `why: ${JSON.stringify(reason)}`].filter(Boolean);
  const priority = preserved ? PRIORITY.high : PRIORITY.low + age;
  const remark = remarks.length > 0 && { remark: `(${remarks.join("; ")})` };
  return [{ layer: "HISTORY", name, label: `step ${node}`, value: value ?? "done", priority, ...remark }];
}

function withPreserved(output: Json | undefined, preserved: JsonObject): Json {
  const { output: whole, ...fields } = preserved;
  if (whole !== undefined) return whole;
  return output === undefined || isObject(output) ? { ...output, ...fields } : { output, ...fields };
}

function summaryPieces({ summary, byModel, entries, visitsByNode, reasons, preserved }: Summary, age: number): Piece[] {
  const steps = Object.entries(visitsByNode).map(([node, count]) => (count > 1 ? `${node} ${count} times` : node));
  const value = [byModel && summary, `Steps: ${steps.join(", ")}.`, ...reasons].filter(Boolean).join(" ");
  // A model's summary stands for many visits, so it goes in before any one of them.
  const priority = PRIORITY.low + (byModel ? 0 : age);
  return [
    { layer: "HISTORY", name: "summary", label: `summary of ${counted(entries, "earlier step")}`, value, priority },
    ...Object.entries(preserved).map(([node, fields]): Piece => {
      const value = withPreserved(undefined, fields);
      return { layer: "HISTORY", name: `preserved:${node}`, label: `step ${node}`, value, priority: PRIORITY.high };
    }),
  ];
}
