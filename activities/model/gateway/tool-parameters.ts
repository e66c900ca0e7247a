/**
 * Providers refuse a whole request if one tool's parameters have a union at the top. So the model is shown one object
 * with the fields of every variant. Its arguments are still checked against the tool's own schema.
 */
import { canonicalJson, isObject, type Json, type JsonObject, valueAt } from "../../../workflows/contract/json.ts";
import type { ToolSpec } from "../../logic/answers/chat.ts";
import { listAt, textAt } from "../apis/fields.ts";

const UNIONS = ["oneOf", "anyOf"];
const COMBINERS = [...UNIONS, "allOf"];
const REFUSED_AT_TOP = [...COMBINERS, "$ref", "not", "enum", "const"];
/** A schema may refer to itself, and its variants to each other. */
const MOST_PARTS = 500;

interface Shape {
  /** Each field's schemas, from all the variants that have it. */
  fields: [string, Json][];
  required: string[];
}

export function withPlainParameters({ name, description, parameters: root }: ToolSpec): ToolSpec {
  if (!REFUSED_AT_TOP.some((key) => key in root))
    return { name, description, parameters: { ...root, type: "object", properties: root.properties ?? {} } };
  const shapeOf = shapesIn(root);
  const { fields, required } = shapeOf(root);
  const properties = Object.fromEntries(fields.map(([key]) => [key, eitherOf(fields.filter(([one]) => one === key))]));
  const kept = Object.entries(root).filter(([key]) => ![...REFUSED_AT_TOP, "additionalProperties"].includes(key));
  const parameters = { ...Object.fromEntries(kept), type: "object", properties, required: [...new Set(required)] };
  const forms = UNIONS.flatMap((key) => listAt(root, key)).map((variant) => formOf(shapesIn(root)(variant)));
  const note = forms.length > 1 ? `\nThe arguments take one of these forms: ${forms.join(" or ")}.` : "";
  return { name, description: description + note, parameters: withVariantsAsDefs(parameters, root) };
}

function shapesIn(root: JsonObject): (schema: Json | undefined) => Shape {
  let parts = 0;
  return function shapeOf(schema): Shape {
    if (!isObject(schema) || ++parts > MOST_PARTS) return { fields: [], required: [] };
    const ref = textAt(schema, "$ref");
    const referred = ref.startsWith("#/") ? [valueAt(root, ref.split("/").slice(1))] : [];
    const all = [...referred, ...listAt(schema, "allOf")].map(shapeOf);
    const unions = UNIONS.map((key) => listAt(schema, key).map(shapeOf));
    const inEvery = (variants: Shape[]): string[] =>
      variants[0]?.required.filter((key) => variants.every(({ required }) => required.includes(key))) ?? [];
    return {
      fields: [
        ...Object.entries(isObject(schema.properties) ? schema.properties : {}),
        ...[...all, ...unions.flat()].flatMap(({ fields }) => fields),
      ],
      required: [
        ...listAt(schema, "required").map(String),
        ...all.flatMap(({ required }) => required),
        ...unions.flatMap(inEvery),
      ],
    };
  };
}

function eitherOf(fields: Shape["fields"]): Json {
  const distinct = [...new Map(fields.map(([, schema]) => [canonicalJson(schema), schema])).values()];
  return distinct.length === 1 ? (distinct[0] ?? {}) : { anyOf: distinct };
}

/** For example `{ kind: "mail", to, cc? }`. */
function formOf({ fields, required }: Shape): string {
  const schemas = new Map(fields);
  const names = [...new Set([...schemas.keys(), ...required])].map((key) => {
    const values = listAt(schemas.get(key), "enum");
    const fixed = valueAt(schemas.get(key), ["const"]) ?? (values.length === 1 ? values[0] : undefined);
    return `${key}${required.includes(key) ? "" : "?"}${fixed === undefined ? "" : `: ${JSON.stringify(fixed)}`}`;
  });
  return `{ ${names.join(", ")} }`;
}

/** A field may refer into a variant, as in `#/anyOf/0/properties/id`. Such a variant moves to `$defs`. */
function withVariantsAsDefs(parameters: JsonObject, root: JsonObject): JsonObject {
  const pointer = /"\$ref":"#\/(oneOf|anyOf|allOf)\/(\d+)/g;
  if (JSON.stringify(parameters).search(pointer) < 0) return parameters;
  const variants = COMBINERS.flatMap((key) => listAt(root, key).map((variant, at) => [`${key}${at}`, variant]));
  const $defs = { ...(isObject(root.$defs) && root.$defs), ...Object.fromEntries(variants) };
  return JSON.parse(JSON.stringify({ ...parameters, $defs }).replace(pointer, '"$$ref":"#/$$defs/$1$2'));
}
