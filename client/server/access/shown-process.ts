/** What is shown of a definition to somebody who may not inspect it: its outline, and the form that starts it. */

import { mapValues, own, toJson } from "../../../workflows/contract/json.ts";
import { plainTitle } from "../../../workflows/contract/listing.ts";
import type { Definition } from "../../../workflows/definition/schema.ts";
import { labelsIn } from "../read-models/labels.ts";
import type { ProcessView } from "../read-models/shapes.ts";
import { pick } from "./shown.ts";

export function shownProcess(view: ProcessView, mayStart: boolean): ProcessView {
  const { name, nodes, input, ...rest } = view.definition as Definition;
  const isDecision = (from: string, label: string): boolean => {
    const node = own(nodes, from);
    return node?.type === "human" && Object.hasOwn(node.decisions, label);
  };
  return {
    ...pick(view, "name", "version", "versions", "start", "mayStart"),
    partial: true,
    definition: toJson({
      name,
      ...(mayStart ? { ...pick(rest, "description"), input } : { input: input && labelsIn(input) }),
      nodes: mapValues(nodes, ({ type, title }) => ({ type, title: title && plainTitle(title) })),
    }),
    // Any other label is a condition.
    arcs: view.arcs.map((arc) => {
      const [decision = ""] = arc.label.split(": ");
      return { ...pick(arc, "from", "to", "kind"), label: isDecision(arc.from, decision) ? decision : "" };
    }),
  };
}
