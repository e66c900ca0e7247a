/** Checks the values that a model has read from a message against a room's schema. For workers: it loads ajv. */
import { inexactNumbers } from "../../../workflows/contract/exact-numbers.ts";
import { isEqual, isObject, type Json, type JsonObject, jsonBytes, own } from "../../../workflows/contract/json.ts";
import type { Problem } from "../../../workflows/contract/problems.ts";
import { asText, listed } from "../../../workflows/contract/text.ts";
import { problemsAgainst } from "../../../workflows/definition/json-schema.ts";
import { type Language, propertiesOf, type Room } from "../../../workflows/definition/nodes/conversation.ts";
import { inLanguage } from "../../../workflows/nodes/conversation/wording.ts";

const VALUE_BYTES = 4096;
const REQUIRED = "is required";

export interface Filled {
  fields: JsonObject;
  /** The fields whose value is new, or gone. */
  changed: string[];
  /** The first value that was not taken, and what the schema says against it. */
  refused: { field: string; problem: string } | undefined;
}

/** Takes each value that fits. Null and empty text stand for a field that the message does not give. */
export function fill(room: Room, before: JsonObject, given: JsonObject, cleared: Json[] = []): Filled {
  const properties = propertiesOf(room);
  const fields: JsonObject = {};
  let refused: Filled["refused"];
  for (const [field, property] of Object.entries(properties)) {
    const [old, value] = [own(before, field), typed(own(given, field) ?? "", property)];
    if (old !== undefined && !cleared.includes(field)) fields[field] = old;
    if (value === "") continue;
    const problem =
      jsonBytes(value) > VALUE_BYTES
        ? "is too long"
        : [
            ...inexactNumbers(value, [field]),
            ...problemsAgainst(withoutAlternatives(room.fields ?? {}), { ...before, ...given, [field]: value }),
          ].find(({ path }) => path[0] === field)?.message;
    if (problem === undefined) fields[field] = value;
    else refused ??= { field, problem };
  }
  const changed = Object.keys(properties).filter((field) => !isEqual(own(before, field), own(fields, field)));
  return { fields, changed, refused };
}

/** Models often quote a number, or leave the quotes off a code. */
function typed(value: Json, { type }: JsonObject): Json {
  if (typeof value === "number" && type === "string" && inexactNumbers(value).length === 0) return String(value);
  if (typeof value !== "string") return value;
  const text = value.trim();
  return (type === "number" || type === "integer") && /^-?\d{1,15}(\.\d+)?$/.test(text) ? Number(text) : text;
}

export function withDefaults(room: Room, fields: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.entries(propertiesOf(room)).flatMap(([field, property]) => {
      const value = own(fields, field) ?? property.default;
      return value === undefined ? [] : [[field, value]];
    }),
  );
}

/** `either` lists the fields of each alternative, if the user has begun none of them. */
export type Lack = { field?: string; problem?: string; either?: string[][] };

/** What keeps the values from fitting the whole schema. A field comes first, in the declared order. */
export function lackOf(room: Room, fields: JsonObject): Lack | undefined {
  const whole = room.fields ? problemsAgainst(room.fields, fields) : [];
  if (whole.length === 0) return undefined;
  const base = withoutAlternatives(room.fields ?? {});
  const common = problemsAgainst(base, fields);
  const { problems, either } = nearestAlternative(room.fields ?? {}, fields);
  for (const field of Object.keys(propertiesOf(room))) {
    const found = [...common, ...problems].find(({ path }) => path[0] === field);
    if (!found) continue;
    if (!isMissing(found)) return { field, problem: found.message };
    return common.includes(found) || !either ? { field } : { field, either };
  }
  return { problem: whole[0]?.message };
}

function isMissing({ message, path }: Problem): boolean {
  return message === REQUIRED && path.length === 1;
}

function withoutAlternatives({ anyOf, oneOf, allOf, ...rest }: JsonObject): JsonObject {
  return Array.isArray(allOf)
    ? { ...rest, allOf: allOf.map((one) => (isObject(one) ? withoutAlternatives(one) : one)) }
    : rest;
}

