/** What the checker finds in a definition's `on`. */
import type { Problem } from "../../contract/problems.ts";
import { suggest } from "../../contract/text.ts";
import type { Handler } from "../common/handler-schema.ts";
import type { NodeChecker, Report } from "../common/node-format.ts";
import { heardAt, isEnd, isJoin, onwardFrom, placementOf } from "../graph.ts";
import { duringOf, handlersOf } from "../handlers.ts";
import { formatOf, startOf } from "../lookup.ts";
import type { Definition } from "../schema.ts";
import { type IsWrite, mayWrite } from "../writes.ts";
import { changeFault, type Fault } from "./late-changes.ts";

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
    const report: Report = (path, message) => checker.report(["on", name, ...path], message);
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
    const [key, message] =
      flowFault(definition, handler) ??
      repeatFault(definition, handler, isWrite) ??
      changeFault(definition, name, handler, isWrite) ??
      [];
    return key && message ? [{ path: ["on", name, key], message }] : [];
  });
}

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

/** A `to` is a plain edge, which compensates nothing and asks nobody. */
function repeatFault(definition: Definition, handler: Handler, isWrite: IsWrite): Fault {
  const { to, from, compensate } = handler;
  if (to === undefined || from === undefined || compensate) return undefined;
  const [plain, heard] = [onwardFrom(definition, [startOf(definition)]), heardAt(definition, handler)];
  const canHaveRun = (id: string): boolean => heard.some((at) => onwardFrom(definition, [id]).has(at));
  const write = [...onwardFrom(definition, [to])].find(
    (id) => plain.has(id) && mayWrite(definition, id, isWrite) && canHaveRun(id),
  );
  if (write === undefined) return undefined;
  return ["to", `lets its sender have "${write}" write again. Use back, or add until: ${write} or compensate: true`];
}
