/** What each file in `nodes/` says about its node type. `nodes/formats.ts` lists them. */
import type { z } from "zod";
import type { Json, JsonObject } from "../../contract/json.ts";
import type { Path } from "../../contract/problems.ts";
import type * as keys from "./keys.ts";
import type { Route, ToolEntry } from "./keys.ts";
import type { ToolHolder } from "./tools-and-checks.ts";

/** The keys and values that node types share. */
export type Keys = typeof keys;

/** A schema is a function of the shared keys, so that the workflow can load a node type without building any schema. */
export type SchemaMaker = (keys: Keys) => z.ZodType;

/** A node that has passed a schema. */
export type NodeFrom<Maker extends SchemaMaker> = z.infer<ReturnType<Maker>>;

/**
 * The keys that every node has, such as `set`, `learn` and `onError`, and those of `forEach`, are dealt with for all
 * types at once. A format speaks only of its own. Every path in it starts inside the node.
 */
export interface NodeFormat<Maker extends SchemaMaker> {
  schema: Maker;
  /** The keys whose whole value is a template. */
  templates: (keyof NodeFrom<Maker>)[];
  /** Every other place that holds an expression. */
  sites?(node: NodeFrom<Maker>): Site[];
  /** Every place that says where the work goes next. */
  routes(node: NodeFrom<Maker>): { path: Path; route: Route }[];
  /** Reports whatever is wrong with the node that its schema cannot tell. */
  check?(node: NodeFrom<Maker>, checker: NodeChecker): void;
  /** The JSON Schema of its output, against which the checker holds the expressions that read it. */
  outputSchema?(node: NodeFrom<Maker>): JsonObject | undefined;
  /** The parts of the node that list tools for a model. */
  toolHolders?(node: NodeFrom<Maker>): ToolHolder[];
  /** The tools that it calls itself. */
  toolsCalled?(node: NodeFrom<Maker>): string[];
  /** The name of the messages that it waits for. */
  messageName?(node: NodeFrom<Maker>): string | undefined;
  /** It runs another process, which may write. */
  startsChild?: true;
  /** It waits for a person's decision. */
  asksPerson?: true;
  /** The keys whose values are only shown to a model or a person. These may read a variable that is in dispute. */
  shows?: (keyof NodeFrom<Maker>)[];
  /** A process may stop here, so the node needs no way on to an end. */
  mayBeLast?: true;
}

/** A place in a node that holds expressions. */
export interface Site {
  path: Path;
  /** A template has its expressions inside `{{ }}`. A condition is one bare expression, and a path is `nodes.a.b`. */
  form: "template" | "condition" | "path";
  text: Json | undefined;
  /** The names that are in scope only here. */
  extra?: string[];
}

export type Report = (path: Path, message: string) => void;

/** The checks that need the configuration or a library that the workflow must not load. The checker supplies them. */
export interface NodeChecker {
  report: Report;
  /** Each of these reports at `path` unless its argument is what its name says. Undefined passes. */
  jsonSchema(schema: JsonObject | undefined, path: Path): void;
  model(name: string | undefined, path: Path): void;
  nodeOfType(type: string, id: string, path: Path): void;
  process(name: string, path: Path): void;
  tool(name: string, path: Path): void;
  toolArguments(name: string, args: Json | undefined, path: Path): void;
  /** An entry of `tools`, which may also name a pack or a process. */
  toolEntry(entry: ToolEntry, path: Path): void;
  wording(value: Json | undefined, path: Path): void;
  /** Text for the model's system role, which must cite no data. `instead` tells the author where data can go. */
  fixedText(text: string | undefined, path: Path, instead: string): void;
  /** The JSON Schema of the value that a template gives at this node, as far as the definition tells. */
  schemaOf(template: Json): JsonObject | undefined;
  /** A node that can write after this one, if there is any. */
  writeAfter(): string | undefined;
  /** Those of a vote's decisions, after the first, that lead to a write which the first is taken to guard. */
  unguardedDecisions(decisions: Record<string, Route>): string[];
  /** What keeps a value from fitting a JSON Schema, as one sentence. Undefined if it fits, or if the schema is broken. */
  misfit(schema: JsonObject, value: Json): string | undefined;
}

/** The sites of a key that lists plain paths, such as `reads`. */
export function pathSites(key: string, paths: string[] = []): Site[] {
  return paths.map((text, at) => ({ path: [key, at], form: "path", text }));
}

/** For `routes`: the route of a key that may be left out. */
export function optionalRoute(path: Path, route: Route | undefined): { path: Path; route: Route }[] {
  return route ? [{ path, route }] : [];
}

/** For a node that waits, and takes another route when it has waited too long. */
export function checkTimeout(node: { timeout?: string; onTimeout?: Route }, { report }: NodeChecker): void {
  if (node.timeout && !node.onTimeout) report(["timeout"], "needs onTimeout, to say where work goes then");
  if (node.onTimeout && !node.timeout) report(["onTimeout"], "needs a timeout");
}
