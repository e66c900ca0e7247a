/** Where `key`, `title` and `index` hold expressions, and what those may read. */
import type { Site } from "../common/node-format.ts";
import { CALENDARS, isHiddenName, PROFILES } from "../expressions/runtime/hidden-names.ts";
import type { Definition, Node } from "../schema.ts";

export interface ListingSite extends Site {
  /** Why it may not read a path that other expressions may. */
  objectionTo(cited: string[]): string | undefined;
}

const KEPT_CURRENT = ["input", "vars", "nodes", "instance"];

function objectionInKey([root, key]: string[]): string | undefined {
  if (root === PROFILES || root === CALENDARS) return "cannot use person() or a calendar, since those change";
  if (root === "input" || isHiddenName(root) || (root === "instance" && key === "startedBy")) return undefined;
  return `reads "${root}", but a key is fixed at the start, from input and instance.startedBy`;
}

function objectionInListing([root = ""]: string[]): string | undefined {
  if (KEPT_CURRENT.includes(root) || isHiddenName(root)) return undefined;
  return `reads "${root}", but may read only ${KEPT_CURRENT.join(", ")}`;
}

export function listingSites({ key, title, index = {} }: Definition): ListingSite[] {
  return [
    { path: ["key"], form: "template", text: key, objectionTo: objectionInKey },
    { path: ["title"], form: "template", text: title, objectionTo: objectionInListing },
    ...Object.entries(index).map(
      ([name, text]): ListingSite => ({
        path: ["index", name],
        form: "template",
        text,
        objectionTo: objectionInListing,
      }),
    ),
  ];
}

export function titleSite(node: Node): ListingSite {
  return {
    path: ["title"],
    form: "template",
    text: node.title,
    extra: "forEach" in node && node.forEach !== undefined ? ["item", "index"] : [],
    objectionTo: ([root]) => (root === "knowledge" ? "cannot read knowledge" : undefined),
  };
}
