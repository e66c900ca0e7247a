/** What the checker finds in a definition's `on`. */
import type { Path, Problem } from "../../contract/problems.ts";
import { suggest } from "../../contract/text.ts";
import type { Handler } from "../common/handler-schema.ts";
import type { NodeChecker } from "../common/node-format.ts";
import { areSiblings, heardAt, isEnd, isJoin, onlyAfter, onwardFrom, placementOf } from "../graph.ts";
import { duringOf, handlerSites, handlersOf } from "../handlers.ts";
import { formatOf, nodeOf } from "../lookup.ts";
import type { Definition } from "../schema.ts";
import { citedBy, decidingSites, sitesOf } from "../sites.ts";
import { type IsWrite, mayWrite } from "../writes.ts";

const COMPANIONS = { data: "from", compensate: "to", then: "back", input: "call" } as const;

/** Each node that a handler names exists. */
export function checkHandlerNames(definition: Definition, ids: string[]): Problem[] {
  return handlersOf(definition).flatMap(([name, handler]) =>
    (["during", "until", "to", "back"] as const).flatMap((key) =>
      [handler[key] ?? []]
        .flat()
        .filter((id) => !ids.includes(id))
        .map((id) => ({ path: ["on", name, key], message: `names "${id}", which is not a node.${suggest(id, ids)}` })),
    ),
  );
}

/** The keys of each handler go together. */
export function checkHandlerKeys(definition: Definition, checker: NodeChecker): void {
  const awaited = Object.values(definition.nodes).flatMap((node) => formatOf(node).messageName?.(node) ?? []);
  for (const [name, handler] of handlersOf(definition)) {
    const report = (path: Path, message: string): void => checker.report(["on", name, ...path], message);
    const { from, after, to, back, call, set, data } = handler;
    if ((from === undefined) === (after === undefined))
      report([], "needs exactly one of from (who may send it, which may be anyone) and after (a timer)");
    if (from?.length === 0) report(["from"], "must name somebody");
    const actions = [to, back, call].filter((action) => action !== undefined);
    if (actions.length > 1) report([], "may have only one of to, back and call");
    if (actions.length === 0 && Object.keys(set ?? {}).length === 0)
      report([], "does nothing: give it set, to, back or call");
    for (const [key, companion] of Object.entries(COMPANIONS))
      if (key in handler && !(companion in handler)) report([key], `goes with ${companion}`);
    if (handler.max !== undefined && after !== undefined && handler.during === undefined)
      report(["max"], "has no effect, since this timer fires only once");
    if (from !== undefined && awaited.includes(name))
      report([], `has the name of a message that a node waits for. Rename one`);
    checker.jsonSchema(data, ["on", name, "data"]);
    if (call !== undefined) checker.process(call, ["on", name, "call"]);
  }
}

/** For a definition whose flow is sound. */
export function checkHandlerFlow(definition: Definition, isWrite: IsWrite): Problem[] {
  return handlersOf(definition).flatMap(([name, handler]): Problem[] => {
    const [key, message] = flowFault(definition, handler) ?? lateWriteFault(definition, name, handler, isWrite) ?? [];
    return key && message ? [{ path: ["on", name, key], message }] : [];
  });
}

type Fault = [key: string, message: string] | undefined;

function flowFault(definition: Definition, handler: Handler): Fault {
  const { to, back, until, compensate } = handler;
  const heard = heardAt(definition, handler);
  if (until !== undefined && heard.length === 0)
    return ["until", `is "${until}", which is always entered before this could be heard`];
  if (back !== undefined && !heard.some((id) => onwardFrom(definition, [back]).has(id)))
    return ["back", `names "${back}", which cannot have run while this is heard`];
  const { regions } = placementOf(definition);
  const staysInBranch = (id: string): boolean =>
    to !== undefined &&
    !isEnd(definition, to) &&
    Boolean(regions.get(to) || (isJoin(definition, to) && regions.get(id)));
  if (compensate && duringOf(handler).some(staysInBranch))
    return ["compensate", "undoes the writes of the whole instance, so to must lead out of the parallel region"];
  return undefined;
}

/**
 * A sender must not change a value between the step that approves it and the write that uses it. So the handler has to
 * send the work back past that step, or not be heard after it.
 */
function lateWriteFault(definition: Definition, name: string, handler: Handler, isWrite: IsWrite): Fault {
  const chosen = handlerSites(definition)
    .filter((site) => site.path[1] === name && site.path[2] === "set" && readsFrom([site], "message"))
    .map(({ path }) => String(path[3]));
  const redone = handler.back === undefined ? new Set() : onlyAfter(definition, handler.back);
  const heard = heardAt(definition, handler);
  for (const variable of chosen) {
    for (const [gate, node] of Object.entries(definition.nodes)) {
      if (redone.has(gate)) continue;
      const vouches = formatOf(node).asksPerson
        ? !("show" in node && node.show?.length) || readsFrom(sitesOf(node), "vars", variable)
        : readsFrom(
            sitesOf(node).filter(({ form, path }) => form === "condition" || path[0] === "inputs"),
            "vars",
            variable,
          );
      if (!vouches) continue;
      const later = onwardFrom(definition, [gate]);
      // An open task that shows the value is opened again with the new one.
      const isSafeAt = (id: string): boolean =>
        id === gate &&
        readsFrom(
          sitesOf(node).filter(({ path }) => path[0] === "show"),
          "vars",
          variable,
        );
      if (!heard.some((id) => (later.has(id) && !isSafeAt(id)) || areSiblings(definition, gate, id))) continue;
      const next = handler.to === undefined ? later : onwardFrom(definition, [handler.to], (id) => id === gate);
      const write = writeThatUses(
        definition,
        [...next].filter((id) => id !== gate),
        variable,
        isWrite,
      );
      if (write === undefined) continue;
      return [
        "set",
        `lets its sender change vars.${variable} after "${gate}" has judged it, and "${write}" would then act on the new value. Add back: ${gate}, or until: ${gate}`,
      ];
    }
  }
  return undefined;
}

function readsFrom(sites: Parameters<typeof citedBy>[0], root: string, key?: string): boolean {
  return citedBy(sites).some(([first, second = key]) => first === root && (key === undefined || second === key));
}

/** A write that reads the variable, or that follows a step which has. */
function writeThatUses(definition: Definition, ids: string[], variable: string, isWrite: IsWrite): string | undefined {
  const readers = ids.filter((id) => {
    const node = nodeOf(definition, id);
    if (formatOf(node).asksPerson) return false;
    const sets = sitesOf(node).filter(({ path }) => path[0] === "set" || path[0] === "prompt");
    return readsFrom([...decidingSites(node), ...sets], "vars", variable);
  });
  return [...onwardFrom(definition, readers)].find((id) => mayWrite(definition, id, isWrite));
}
