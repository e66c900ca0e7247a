/** The cells of a DMN table, as those of a `table` node. */
import type { Json } from "../../../../workflows/contract/json.ts";
import { blank } from "../../../../workflows/definition/common/blank.ts";
import { parseCell } from "../../../../workflows/definition/table/cells.ts";
import { plainText } from "../expressions/cel.ts";
import { isExpression, parseExpression } from "../expressions/parse.ts";
import type { Term } from "../expressions/syntax.ts";
import { oneLine } from "../reading/names.ts";

const BOUND = String.raw`(?:-?\d+(?:\.\d+)?|\d{4}-\d\d-\d\d)`;
const ITEM = String.raw`(?:"[^"\\]*"|true|false|null|(?:[<>]=? ?)?${BOUND}|[[(\]] ?${BOUND} ?\.\. ?${BOUND} ?[\])[])`;
const ITEMS = `${ITEM}(?:, ${ITEM})*`;
/** What means the same in both. A bare word does not: in DMN it is a variable. */
const SHARED = new RegExp(String.raw`^(?:${ITEMS}|not\(${ITEMS}\)|!= ?${ITEM})$`);

/** An entry is FEEL without its `=`, or JUEL. */
export function asExpression(text: string): string {
  return isExpression(text) ? text : `=${text}`;
}

function isReadable(cell: string): boolean {
  try {
    parseCell(cell);
    return true;
  } catch {
    return false;
  }
}

export function conditionCell(entry: string): Json {
  if (entry === "" || entry === "-") return "-";
  const cell = entry
    .replace(/^==? ?/, "")
    .replace(/date\("([\d-]+)"\)/g, "$1")
    .replace(/"[^"]*"|\s*,\s*|\d+\.\d+/g, (part) => {
      if (part.startsWith('"')) return part;
      return part.includes(",") ? ", " : part.replace(/\.?0+$/, "");
    });
  return SHARED.test(cell) && isReadable(cell) ? cell : blank(`a cell for: ${oneLine(entry)}`);
}

function constantOf(term: Term | undefined): Json | undefined {
  if (term?.op === "value") return typeof term.value === "string" ? plainText(term.value) : term.value;
  const items = term?.op === "list" ? term.args.map(constantOf) : [undefined];
  return items.every((item) => item !== undefined) ? items : undefined;
}

export function outputCell(entry: string): Json {
  const value = entry === "" ? null : constantOf(parseExpression(asExpression(entry))?.term);
  return value === undefined ? blank(`a value or a template for: ${oneLine(entry)}`) : value;
}
