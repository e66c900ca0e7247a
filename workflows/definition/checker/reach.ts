import { type Arc, arcsOf, heardAt } from "../graph.ts";
import { handlersOf } from "../handlers.ts";
import type { Definition } from "../schema.ts";

/** The nodes that can be reached from `starts` in one step or more. */
export function reachable<Id>(starts: Iterable<Id>, next: (id: Id) => Iterable<Id>): Set<Id> {
  const seen = new Set<Id>();
  for (const start of starts) for (const id of next(start)) seen.add(id);
  for (const id of seen) for (const further of next(id)) seen.add(further);
  return seen;
}

/** Answers whether one node can have run before another, with no send-back in between. */
export function precedence(definition: Definition): (earlier: string, later: string) => boolean {
  const ids = Object.keys(definition.nodes);
  const index = new Map(ids.map((id, at) => [id, at]));
  const arcs = arcsOf(definition);
  const forward = (arc: Arc): number[] => (arc.kind === "back" ? [] : [index.get(arc.to) ?? 0]);
  const successors = ids.map((id) => (arcs.get(id) ?? []).flatMap(forward));
  for (const [, handler] of handlersOf(definition))
    if (handler.to !== undefined)
      for (const id of heardAt(definition, handler)) successors[index.get(id) ?? 0]?.push(index.get(handler.to) ?? 0);
  const reached = new Map<number, Uint8Array>();
  return (earlier, later) => {
    const from = index.get(earlier) ?? 0;
    let seen = reached.get(from);
    if (!seen) {
      seen = new Uint8Array(ids.length);
      const stack = [from];
      for (let at = stack.pop(); at !== undefined; at = stack.pop()) {
        for (const next of successors[at] ?? []) {
          if (!seen[next]) stack.push(next);
          seen[next] = 1;
        }
      }
      reached.set(from, seen);
    }
    return seen[index.get(later) ?? 0] === 1;
  };
}
