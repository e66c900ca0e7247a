import { StepwellError } from "../../contract/errors.ts";
import { isObject, type Json, type JsonObject, mapValues } from "../../contract/json.ts";
import { asText, excerpt } from "../../contract/text.ts";
import { expression } from "./expression.ts";
import { STRING_LITERAL } from "./names.ts";
import { sharingFuel } from "./runtime/fuel.ts";
import { isHiddenName } from "./runtime/hidden-names.ts";

type Part = string | { source: string };

const TOKEN = new RegExp(`${STRING_LITERAL.source}|[{}]`, "g");

/** Splits text at its `{{ }}`. Braces and quotes inside an expression do not end it. */
function partsOf(text: string): Part[] {
  const parts: Part[] = [];
  let from = 0;
  for (let open = text.indexOf("{{"); open >= 0; open = text.indexOf("{{", from)) {
    const close = closingOf(text, open + 2);
    if (open > from) parts.push(text.slice(from, open));
    parts.push({ source: text.slice(open + 2, close) });
    from = close + 2;
  }
  if (from < text.length) parts.push(text.slice(from));
  return parts;
}

function closingOf(text: string, from: number): number {
  let depth = 0;
  TOKEN.lastIndex = from;
  for (let token = TOKEN.exec(text); token; token = TOKEN.exec(text)) {
    if (token[0] === "}" && depth === 0 && text[token.index + 1] === "}") return token.index;
    if (token[0] === "{") depth++;
    if (token[0] === "}") depth--;
  }
  const start = excerpt(text.slice(from - 2), 60);
  throw new StepwellError(
    "EXPRESSION_FAILED",
    `\`${start}\` has no closing }}, or leaves a quote open. For the braces alone, write {{ "{{" }}`,
  );
}

/** The expression of a string that is exactly one `{{ }}`. */
export function soleExpression(text: string): string | undefined {
  const [first, ...rest] = partsOf(text);
  return typeof first === "object" && rest.length === 0 ? first.source : undefined;
}

/** The expressions in every string of a value. */
export function expressionsIn(template: Json | undefined): string[] {
  if (typeof template === "string")
    return partsOf(template).flatMap((part) => (typeof part === "string" ? [] : part.source));
  return typeof template === "object" && template !== null ? Object.values(template).flatMap(expressionsIn) : [];
}

/** The paths that a template reads. */
export function citedIn(template: Json | undefined): string[][] {
  return expressionsIn(template).flatMap((source) => expression(source).cites);
}

/** What an expression yields is never read as a template again. `quote` sees each value on its way into the text. */
export function renderText(
  text: string,
  scope: JsonObject,
  quote: (value: Json, source: string) => string = asText,
): string {
  const textOf = (part: Part): string =>
    typeof part === "string" ? part : quote(expression(part.source).evaluate(scope), part.source);
  return sharingFuel(() => partsOf(text).map(textOf).join(""));
}

/** Renders every string of a value. One that is exactly one `{{ }}` keeps the type of what it yields. */
export function render(template: Json, scope: JsonObject): Json {
  if (Array.isArray(template)) return sharingFuel(() => template.map((item) => render(item, scope)));
  if (isObject(template)) return sharingFuel(() => mapValues(template, (field) => render(field, scope)));
  if (typeof template !== "string") return template;
  const sole = soleExpression(template);
  return sole === undefined ? renderText(template, scope) : expression(sole).evaluate(scope);
}

/** The template that yields a bare path's value, or null where the path leads nowhere. */
export function pathTemplate([root, ...keys]: readonly string[]): string {
  if (isHiddenName(root)) return "";
  return `{{ ${root}${keys.map((key) => `[?${/^\d+$/.test(key) ? key : JSON.stringify(key)}]`).join("")} }}`;
}

/** Templates for the bare paths of `reads` or `show`, each under the text that its author wrote. */
export function pathTemplates(sources: readonly string[]): Record<string, string> {
  return Object.fromEntries(sources.map((source) => [source, pathTemplate(expression(source).path ?? [source])]));
}

/** Where one expression is all that makes sense, its braces may be left out. */
export function asTemplate(text: string): string {
  return text.includes("{{") ? text : `{{ ${text} }}`;
}
