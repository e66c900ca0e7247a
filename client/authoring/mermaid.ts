import { excerpt } from "../../workflows/contract/text.ts";
import { type Arc, arcsOf, placementOf, type Region } from "../../workflows/definition/graph.ts";
import { duringOf, handlersOf } from "../../workflows/definition/handlers.ts";
import { nodeOf, startOf } from "../../workflows/definition/lookup.ts";
import { branchesOf } from "../../workflows/definition/nodes/split.ts";
import type { Definition, NodeType } from "../../workflows/definition/schema.ts";

const SHAPES: Record<NodeType, [string, string]> = {
  agent: ["(", ")"],
  tool: ["[[", "]]"],
  call: ["[[", "]]"],
  human: ["[/", "/]"],
  conversation: ["[/", "/]"],
  choice: ["{", "}"],
  table: ["[", "]"],
  split: ["{{", "}}"],
  join: ["{{", "}}"],
  wait: ["([", "])"],
  end: ["(((", ")))"],
};

/** Anything that Mermaid or HTML could read as syntax becomes a character code. */
function quoted(...lines: string[]): string {
  const escaped = lines.map((line) =>
    excerpt(line.replace(/\s+/g, " "), 80).replace(/["#&<>`|%\\$]/g, (char) => `#${char.charCodeAt(0)};`),
  );
  return `"${escaped.join("<br>")}"`;
}

/** A flowchart, with each branch in a box and each send-back dotted. */
export function mermaidOf(definition: Definition): string {
  const ids = Object.keys(definition.nodes);
  // A node's own id may be a Mermaid keyword, such as "end".
  const keys = new Map(ids.map((id, at) => [id, `n${at}`]));
  const { regions } = placementOf(definition);
  const regionOf = (id: string): Region => (nodeOf(definition, id).type === "end" ? null : (regions.get(id) ?? null));
  const members = new Map<string, string[]>();
  for (const id of ids) {
    const region = regionOf(id);
    const box = region ? `${region.split} ${region.branch}` : "";
    members.set(box, [...(members.get(box) ?? []), id]);
  }

  const declare = (box: string, indent: string): string[] =>
    (members.get(box) ?? []).flatMap((id) => {
      const node = nodeOf(definition, id);
      const [open, close] = SHAPES[node.type];
      const boxes = (node.type === "split" ? branchesOf(node) : []).flatMap(({ name }, at) => {
        const inside = declare(`${id} ${name}`, `${indent}  `);
        return inside.length === 0
          ? []
          : [`${indent}subgraph ${keys.get(id)}b${at} [${quoted(name)}]`, ...inside, `${indent}end`];
      });
      return [`${indent}${keys.get(id)}${open}${quoted(node.title ?? id, node.type)}${close}`, ...boxes];
    });

  const labelOf = ({ from, kind, label, returns }: Arc): string => {
    const node = nodeOf(definition, from);
    if (kind === "branch" && node.type === "split")
      return branchesOf(node).find(({ name }) => name === label)?.when ?? "";
    return kind === "back" ? `${label} (back${returns ? ", return" : ""})`.trim() : label;
  };
  const arrows = [...arcsOf(definition).values()]
    .flat()
    .filter(({ inherited }) => !inherited)
    .map((arc) => {
      const label = labelOf(arc);
      return `  ${keys.get(arc.from)} ${arc.kind === "back" ? "-.->" : "-->"}${label ? `|${quoted(label)}|` : ""} ${keys.get(arc.to)}`;
    });
  const handlers = handlersOf(definition).flatMap(([name, handler], at) => {
    const target = handler.to ?? handler.back;
    return [
      `  h${at}>${quoted(`on ${name}`, ...(handler.call === undefined ? [] : [`call ${handler.call}`]))}]`,
      ...duringOf(handler).map((id) => `  ${keys.get(id)} -.- h${at}`),
      ...(target === undefined
        ? []
        : [`  h${at} ${handler.to === undefined ? "-.->|back|" : "-->"} ${keys.get(target)}`]),
    ];
  });
  return [
    "flowchart TD",
    `  begin((" ")) --> ${keys.get(startOf(definition))}`,
    ...declare("", "  "),
    ...arrows,
    ...handlers,
  ].join("\n");
}
