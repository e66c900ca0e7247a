/** Which writes can follow from a place in a process. The checker and a running vote ask the same questions here. */
import { own } from "../contract/json.ts";
import { toolEntriesOf } from "./common/tools-and-checks.ts";
import { onwardFrom } from "./graph.ts";
import { formatOf, toolHoldersOf } from "./lookup.ts";
import { edgesOf } from "./routes.ts";
import type { Definition, Route } from "./schema.ts";

/** Whether a tool, a pack or a process of this name may change the world. */
export type IsWrite = (tool: string) => boolean;

export function mayWrite(definition: Definition, id: string, isWrite: IsWrite): boolean {
  const node = own(definition.nodes, id);
  if (!node) return false;
  const { startsChild, toolsCalled } = formatOf(node);
  const offered = toolHoldersOf(node).flatMap(toolEntriesOf);
  const tools = [...(toolsCalled?.(node) ?? []), ...offered.map(({ name }) => name)];
  return startsChild === true || tools.some((name) => name !== "recall" && isWrite(name));
}

/**
 * Those of a vote's decisions, after the first, by which one voter could cause a write: they lead where the first
 * does, or straight to the write that it leads to, or to some write although the first leads to none.
 */
export function unguardedDecisions(
  definition: Definition,
  vote: string,
  decisions: Record<string, Route>,
  isWrite: IsWrite,
): string[] {
  const writes = (id: string): boolean => mayWrite(definition, id, isWrite);
  const asksPerson = (id: string): boolean => {
    const node = own(definition.nodes, id);
    return node !== undefined && formatOf(node).asksPerson === true;
  };
  const targetsOf = (route: Route): string[] =>
    edgesOf(route).flatMap((edge) => [edge.to, edge.else].filter((id) => id !== undefined));
  const writesFrom = (starts: string[], stopsAt: (id: string) => boolean = () => false): string[] =>
    [...onwardFrom(definition, starts, (id) => id === vote || stopsAt(id))].filter(writes);

  const [[, first] = ["", []], ...others] = Object.entries(decisions);
  const firstTargets = targetsOf(first);
  const guarded = writesFrom(firstTargets, writes);
  const isUnguarded = (targets: string[]): boolean => {
    if (guarded.length === 0) return writesFrom(targets).length > 0;
    const shared = targets.filter((id) => firstTargets.includes(id));
    const unasked = writesFrom(firstTargets, (id) => writes(id) || asksPerson(id));
    return writesFrom(shared).length > 0 || writesFrom(targets, asksPerson).some((id) => unasked.includes(id));
  };
  return others.flatMap(([name, route]) => (isUnguarded(targetsOf(route)) ? name : []));
}
