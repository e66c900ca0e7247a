import type { Problem } from "../../contract/problems.ts";
import type { Definition } from "../schema.ts";
import { withBlanks } from "./blanks.ts";
import { checkExpressions } from "./expressions.ts";
import { checkFlow } from "./flow.ts";
import { checkHandlerFlow, checkHandlerNames } from "./handlers.ts";
import { checkNodes } from "./nodes.ts";
import { checkReviews } from "./reviews.ts";
import { checkRoutes } from "./routes.ts";

/** What the configuration offers. Whatever is left out is not checked. */
export interface Surroundings {
  /**
   * Tools and packs. `parameters` are the names of a tool's arguments, where its schema lists them. With `required`, a
   * call must have those, and may have nothing beyond `parameters`.
   */
  tools?: Record<
    string,
    { scopes: string[]; isPack?: boolean; parameters?: string[] | undefined; required?: string[] }
  >;
  /** Whether a tool or a pack only reads. Any that is not known to is taken to write. */
  onlyReads?(tool: string): boolean;
  /** MCP servers. What they offer is known only once they run, so any name that starts with `SERVER_` passes. */
  servers?: string[];
  models?: string[];
  calendars?: string[];
  /** The processes that can be called, besides the one that is checked and the patterns. */
  processes?(): string[];
  /** The scopes that a definition may be granted. */
  scopes?: string[];
  /** Passes an expression that always fails, such as `1 / 0`, with which a simulation can try out a failure. */
  letsLiteralsFail?: boolean;
}

/** How much of the definition could be parsed. */
export interface Extent {
  /** Nodes that exist but did not fit their schema. */
  broken: Set<string>;
  whole: boolean;
}

/** Everything that can be known to be wrong before an instance runs. */
export function checkDefinition(definition: Definition, surroundings: Surroundings, extent: Extent): Problem[] {
  const ids = [...Object.keys(definition.nodes), ...extent.broken];
  const routes = [...checkRoutes(definition, ids), ...checkHandlerNames(definition, ids)];
  // With a node or an edge missing, whatever lies behind it would be reported as unreachable too.
  const connected = extent.whole && routes.length === 0;
  const problems = [
    ...routes,
    ...checkNodes(definition, surroundings),
    ...(connected ? [...checkFlow(definition), ...checkReviews(definition)] : []),
    ...checkExpressions(definition, ids, { ...surroundings, connected, allWritesKnown: extent.broken.size === 0 }),
  ];
  const isWrite = (tool: string): boolean => !surroundings.onlyReads?.(tool);
  return withBlanks(definition, connected && problems.length === 0 ? checkHandlerFlow(definition, isWrite) : problems);
}
