import { Document, isCollection, visit } from "yaml";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { own } from "../../workflows/contract/json.ts";
import { suggest } from "../../workflows/contract/text.ts";
import { name as nameSchema } from "../../workflows/definition/common/keys.ts";
import type { Definition } from "../../workflows/definition/schema.ts";
import { renamed } from "../../workflows/patterns/extend.ts";
import { PATTERNS } from "../../workflows/patterns/patterns.ts";
import { type Printing, print, table } from "./common/output.ts";

const ONE_LINE_CHARS = 80;

export async function pattern(name: string | undefined, options: Printing & { as?: string }): Promise<void> {
  if (name === undefined && options.as === undefined) {
    const items = Object.values(PATTERNS).map(({ name, description = "" }) => ({ name, description }));
    print(options, { items, next: null }, () => table(["PATTERN", "WHAT IT DOES"], items.map(Object.values), ""));
    return;
  }
  const copy = copyOf(name ?? "", options.as);
  print(options, copy, () => yamlOf(copy).trimEnd());
}

export function copyOf(name: string, as: string = name): Definition {
  const [found, known] = [own(PATTERNS, name), Object.keys(PATTERNS)];
  if (!found)
    throw new StepwellError(
      "NOT_FOUND",
      name ? `There is no pattern "${name}".${suggest(name, known)}` : "Name a pattern.",
    );
  const fault = nameSchema.safeParse(as).error?.issues[0];
  if (fault) throw new StepwellError("INVALID_INPUT", `--as ${fault.message}.`);
  return renamed(found, as);
}

/** Laid out as a person would write it: short collections on one line, and texts with their own line breaks. */
export function yamlOf(definition: Definition): string {
  const document = new Document(definition);
  visit(document, (_key, node, path) => {
    if (isCollection(node) && path.length > 1 && JSON.stringify(node).length <= ONE_LINE_CHARS) node.flow = true;
  });
  return document.toString({ lineWidth: 0, blockQuote: "literal" });
}
