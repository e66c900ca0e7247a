/** Whom a definition's `access` names, and which processes it may call. */

import { withoutVersion } from "../contract/process-name.ts";
import { toolEntriesOf } from "./common/tools-and-checks.ts";
import { processesCalledByHandlers } from "./handlers.ts";
import { toolHoldersOf } from "./lookup.ts";
import type { Definition } from "./schema.ts";

export type Right = keyof NonNullable<Definition["access"]>;

/** Undefined if the definition says nothing about that right. */
export function seatsWith({ access }: Definition, right: Right): string[] | undefined {
  return access?.[right] === undefined ? undefined : [access[right]].flat();
}

/** Without their versions. An entry of `tools` may also be a tool or a pack. */
export function namesCalledBy(definition: Definition): string[] {
  return Object.values(definition.nodes)
    .flatMap((node) =>
      node.type === "call"
        ? node.process
        : toolHoldersOf(node)
            .flatMap(toolEntriesOf)
            .map(({ name }) => name),
    )
    .concat(processesCalledByHandlers(definition))
    .map(withoutVersion);
}
