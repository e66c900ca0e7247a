/** An operation's parameters and body as the arguments of a tool, and where each of them goes in the request. */
import { isObject, type Json, type JsonObject, mapValues } from "../../workflows/contract/json.ts";
import { FILE_SCHEMA, type RequestSchemas } from "./openapi-schemas.ts";
import type { Spec } from "./openapi-spec.ts";

const PLACES = ["path", "query", "header", "cookie"] as const;
/** OpenAPI says to ignore the first three, and the others belong to the connection. */
const OWN_HEADERS = /^(accept|content-type|authorization|cookie|host|content-length|connection|transfer-encoding)$/i;
const IDEMPOTENCY_HEADER = /idempoten.*key/i;
/** In the order of preference. */
const BODY_KINDS = [
  ["json", /^application\/json\b/i],
  ["json", /[/+]json\b|^\*\/\*/i],
  ["form", /^application\/x-www-form-urlencoded/i],
  ["multipart", /^multipart\/form-data/i],
  ["text", /^text\/|[/+](xml|yaml|graphql|x-ndjson)\b/i],
  ["file", /./],
] as const;

export interface Serialization {
  /** As in OpenAPI, or `json` for a value that is sent as JSON text. */
  style: string;
  explode: boolean;
}

export interface Parameter extends Serialization {
  argument: string;
  name: string;
  in: (typeof PLACES)[number];
}

export interface Body {
  kind: (typeof BODY_KINDS)[number][0];
  mediaType: string;
  isRequired: boolean;
  /** The arguments that are its fields. Undefined if it is the one argument `body`. */
  fields: string[] | undefined;
  /** The fields of a multipart body that are files. */
  files: string[];
  /** How a form's fields are written, where the document says. */
  encoding: Record<string, Serialization>;
}

export interface Arguments {
  input: JsonObject;
  parameters: Parameter[];
  body: Body | undefined;
  /** The operation's own name for the header, if it declares one. */
  idempotencyHeader: string | undefined;
}

export interface Written {
  path: string;
  /** Those of the path, and then those of the operation. */
  parameters: Json[];
  requestBody: Json | undefined;
}

/** `supplied` are the parameters that the configuration fills in, such as `header x-api-key`, in lower case. */
export function argumentsOf(spec: Spec, schemas: RequestSchemas, written: Written, supplied: string[]): Arguments {
  const properties = new Map<string, Json>();
  const required: string[] = [];
  const parameters: Parameter[] = [];
  let idempotencyHeader: string | undefined;
  for (const given of parametersIn(spec, written)) {
    const [name, place] = [String(given.name), PLACES.find((one) => one === given.in)];
    const isKey = place === "header" && IDEMPOTENCY_HEADER.test(name);
    if (isKey) idempotencyHeader = name;
    const isOwn = supplied.includes(`${place} ${name}`.toLowerCase()) || (place === "header" && OWN_HEADERS.test(name));
    if (!place || isKey || isOwn) continue;
    const argument = properties.has(name) || name === "body" ? `${place}_${name}` : name;
    const [content] = Object.values(spec.follow(given.content));
    const schema = isObject(content) ? content.schema : given.schema;
    const isRequired = place === "path" || given.required === true;
    const usual = spec.follow(schema).default;
    properties.set(argument, {
      ...schemas.convert(schema),
      ...(typeof given.description === "string" && { description: given.description }),
      ...(isRequired && usual !== undefined && { default: usual }),
    });
    if (isRequired) required.push(argument);
    const serialization = serializationOf(given, place === "path" || place === "header" ? "simple" : "form");
    parameters.push({ argument, name, in: place, ...serialization, ...(isObject(content) && { style: "json" }) });
  }
  const described = bodyOf(spec, schemas, spec.follow(written.requestBody), [...properties.keys()]);
  const input: JsonObject = {
    type: "object",
    properties: { ...Object.fromEntries(properties), ...described?.properties },
    required: [...new Set([...required, ...(described?.required ?? [])])],
    additionalProperties: false,
  };
  const $defs = schemas.defsOf(input);
  if (Object.keys($defs).length > 0) input.$defs = $defs;
  return { input, parameters, body: described?.body, idempotencyHeader };
}

/** Those in the path come first, and count even if the document forgot to declare them. */
function parametersIn(spec: Spec, { path, parameters }: Written): JsonObject[] {
  const inPath = [...path.matchAll(/\{([^}]+)\}/g)].map(([, name = ""]) => name);
  const all: JsonObject[] = [
    ...inPath.map((name) => ({ name, in: "path", schema: { type: ["string", "integer"] } })),
    ...parameters
      .map((one) => spec.follow(one))
      .filter((one) => one.in !== "path" || inPath.includes(String(one.name))),
  ];
  return [...new Map(all.map((one) => [`${one.in} ${one.name}`, one])).values()];
}

function serializationOf({ style, explode }: JsonObject, usualStyle: string): Serialization {
  const chosen = typeof style === "string" ? style : usualStyle;
  return { style: chosen, explode: typeof explode === "boolean" ? explode : chosen === "form" };
}

/** A body's fields are arguments of their own where they can be, so that an agent can `bind` each of them. */
function bodyOf(
  spec: Spec,
  schemas: RequestSchemas,
  requestBody: JsonObject,
  taken: string[],
): { body: Body; properties: JsonObject; required: string[] } | undefined {
  const content = spec.follow(requestBody.content);
  const [chosen] = BODY_KINDS.flatMap(([kind, pattern]) =>
    Object.keys(content).flatMap((mediaType) => (pattern.test(mediaType) ? { kind, mediaType } : [])),
  );
  if (!chosen) return undefined;
  const { kind } = chosen;
  const { schema, encoding } = spec.follow(content[chosen.mediaType]);
  const mediaType = kind === "json" && chosen.mediaType.includes("*") ? "application/json" : chosen.mediaType;
  const isRequired = requestBody.required === true;
  const fields = schemas.fieldsOf(kind === "text" || kind === "file" ? {} : schema);
  const names = Object.keys(fields.properties);
  const isFile = (part: Json | undefined): boolean => {
    const { format, contentMediaType, contentEncoding } = spec.follow(part);
    return kind === "multipart" && (format === "binary" || (contentMediaType !== undefined && !contentEncoding));
  };
  const files = names.filter((name) =>
    [fields.properties[name], spec.follow(fields.properties[name]).items].some(isFile),
  );
  const properties = mapValues(fields.properties, (part, name): Json => {
    if (!files.includes(name)) return schemas.convert(part);
    return isFile(part) ? FILE_SCHEMA : { type: "array", items: FILE_SCHEMA };
  });
  const encodings = mapValues(spec.follow(encoding), (one) => serializationOf(spec.follow(one), "form"));
  const body = { kind, mediaType, isRequired, files, encoding: encodings };
  if (fields.isComplete && names.length > 0 && !names.some((name) => taken.includes(name)))
    return { body: { ...body, fields: names }, properties, required: isRequired ? fields.required : [] };
  const whole = (): JsonObject => {
    if (kind === "text") return { type: "string", description: `The body, as ${mediaType}.` };
    if (kind === "file") return FILE_SCHEMA;
    if (files.length > 0) return { type: "object", properties, required: [...new Set(fields.required)] };
    return kind === "json" ? schemas.convert(schema) : { ...schemas.convert(schema), type: "object" };
  };
  return { body: { ...body, fields: undefined }, properties: { body: whole() }, required: isRequired ? ["body"] : [] };
}
