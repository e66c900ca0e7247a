/** Which elements can write a variable where the importer cannot follow. */
import { parseExpression } from "../expressions/parse.ts";
import { namesIn } from "../expressions/syntax.ts";
import type { Ledger } from "../reading/ledger.ts";
import { type Element, is, kindOf, nameOf } from "../reading/model.ts";
import { slug } from "../reading/names.ts";
import type { Tag } from "../reading/xml.ts";

const ASSIGNMENT = /setVariable\w*\(\s*["']([^"']{1,64})["']|(?<![\p{L}\d_])([\p{L}\d_]{1,64}) ?=(?!=)/gu;
const RESULTS = ["resultVariable", "resultVariableName", "calledDecision.resultVariable", "script.resultVariable"];

function allIn(tags: Tag[]): Tag[] {
  return tags.flatMap((tag) => [tag, ...allIn(tag.children)]);
}

export function isPersonsTask(element: Element): boolean {
  return is(element, "UserTask", "ManualTask") || element.$type === "bpmn:Task";
}

/** Whether it runs code or takes in a message, either of which may set any variable. */
export function mayWriteAnything(element: Element, ledger: Ledger): boolean {
  if (ledger.sourceOf(element).extensions.some(({ name }) => /Listeners?$/.test(name))) return true;
  if (is(element, "Activity")) return !isPersonsTask(element);
  const isInput = is(element, "StartEvent") && !element.$parent?.triggeredByEvent;
  return !isInput && ["message", "signal"].includes(kindOf(element));
}

/** For a step called "Assign approver", the word `approver`. */
export function namesChosenBy(element: Element): string[] {
  const [, rest] =
    /^(?:assign|select|choose|pick|find|determine|look_up|get|set)_(.*)/.exec(slug(nameOf(element))) ?? [];
  return rest?.split("_") ?? [];
}

/** The variables that its scripts, listeners and mappings name as their targets. */
export function namesWrittenBy(element: Element, ledger: Ledger): string[] {
  const { extensions, settings } = ledger.sourceOf(element);
  const tags = allIn(extensions);
  const code = [
    element.script,
    settings.get("expression"),
    ...tags.flatMap((tag) => [tag.text, tag.attributes.expression]),
  ];
  const mapped = tags.flatMap(({ name, attributes }) =>
    ["out", "output", "outputParameter"].includes(name)
      ? (attributes.target ?? attributes.name ?? "").split(".", 1)
      : [],
  );
  return [
    ...[...code.join("\n").matchAll(ASSIGNMENT)].map(([, quoted, bare]) => quoted ?? bare ?? ""),
    ...[...RESULTS, "loopCharacteristics.outputCollection"].flatMap((key) => settings.get(key) ?? []),
    ...mapped,
    ...(element.flowElements ?? []).flatMap((inner) => [
      ...namesWrittenBy(inner, ledger),
      ...namesAskedBy(inner, ledger),
    ]),
  ];
}

/** A subprocess is a child instance, so what its people answer stays there. */
function namesAskedBy(element: Element, ledger: Ledger): string[] {
  const fields = allIn(ledger.sourceOf(element).extensions).filter(
    ({ name, attributes }) => ["formProperty", "formField"].includes(name) && attributes.writable !== "false",
  );
  const test = parseExpression(element.conditionExpression?.body)?.term;
  const isVerdict = test && !["<", "<=", ">", ">="].includes(test.op);
  return [
    ...fields.map(({ attributes }) => attributes.variable ?? attributes.id ?? ""),
    ...(isVerdict ? namesIn(test) : []),
  ];
}
