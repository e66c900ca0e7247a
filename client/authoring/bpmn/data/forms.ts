/** The form fields of Activiti and Flowable (`formProperty`) and of Camunda 7 (`formField`). */
import type { JsonObject } from "../../../../workflows/contract/json.ts";
import { name as nameSchema } from "../../../../workflows/definition/common/keys.ts";
import type { Kind } from "../expressions/cel.ts";
import { isExpression } from "../expressions/parse.ts";
import type { Literal } from "../expressions/syntax.ts";
import type { Ledger } from "../reading/ledger.ts";
import type { Element } from "../reading/model.ts";
import { oneLine } from "../reading/names.ts";
import type { Tag } from "../reading/xml.ts";

export interface Option {
  value: Literal;
  label: string;
}

export interface Field {
  /** The variable that it fills. */
  name: string;
  kind: Kind | undefined;
  schema: JsonObject;
  isRequired: boolean;
  isWritable: boolean;
  /** Its values, if they are few. */
  options: Option[];
}

export const YES_OR_NO: Option[] = [true, false].map((value) => ({ value, label: "" }));

const TYPES = new Map<string, JsonObject>([
  ["string", { type: "string" }],
  ["enum", { type: "string" }],
  ["long", { type: "integer" }],
  ["double", { type: "number" }],
  ["boolean", { type: "boolean" }],
  ["date", { type: "string", format: "date" }],
]);
const BOUNDS = { min: "minimum", max: "maximum", minlength: "minLength", maxlength: "maxLength" };

export function isVariableName(name: string): boolean {
  return nameSchema.safeParse(name).success;
}

function defaultOf(text: string, { type, format, enum: values }: JsonObject): Literal | undefined {
  if (type === "boolean") return text === "true";
  if (type === "string") return text && !format && (!Array.isArray(values) || values.includes(text)) ? text : undefined;
  return type && /^-?\d{1,15}$/.test(text) ? Number(text) : undefined;
}

function fieldOf({ attributes, children }: Tag, list: (reason: string) => void): Field[] {
  const { id = "", variable, expression = "", type = "string", datePattern = "" } = attributes;
  const name = variable || /^[$#]\{(\w+)\}$/.exec(expression)?.[1] || id;
  if (!isVariableName(name)) {
    list(`its field "${oneLine(name)}" is left out, because no variable can have that name`);
    return [];
  }
  const rules = children.flatMap((child) => child.children).filter((child) => child.name === "constraint");
  const constraints = new Map(rules.map((rule) => [rule.attributes.name, rule.attributes.config ?? ""]));
  const values = children.filter((child) => child.name === "value" && type === "enum");
  const labels = new Map(values.map(({ attributes }) => [attributes.id ?? "", oneLine(attributes.name ?? "")]));
  const title = oneLine(attributes.name ?? attributes.label ?? "");
  const schema: JsonObject = { ...TYPES.get(type), ...(title && { title }) };
  if (!TYPES.has(type)) list(`its field ${name} takes any value, in place of the type "${oneLine(type)}"`);
  if (type === "date" && /h/i.test(datePattern)) schema.format = "date-time";
  if (labels.size > 0) schema.enum = [...labels.keys()];
  for (const [constraint, keyword] of Object.entries(BOUNDS)) {
    if (/^\d{1,15}$/.test(constraints.get(constraint) ?? "")) schema[keyword] = Number(constraints.get(constraint));
  }
  if (constraints.has("validator")) list(`the validator of its field ${name} is left out`);
  const isRequired = attributes.required === "true" || constraints.has("required");
  const stated = attributes.default ?? attributes.defaultValue ?? "";
  if (isExpression(stated)) list(`the default of its field ${name} is left out (${oneLine(stated)})`);
  // A box that nobody ticks is false.
  const initial = isExpression(stated) || (isRequired && !stated) ? undefined : defaultOf(stated, schema);
  if (initial !== undefined) schema.default = initial;
  return [
    {
      name,
      kind: schema.type === "integer" ? "number" : (schema.type as Kind | undefined),
      schema,
      isRequired,
      isWritable: attributes.writable !== "false" && !constraints.has("readonly"),
      options: type === "boolean" ? YES_OR_NO : [...labels].map(([value, label]) => ({ value, label })),
    },
  ];
}

/** Of a task or a start event. */
export function fieldsOf(element: Element, ledger: Ledger): Field[] {
  const inCamunda = ledger.extensions(element, "formData").flatMap(({ children }) => children);
  const tags = [...ledger.extensions(element, "formProperty"), ...inCamunda];
  return tags.flatMap((tag) => fieldOf(tag, (reason) => ledger.list(element, reason)));
}

/** A field that the model reads and does not declare. */
export function impliedField(name: string, kind: Kind | undefined, more: Partial<Field> = {}): Field {
  return { name, kind, schema: kind ? { type: kind } : {}, isRequired: true, isWritable: true, options: [], ...more };
}

export function schemaOf(fields: Field[]): JsonObject {
  const required = [...new Set(fields.flatMap(({ name, isRequired }) => (isRequired ? name : [])))];
  const properties = Object.fromEntries(fields.map(({ name, schema }) => [name, schema]));
  return { type: "object", ...(required.length > 0 && { required }), properties };
}
