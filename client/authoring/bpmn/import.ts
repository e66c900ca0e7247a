/** A BPMN 2.0 file as definitions: one for each process and subprocess. */

import { DEFAULT_LIMITS } from "../../../workflows/contract/limits.ts";
import { PATTERNS } from "../../../workflows/patterns/patterns.ts";
import { calleeOf } from "./activities.ts";
import { build } from "./build.ts";
import { type Context, type FileContext, relationsOf } from "./context.ts";
import { type DecisionFile, decisionFinder } from "./data/dmn.ts";
import { type Parent, Variables } from "./data/variables.ts";
import { isFailure } from "./events.ts";
import { arcTo, Graph, type Step } from "./graph.ts";
import { handlersOf } from "./handlers.ts";
import { type Carried, elementText, Ledger, type Listed } from "./reading/ledger.ts";
import { documentationOf, type Element, is, nameOf, readModel } from "./reading/model.ts";
import { Names, oneLine } from "./reading/names.ts";
import { hasSteps, scopeOf } from "./reading/scope.ts";
import { refuse } from "./reading/xml.ts";
import { pairRegions } from "./regions.ts";
import { type Table, tableOf } from "./tables.ts";
import { inReadingOrder, tidy } from "./tidy.ts";
import { askForSenders, keyFrom } from "./waits.ts";
import { type Page, yamlOf } from "./write.ts";

export interface ImportOptions {
  /** The file's name, for the comments and for a process that has no name. */
  fileName: string;
  /** For tasks of which the model does not say who does them. Default: a blank. */
  assignees?: string | undefined;
  /** The DMN files in which business rule tasks find their decisions. */
  decisionFiles?: DecisionFile[];
}

export interface Imported {
  definitions: { name: string; yaml: string }[];
  carried: Carried[];
  /** Every element that is not in `carried`, and those that are there only in part. */
  listed: Listed[];
}

/** A definition of one of these names could not be a file on Windows, or would hide a pattern. */
const RESERVED = ["con", "prn", "aux", "nul", ...Object.keys(PATTERNS)];

export function listedText(one: Listed): string {
  return `${elementText(one)}: ${one.inPart ? "in part: " : ""}${one.reason}`;
}

/** Notes where an element went, and says so for a comment. */
function account(element: Element, definition: string, node: string | undefined, context: Context): string[] {
  const { ledger, annotations } = context;
  const notes = annotations.get(element) ?? [];
  for (const one of [element, ...notes]) ledger.carry(one, definition, node);
  const said = [documentationOf(element), ...notes.map(({ text = "" }) => oneLine(text, 2000))].filter(Boolean);
  return is(element, "SequenceFlow") ? said : [elementText(ledger.sourceOf(element)), ...said];
}

function commentsOn(step: Step, definition: string, context: Context): string[] {
  const before = step === context.graph.start ? context.graph.startFlows : [];
  const elements = new Set([...step.elements, ...before, ...step.arcs.flatMap(({ flows }) => flows)]);
  const lines = [...elements].flatMap((element) => account(element, definition, step.id, context));
  // The title already gives the name.
  const title = ` "${step.keys.title}"`;
  if (lines[0]?.endsWith(title)) lines[0] = lines[0].slice(0, -title.length);
  return [...lines, ...step.remarks];
}

function isCalled(holder: Element, file: FileContext): boolean {
  const calls = (one: Element): boolean => is(one, "CallActivity") && calleeOf(one, file) === holder;
  return !is(holder, "Process") || Object.values(file.model.elements).some(calls);
}

function translate(holder: Element, parent: Parent | undefined, file: FileContext): Context {
  const scope = scopeOf(holder, file.ledger);
  if (scope.nodes.length > DEFAULT_LIMITS.definitionNodes) {
    const { id } = file.ledger.sourceOf(holder);
    refuse(`"${id}" has ${scope.nodes.length} steps, and a definition holds ${DEFAULT_LIMITS.definitionNodes}`);
  }
  const tables = new Map<Element, Table>();
  for (const node of scope.nodes) {
    const table = tableOf(node, file);
    if (table) tables.set(node, table);
  }
  const results = new Map([...tables].map(([task, table]) => [task, table.results]));
  const variables = new Variables(scope, file.ledger, results, parent);
  const context: Context = { ...file, graph: new Graph(), variables, tables };
  build(scope, context);
  pairRegions(context.graph);
  tidy(context.graph, !isCalled(holder, file) && !variables.hasStartForm);
  askForSenders(context.graph);
  return context;
}

