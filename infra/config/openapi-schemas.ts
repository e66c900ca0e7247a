/** The schemas of an OpenAPI document, as the JSON Schema of what a request may carry. */
import { isObject, type Json, type JsonObject } from "../../workflows/contract/json.ts";
import { standardSchema, withLongIntegers } from "../../workflows/definition/foreign-schema.ts";
import type { Spec } from "./openapi-spec.ts";

const DEFS = "#/$defs/";
const MOST_LEVELS = 32;

export const FILE_SCHEMA: JsonObject = {
  description: "A file: its reference, or the name of a working file.",
  type: ["object", "string"],
  required: ["$file"],
};

export interface Fields {
  properties: JsonObject;
  required: string[];
  /** The properties say all that there is to say: there are no alternatives, and no further keys are announced. */
  isComplete: boolean;
}

export class RequestSchemas {
  readonly #spec: Spec;
  /** The name under `$defs` of each `$ref`, and the other way round. */
  readonly #names = new Map<string, string>();
  readonly #refs = new Map<string, string>();
  readonly #converted = new Map<string, JsonObject>();

  constructor(spec: Spec) {
    this.#spec = spec;
  }

  convert(given: Json | undefined): JsonObject {
    return standardSchema(given, (schema, written) => this.#adjust(schema, written));
  }

  /** What a converted schema refers to, at any remove. */
  defsOf(schema: JsonObject): JsonObject {
    const defs = new Map<string, JsonObject>();
    const pending = [schema];
    for (const next of pending) {
      for (const [, name = ""] of JSON.stringify(next).matchAll(/"\$ref":"#\/\$defs\/([\w.-]+)"/g)) {
        if (defs.has(name)) continue;
        const converted = this.#converted.get(name) ?? this.convert(this.#spec.target(this.#refs.get(name) ?? ""));
        this.#converted.set(name, converted);
        defs.set(name, converted);
        pending.push(converted);
      }
    }
    return Object.fromEntries(defs);
  }

  /** The fields of an object as it is written, with those of its `allOf`. They are not converted yet. */
  fieldsOf(given: Json | undefined, level = 0): Fields {
    if (level > MOST_LEVELS) throw new Error("an allOf includes itself");
    const { allOf, properties, required, additionalProperties = false, ...rest } = this.#spec.follow(given);
    const parts = (Array.isArray(allOf) ? allOf : []).map((part) => this.fieldsOf(part, level + 1));
    const isOpen = additionalProperties !== false || ["oneOf", "anyOf", "patternProperties"].some((key) => key in rest);
    parts.push({
      properties: isObject(properties) ? properties : {},
      required: Array.isArray(required) ? required.map(String) : [],
      isComplete: !isOpen && rest.discriminator === undefined,
    });
    const all = new Map<string, Json>();
    for (const [name, part] of parts.flatMap((one) => Object.entries(one.properties)))
      all.set(name, all.has(name) ? { allOf: [all.get(name) ?? {}, part] } : part);
    const sent = [...all].filter(([, part]) => !this.#isReadOnly(part));
    return {
      properties: Object.fromEntries(sent),
      required: parts.flatMap((one) => one.required).filter((name) => sent.some(([one]) => one === name)),
      isComplete: parts.every((one) => one.isComplete),
    };
  }

  #isReadOnly(given: Json | undefined): boolean {
    return this.#spec.follow(given).readOnly === true;
  }

  #adjust(converted: JsonObject, written: JsonObject): JsonObject {
    // The service applies its own defaults. Filled in here, they would overwrite fields in a PATCH.
    const { default: usual, oneOf, $defs, definitions, $anchor, ...schema } = converted;
    if (usual !== undefined)
      schema.description = `${schema.description ?? ""} Default: ${JSON.stringify(usual)}.`.trim();
    if (typeof schema.$ref === "string") schema.$ref = DEFS + this.#nameOf(schema.$ref);
    // Alternatives often overlap, and are told apart by a `discriminator`, which the validator does not read.
    if (oneOf) schema[schema.anyOf ? "oneOf" : "anyOf"] = oneOf;
    const { properties } = written;
    if (isObject(properties) && Array.isArray(schema.required))
      schema.required = schema.required.filter((name) => !this.#isReadOnly(properties[String(name)]));
    return withLongIntegers(schema);
  }

  #nameOf(ref: string): string {
    let name = this.#names.get(ref);
    if (name === undefined) {
      const last = decodeURIComponent(ref).replace(/#$/, "").split("/").at(-1) ?? "";
      name = last.replace(/[^\w.-]+/g, "_") || "schema";
      if (this.#refs.has(name)) name = `${name}_${this.#refs.size}`;
      this.#names.set(ref, name);
      this.#refs.set(name, ref);
    }
    return name;
  }
}
