/**
 * A handler changes a variable in the middle of a run. If one step has read the old value and another reads the new one,
 * 100 can be approved and 9,999 paid. This finds such pairs, whatever copies lie between them.
 */
import type { Handler } from "../common/handler-schema.ts";
import type { Site } from "../common/node-format.ts";
import { areSiblings, heardAt, onlyAfter, onwardFrom, placementOf } from "../graph.ts";
import { handlerSites, handlersOf } from "../handlers.ts";
import { formatOf } from "../lookup.ts";
import type { Definition } from "../schema.ts";
import { citedBy, sitesOf } from "../sites.ts";
import { type IsWrite, mayWrite } from "../writes.ts";
import { titleSite } from "./listing.ts";
import { precedence } from "./reach.ts";

export type Fault = [key: string, message: string] | undefined;

/** A node or a handler that reads a variable. */
interface Reader {
  name: string;
  /** The nodes at which work stands when it reads. */
  at: string[];
  /** `blind` is an approval without `show`, which reads nothing but stands for everything. */
  how: "blind" | "shows" | "model" | "uses";
  /** While the work stands there, it goes by the newest value, as a task does that is opened again. */
  isRefreshed?: boolean;
  leadsToWrite: boolean;
}

function reads(sites: Site[], root: string, key?: string): boolean {
  return citedBy(sites).some(([first, second = key]) => first === root && (key === undefined || second === key));
}

function setSites(definition: Definition): Site[] {
  return handlerSites(definition).filter(({ path }) => path[2] === "set");
}

/** The sites of handlers' `set` whose values a sender chooses, directly or through another handler. */
function chosenBySenders(definition: Definition): Site[] {
  const all = setSites(definition);
  const chosen = new Set(all.filter((site) => reads([site], "message")));
  for (const { path } of chosen) for (const site of all) if (reads([site], "vars", String(path[3]))) chosen.add(site);
  return [...chosen];
}

function readersOf(definition: Definition, variable: string, except: string, isWrite: IsWrite): Reader[] {
  const writeFollows = (id: string): boolean =>
    [...onwardFrom(definition, [id])].some((one) => mayWrite(definition, one, isWrite));
  const ofNodes = Object.entries(definition.nodes).flatMap(([id, node]): Reader[] => {
    const { asksPerson } = formatOf(node);
    // A person decides on what the task's title says, too.
    const all = asksPerson ? [...sitesOf(node), titleSite(node)] : sitesOf(node);
    const sites = all.filter((site) => reads([site], "vars", variable));
    const isShown = ({ path }: Site): boolean => asksPerson === true && (path[0] === "show" || path[0] === "title");
    const reader = { name: id, at: [id], leadsToWrite: writeFollows(id) };
    if (sites.length === 0)
      return asksPerson && !("show" in node && node.show?.length) ? [{ ...reader, how: "blind" }] : [];
    const how = sites.every(isShown) ? "shows" : node.type === "agent" ? "model" : "uses";
    return [{ ...reader, how, isRefreshed: sites.some(isShown) }];
  });
  const ofHandlers = handlersOf(definition).flatMap(([name, handler]): Reader[] => {
    const sites = handlerSites(definition).filter(({ path }) => path[1] === name && path[2] !== "set");
    if (name === except || !reads(sites, "vars", variable)) return [];
    const leadsToWrite = handler.call !== undefined || (handler.to !== undefined && writeFollows(handler.to));
    const isRefreshed = handler.call === undefined;
    // One that only refuses or takes a message judges nothing.
    return leadsToWrite
      ? [{ name: `on ${name}`, at: heardAt(definition, handler), how: "uses", isRefreshed, leadsToWrite }]
      : [];
  });
  return [...ofNodes, ...ofHandlers];
}

/** To show a newer note or document is harmless, unless the older one has gone into something that is not approved. */
function disagree(first: Reader, second: Reader): boolean {
  return first !== second && second.how !== "blind" && (second.how !== "shows" || first.how === "uses");
}

export function changeFault(definition: Definition, name: string, handler: Handler, isWrite: IsWrite): Fault {
  const { to, back } = handler;
  const precedes = precedence(definition);
  const mayComeFirst = (a: string, b: string): boolean => precedes(a, b) || areSiblings(definition, a, b);
  const redone = back === undefined ? new Set() : onlyAfter(definition, back);

  /** `now` is the node at which the handler is heard. */
  const pairAt = (now: string, readers: Reader[]): [Reader, Reader] | undefined => {
    const goesOnAt = to === undefined ? [now, ...(back !== undefined && precedes(back, now) ? [back] : [])] : [to];
    const later = readers.filter(
      ({ at, leadsToWrite }) =>
        leadsToWrite && at.some((id) => goesOnAt.some((next) => id === next || mayComeFirst(next, id))),
    );
    for (const first of readers) {
      const hasRead = first.at.some(
        (id) => !redone.has(id) && (mayComeFirst(id, now) || (id === now && !first.isRefreshed)),
      );
      const second = hasRead && later.find((one) => disagree(first, one));
      if (second) return [first, second];
    }
    return undefined;
  };

  for (const { path } of chosenBySenders(definition).filter((site) => site.path[1] === name)) {
    const readers = readersOf(definition, String(path[3]), name, isWrite);
    for (const now of heardAt(definition, handler)) {
      const [first, second] = pairAt(now, readers) ?? [];
      if (!first || !second) continue;
      return [
        "set",
        `lets its sender change vars.${path[3]} after "${first.name}" has gone by the old value, and "${second.name}" would go by the new one on the way to a write. Add back: ${first.at[0]}, or an until that comes sooner`,
      ];
    }
  }
  return sharedFault(definition, name, handler);
}

/** A handler's value is never undone, so it must not be built on one that a send-back or a join has yet to settle. */
function sharedFault(definition: Definition, name: string, { back }: Handler): Fault {
  const { regions } = placementOf(definition);
  const again = back === undefined ? new Set() : onwardFrom(definition, [back]);
  for (const site of setSites(definition).filter(({ path }) => path[1] === name)) {
    const variable = String(site.path[3]);
    for (const [id, node] of Object.entries(definition.nodes)) {
      const setting = sitesOf(node).filter(({ path }) => path[0] === "set" && path[1] === variable);
      if (setting.length === 0) continue;
      const addsUp = reads([site], "vars", variable) && (Boolean(regions.get(id)) || reads(setting, "vars", variable));
      if (addsUp || (again.has(id) && !reads(setting, "vars", variable)))
        return [
          "set",
          `writes vars.${variable}, as "${id}" does, so a change could be lost or counted twice. Give the handler a variable of its own`,
        ];
    }
  }
  return undefined;
}
