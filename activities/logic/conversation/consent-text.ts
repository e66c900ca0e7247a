/** The words for a call under `confirm: user`. Code builds them from the arguments that will run, and leaves none out. */
import { isObject, type Json, own } from "../../../workflows/contract/json.ts";
import type { Language } from "../../../workflows/definition/nodes/conversation.ts";
import { parametersOf } from "../../../workflows/definition/parameters.ts";
import type { ToolPolicy } from "../tools/policy.ts";
import { labelIn, shownAs, spaced } from "./fields.ts";

/** Line breaks, invisible marks and quotes would let a value pose as more of the question. */
const MISLEADING = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]+/gu;

export function joined(parts: string[], language: Language): string {
  if (language === "zh") return parts.join("、");
  return parts.length < 2 ? parts.join("") : `${parts.slice(0, -1).join(", ")} and ${parts.at(-1)}`;
}

/** Such as `exchange item`, and `order “A-100” and quantity 2`. */
export function consentNames(tool: ToolPolicy, args: Json, language: Language): { action: string; summary: string } {
  const schema = parametersOf(tool);
  const action = labelIn(schema, spaced(tool.name.split(".").at(-1) ?? ""), language);
  return { action, summary: isObject(args) ? joined(pairsOf(args, schema, language), language) : "" };
}

function pairsOf(value: Record<string, Json>, schema: Json | undefined, language: Language): string[] {
  const properties = isObject(schema) && isObject(schema.properties) ? schema.properties : {};
  return Object.entries(value).map(([key, part]) => {
    const property = own(properties, key);
    const label = labelIn(isObject(property) ? property : undefined, spaced(key), language);
    return `${isObject(property) || /^\w{1,40}$/.test(key) ? label : quoted(label)} ${valueText(part, property, language)}`;
  });
}

function valueText(value: Json, schema: Json | undefined, language: Language): string {
  const property = isObject(schema) ? schema : undefined;
  const none = language === "zh" ? "无" : "none";
  if (value === null) return none;
  if (typeof value === "boolean") return (language === "zh" ? ["否", "是"] : ["no", "yes"])[Number(value)] ?? "";
  if (Array.isArray(value)) return value.map((item) => valueText(item, property?.items, language)).join(" + ") || none;
  if (isObject(value)) return `(${joined(pairsOf(value, property, language), language) || none})`;
  const text = shownAs(property, value, language);
  return typeof value === "number" ? text : quoted(text);
}

function quoted(text: string): string {
  return `“${text.replace(MISLEADING, " ").replace(/[“”"]/g, "'")}”`;
}