/** Only once its subprocesses are translated is it known all that a definition reads. */
function pageOf(holder: Element, name: string, context: Context): Page {
  const { graph, variables } = context;
  const [input, set] = [variables.inputSchema, variables.firstValues];
  if (Object.keys(set).length > 0) {
    const remarks = ["Tasks may change these, so they are kept in variables."];
    graph.start = graph.add("choice", ["take input"], { keys: { set }, arcs: [arcTo(graph.start)], remarks });
  }
  const holders = [holder, context.pools.get(holder) ?? []].flat();
  const comments = holders.flatMap((element) => account(element, name, undefined, context));
  const description = documentationOf(holder);
  const key = isCalled(holder, context) ? undefined : keyFrom(graph);
  const on = graph.handlers.length > 0 && handlersOf(context);
  return {
    comments: comments.filter((line) => line !== description),
    head: {
      name,
      ...(description && { description }),
      ...(key && { key }),
      ...(input && { input }),
      ...(on && { on }),
    },
    nodes: inReadingOrder(context.graph).map((step) => ({ step, comments: commentsOn(step, name, context) })),
  };
}

/** The processes whose failures a boundary event waits for. They must fail, and not stop at an incident. */
function watchedIn(context: FileContext): Set<Element> {
  const events = Object.values(context.model.elements).filter((one) => is(one, "BoundaryEvent") && isFailure(one));
  const calleeIn = (one?: Element): Element[] =>
    one && is(one, "Activity") ? [calleeOf(one, context) ?? []].flat() : [];
  const watched = new Set(events.flatMap(({ attachedToRef }) => calleeIn(attachedToRef)));
  for (const holder of watched) for (const inner of (holder.flowElements ?? []).flatMap(calleeIn)) watched.add(inner);
  return watched;
}

/** Throws `INVALID_INPUT` for a file that is not BPMN, or is beyond the limits. */
export async function importBpmn(bytes: Uint8Array, options: ImportOptions): Promise<Imported> {
  const { fileName, assignees, decisionFiles = [] } = options;
  const model = await readModel(bytes);
  const [ledger, relations, names] = [new Ledger(model), relationsOf(model), new Names(RESERVED)];
  const stem = fileName.replace(/(\.bpmn2?|\.bpmn20)?(\.xml)?$/i, "");
  const holders = new Map<Element, string>();
  const parents = new Map<Element, Parent>();
  const definitionOf = (holder: Element, parent?: Parent): string | undefined => {
    if (parent) parents.set(holder, parent);
    if (hasSteps(holder) && !holders.has(holder)) {
      const outer = holder.$parent && holders.get(holder.$parent);
      const own = outer
        ? `${outer} ${nameOf(holder) || (is(holder, "Event") ? "event" : "subprocess")}`
        : nameOf(holder);
      holders.set(holder, names.take(own, nameOf(relations.pools.get(holder)), stem, "process"));
    }
    return holders.get(holder);
  };
  for (const root of model.roots) if (is(root, "Process")) definitionOf(root);
  const decisionOf = decisionFinder(decisionFiles);
  const file: FileContext = { ...relations, model, ledger, assignees, definitionOf, decisionOf };
  const watched = watchedIn(file);

  const translated: { holder: Element; name: string; context: Context }[] = [];
  // The map grows as subprocesses are met.
  for (const [holder, name] of holders)
    translated.push({ holder, name, context: translate(holder, parents.get(holder), file) });
  const pages = translated.map(({ holder, name, context }) => {
    const page = pageOf(holder, name, context);
    if (watched.has(holder)) page.head.onError = "fail";
    return { id: ledger.sourceOf(holder).id, name, page };
  });

  const { listed } = ledger;
  const lists = new Map(pages.map(({ id }): [string, string[]] => [id, []]));
  const [main] = lists.values();
  const scopes = new Map([...model.sources.values()].map(({ id, scope }) => [id, scope]));
  for (const one of listed) {
    let home: string | undefined = one.inPart && one.type === "process" ? one.id : scopes.get(one.id);
    while (home !== undefined && !lists.has(home)) home = scopes.get(home);
    (home === undefined ? main : lists.get(home))?.push(`- ${listedText(one)}`);
  }
  const definitions = pages.map(({ id, name, page }) => {
    const list = lists.get(id) ?? [];
    const pointer = list.length > 0 ? ["What was not carried over is listed at the end."] : [];
    const comments = [`Imported from ${fileName}.`, ...page.comments, ...pointer];
    return { name, yaml: yamlOf({ ...page, comments }, list.length > 0 ? ["Not carried over:", ...list] : []) };
  });
  return { definitions, carried: ledger.carried, listed };
}
