/** How the nodes of one version of a process fit those of another. */

import { StepwellError } from "../../contract/errors.ts";
import { fingerprint } from "../../contract/hash.ts";
import { isEqual, type Json, own, toJson } from "../../contract/json.ts";
import { suggest } from "../../contract/text.ts";
import { isJoin, placementOf, regionOpenedBy } from "../../definition/graph.ts";
import { variablesOf } from "../../definition/lookup.ts";
import type { Definition, Node } from "../../definition/schema.ts";
import { behaviourOf } from "../core/node-behaviour.ts";
import type { Upgrade } from "../core/state.ts";
import type { Instance } from "../core/step-context.ts";
import { renamed } from "./rename.ts";

export type Fit = Pick<Upgrade, "renamed" | "lost" | "vars" | "changed">;

/** Throws `INVALID_COMMAND` for a mapping that cannot be right. */
export function fitOf(instance: Instance, next: Definition, map: Record<string, string>): Fit {
  const old = instance.definition;
  const [oldIds, nextIds] = [Object.keys(old.nodes), Object.keys(next.nodes)];
  // One mapping serves instances of several versions, so it may name nodes that this one never had.
  const ids = Object.fromEntries(Object.entries(map).filter(([from, to]) => oldIds.includes(from) && from !== to));
  for (const [from, to] of Object.entries(ids)) {
    if (!nextIds.includes(to))
      throw new StepwellError(
        "INVALID_COMMAND",
        `map leads "${from}" to "${to}", which the new version does not have.${suggest(to, nextIds)}`,
      );
    const twin = Object.keys(ids).find((other) => other !== from && ids[other] === to);
    if (twin) throw new StepwellError("INVALID_COMMAND", `map leads both "${from}" and "${twin}" to "${to}".`);
  }
  const rename = (id: string): string => renamed({ renamed: ids }, id);
  const isTaken = (id: string): boolean => !(id in ids) && Object.values(ids).includes(id);
  const lost = oldIds.filter(
    (id) => isTaken(id) || placeOf(old, id, rename) !== placeOf(next, rename(id), (same) => same),
  );
  const fixedIn = (definition: Definition, id: string): string | undefined => {
    const node = own(definition.nodes, id);
    return node && fingerprint(behaviourOf(instance, node).basisOf?.({ ...instance, definition }, node).fixed);
  };
  const changed = oldIds.filter((id) => fixedIn(old, id) !== fixedIn(next, rename(id)));
  return { renamed: ids, lost, vars: renamedVars(old, next, map), changed };
}

/** A key of `map` is a variable if it reads `vars.NAME`, or if no node has that name. */
function renamedVars(old: Definition, next: Definition, map: Record<string, string>): Record<string, string> {
  const [oldNames, nextNames] = [variablesOf(old), variablesOf(next)];
  const bare = (name: string): string => name.replace(/^vars\./, "");
  const pairs = Object.entries(map)
    .filter(([from]) => !own(old.nodes, from) && oldNames.includes(bare(from)))
    .map(([from, to]): [string, string] => [bare(from), bare(to)]);
  for (const [from, to] of pairs) {
    const twin = pairs.find((other) => other[0] !== from && other[1] === to);
    if (twin) throw new StepwellError("INVALID_COMMAND", `map leads both vars.${from} and vars.${twin[0]} to "${to}".`);
    if (!nextNames.includes(to))
      throw new StepwellError(
        "INVALID_COMMAND",
        `map leads vars.${from} to "${to}", which the new version does not have.${suggest(to, nextNames)}`,
      );
  }
  return Object.fromEntries(pairs);
}

/** The parallel regions around a node, and the one that it opens or closes, each with the names of all its branches. */
function placeOf(definition: Definition, id: string, rename: (id: string) => string): string | undefined {
  if (!own(definition.nodes, id)) return undefined;
  const describe = (split: string): Json => {
    const region = regionOpenedBy(definition, split);
    return region ? [rename(split), rename(region.join), region.branches.map(({ name }) => name).sort()] : null;
  };
  const opener = isJoin(definition, id)
    ? Object.keys(definition.nodes).find((split) => regionOpenedBy(definition, split)?.join === id)
    : id;
  const place = [describe(opener ?? "")];
  for (let region = placementOf(definition).regions.get(id); region; region = region.outer)
    place.push(describe(region.split), region.branch);
  return JSON.stringify(place);
}

/** Whether a visit of one can go on as a visit of the other: they differ at most in texts and in what follows the work. */
export function isSameWork(instance: Instance, old: Node, next: Node): boolean {
  return isEqual(identityOf(instance, old), identityOf(instance, next));
}

function identityOf(instance: Instance, node: Node): Json {
  const keys = toJson(behaviourOf(instance, node).identityOf?.(node) ?? node);
  const { next, onError, onTimeout, set, learn, preserve, compress, maxVisits, title, label, say, ...work } = keys;
  return work;
}
