/** Comparing the way that an instance went with the way that it should have, and with all the ways that there are. */
import type { InstanceEvent } from "../../../workflows/contract/events.ts";
import { isObject } from "../../../workflows/contract/json.ts";
import { type Arc, arcsOf, areSiblings } from "../../../workflows/definition/graph.ts";
import { nodeOf } from "../../../workflows/definition/lookup.ts";
import type { Definition } from "../../../workflows/definition/schema.ts";

/** Branches that run side by side may interleave in any way. */
export function isSamePath(definition: Definition, expected: string[], actual: string[]): boolean {
  const isBeside = (a: string, b: string): boolean =>
    areSiblings(definition, a, b) && [a, b].every((id) => nodeOf(definition, id).type !== "end");
  const rest = [...actual];
  return (
    expected.length === actual.length &&
    expected.every((node) => {
      const at = rest.findIndex((other) => other === node || !isBeside(other, node));
      return at >= 0 && rest.splice(at, 1)[0] === node;
    })
  );
}

/** Of the expected visits to nodes that have more than one way on, how many went the expected way. */
export function routingScore(
  definition: Definition,
  expected: string[],
  actual: string[],
): { right: number; of: number } {
  const score = { right: 0, of: 0 };
  for (const [node, arcs] of arcsOf(definition)) {
    const exits = new Set(arcs.filter(({ kind }) => kind !== "branch").map(({ to }) => to));
    if (exits.size < 2) continue;
    const turns = (path: string[]): (string | undefined)[] =>
      path.flatMap((id, at) => (id === node ? [path.find((next, later) => later > at && exits.has(next))] : []));
    const taken = turns(actual);
    for (const [at, turn] of turns(expected).entries()) {
      if (turn === undefined) continue;
      score.of++;
      if (taken[at] === turn) score.right++;
    }
  }
  return score;
}

function wasTaken({ from, to, kind, path, label }: Arc, { type, node, data }: InstanceEvent): boolean {
  const [, , key, decision] = path;
  if (node !== from || (type !== "node.completed" && type !== "node.failed")) return false;
  if ((key === "onError") !== (type === "node.failed")) return false;
  if (kind === "branch") return data.branches?.includes(label) ?? false;
  if ((kind === "back" ? data.back : data.to) !== to || (key === "onTimeout") !== (data.timedOut === true))
    return false;
  if (key === "rooms") return isObject(data.output) && data.output.room === decision;
  return key !== "decisions" || (isObject(data.output) && data.output.decision === decision);
}

export function edgeCoverage(
  definition: Definition,
  events: readonly InstanceEvent[],
): { edges: number; uncovered: string[] } {
  const arcs = [...arcsOf(definition).values()].flat().filter(({ inherited }) => !inherited);
  const uncovered = arcs.filter((arc) => !events.some((event) => wasTaken(arc, event)));
  return {
    edges: arcs.length,
    uncovered: uncovered.map(({ from, to, label }) => `${from} -> ${to}${label ? ` (${label})` : ""}`),
  };
}
