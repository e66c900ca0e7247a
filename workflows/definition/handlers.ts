/** What can be read off a definition's handlers. */

import type { Handler } from "./common/handler-schema.ts";
import type { Site } from "./common/node-format.ts";
import type { Definition } from "./schema.ts";

export function handlersOf({ on = {} }: Pick<Definition, "on">): [string, Handler][] {
  return Object.entries(on);
}

export function duringOf({ during = [] }: Handler): string[] {
  return [during].flat();
}

export function processesCalledByHandlers(definition: Pick<Definition, "on">): string[] {
  return handlersOf(definition).flatMap(([, { call }]) => call ?? []);
}

/** Each path starts at the top of the definition. */
export function handlerSites(definition: Pick<Definition, "on">): Site[] {
  return handlersOf(definition).flatMap(([name, { from, after, when, set = {}, input }]): Site[] => {
    const extra = from === undefined ? [] : ["message"];
    return [
      { path: ["on", name, "from"], form: "template", text: from },
      { path: ["on", name, "after"], form: "template", text: after },
      { path: ["on", name, "when"], form: "condition", text: when, extra },
      { path: ["on", name, "input"], form: "template", text: input, extra },
      ...Object.entries(set).map(
        ([variable, text]): Site => ({ path: ["on", name, "set", variable], form: "template", text, extra }),
      ),
    ];
  });
}
