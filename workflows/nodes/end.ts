import { isValueRef } from "../contract/files.ts";
import type { Json } from "../contract/json.ts";
import { asText, excerpt } from "../contract/text.ts";
import type { NodeOf } from "../definition/schema.ts";
import { type NodeBehaviour, renderAll, renderTitle } from "../engine/node-api.ts";

export const end: NodeBehaviour<NodeOf<"end">> = {
  perform(ctx, visit, node) {
    const { result = null, warning = null } = renderAll(ctx, visit, "result", {
      result: node.result,
      warning: node.warning,
    });
    const message = warning === null ? undefined : textOf(warning);
    if (node.error !== undefined) {
      const error = {
        code: node.error,
        message: message ?? renderTitle(ctx, visit, node.title) ?? `The process ended at "${visit.node}".`,
      };
      return { next: { ending: { status: "failed", error }, compensate: node.compensate } };
    }
    const next = { ending: { status: "completed", result }, compensate: node.compensate } as const;
    return message ? { next, warning: { code: "WARNING", message, node: visit.node } } : { next };
  },
};

function textOf(value: Json): string {
  return isValueRef(value) ? `See ${value.$file}` : excerpt(asText(value), 2000);
}