function choicesIn({ anyOf, oneOf, allOf }: JsonObject): Json[][] {
  const inner = Array.isArray(allOf) ? allOf.filter(isObject).flatMap(choicesIn) : [];
  return [...[anyOf, oneOf].filter(Array.isArray), ...inner];
}

/** Of the first `anyOf` or `oneOf` that the values do not meet, the alternative that they have got furthest with. */
function nearestAlternative(schema: JsonObject, fields: JsonObject): { problems: Problem[]; either?: string[][] } {
  const { $defs = {}, definitions = {} } = schema;
  for (const choice of choicesIn(schema)) {
    const tried = choice.map((alternative) => {
      const alone = { $defs, definitions, allOf: [alternative] };
      const needed = problemsAgainst(alone, {})
        .filter(isMissing)
        .map(({ path }) => String(path[0]));
      const problems = problemsAgainst(alone, fields);
      const given = needed.filter((field) => Object.hasOwn(fields, field)).length;
      return { needed, problems, given, isRuledOut: !problems.every(isMissing) };
    });
    if (tried.some(({ problems }) => problems.length === 0)) continue;
    const open = tried.filter(({ isRuledOut }) => !isRuledOut);
    const [nearest = tried[0]] = open.toSorted((a, b) => b.given - a.given);
    const isUnbegun = open.length > 1 && nearest?.given === 0;
    return { problems: nearest?.problems ?? [], ...(isUnbegun && { either: open.map(({ needed }) => needed) }) };
  }
  return { problems: [] };
}

/** `newItem` and `new_item` are "new item". */
export function spaced(name: string): string {
  return name.replace(/(?<=[a-z])[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`).replace(/[_-]/g, " ");
}

export function labelIn(property: JsonObject | undefined, otherwise: string, language: Language): string {
  return inLanguage(property?.["x-label"], language) ?? inLanguage(property?.title, language) ?? otherwise;
}

export function labelOf(room: Room, field: string, language: Language): string {
  return labelIn(own(propertiesOf(room), field), spaced(field), language);
}

/** A value as a person reads it: under its name in `x-options`, if it has one. */
export function shownAs(property: JsonObject | undefined, value: Json, language: Language): string {
  const options = property?.["x-options"];
  return (isObject(options) && inLanguage(own(options, asText(value)), language)) || asText(value);
}

export function summaryOf(room: Room, fields: JsonObject, language: Language): string {
  const colon = language === "zh" ? "：" : ": ";
  return Object.entries(fields)
    .map(
      ([field, value]) =>
        labelOf(room, field, language) + colon + shownAs(own(propertiesOf(room), field), value, language),
    )
    .join("\n");
}

const CHINESE: [RegExp, string][] = [
  [/^must be >= (.*)/, "不能小于 $1"],
  [/^must be > (.*)/, "必须大于 $1"],
  [/^must be <= (.*)/, "不能大于 $1"],
  [/^must be < (.*)/, "必须小于 $1"],
  [/^must be number$/, "必须是数字"],
  [/^must be integer$/, "必须是整数"],
  [/^must NOT have more than (\d+) characters/, "最多 $1 个字"],
  [/^must NOT have fewer than (\d+) characters/, "至少 $1 个字"],
  [/^must match format "date"/, "必须是有效的日期"],
  [/^must match format "email"/, "必须是有效的邮箱地址"],
  [/^is too long/, "太长了"],
];

/** A validator's message as something to say to a person. */
export function problemText(property: JsonObject | undefined, problem: string, language: Language): string {
  const stated = inLanguage(property?.["x-invalid"], language);
  if (stated !== undefined) return stated;
  if (Array.isArray(property?.enum)) {
    const options = property.enum.map((value) => shownAs(property, value, language));
    return language === "en" ? `it must be one of ${listed(options)}` : `只能是 ${listed(options)} 之一`;
  }
  if (language === "en")
    return `it ${problem}`
      .replace("NOT", "not")
      .replace(/match format "(.*)"/, "be a valid $1")
      .replace(/match pattern .*/, "have the right form")
      .replace(/be (number|string|boolean)$/, "be a $1")
      .replace(/be integer$/, "be a whole number");
  const [pattern, chinese] = CHINESE.find(([one]) => one.test(problem)) ?? [];
  return pattern && chinese ? problem.replace(pattern, chinese) : "格式不正确";
}
