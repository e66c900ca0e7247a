/** An OpenAPI document, and the files that its `$ref`s lead to. */

import { createRequire } from "node:module";
import { dirname, resolve } from "node:path";
import { messageOf } from "../../workflows/contract/errors.ts";
import { isObject, type Json, type JsonObject, mapValues, valueAt } from "../../workflows/contract/json.ts";
import { readTextFile } from "./text-file.ts";

const MOST_BYTES = 64 * 1024 * 1024;
const MOST_ALIASES = 10_000;
const MOST_REFS_IN_A_ROW = 32;
const URL_START = /^https?:\/\//i;

/** Throws plain errors, which say what is wrong with the document. */
export class Spec {
  readonly root: JsonObject;
  readonly #files = new Map<string, Json>();

  constructor(source: string | object, folder: string) {
    const isFile = typeof source === "string";
    const file = isFile && URL_START.test(source) ? source : resolve(folder, isFile ? source : "(inline)");
    if (!isFile) this.#files.set(file, withFullRefs(source as Json, file));
    const root = this.#read(file);
    if (isObject(root) && root.swagger !== undefined)
      throw new Error("it is Swagger 2.0. Convert it to OpenAPI 3, for example with swagger2openapi");
    if (!isObject(root) || !/^3(\.|$)/.test(String(root.openapi)))
      throw new Error('it is not OpenAPI 3, which begins with a line such as "openapi: 3.1.0"');
    this.root = root;
  }

  /** What a `$ref` of this document points at. */
  target(ref: string): Json {
    const cut = ref.indexOf("#");
    const [file, pointer] = [decodeURIComponent(ref.slice(0, cut)), ref.slice(cut + 1)];
    const keys = pointer.split("/").map((key) => decodeURIComponent(key).replaceAll("~1", "/").replaceAll("~0", "~"));
    const found = keys[0] === "" ? valueAt(this.#read(file), keys.slice(1)) : undefined;
    if (found === undefined) throw new Error(`the $ref "#${pointer}" leads nowhere in ${file}`);
    return found;
  }

  /** The object itself, or the one that it refers to. Keys beside a `$ref` win. */
  follow(value: Json | undefined): JsonObject {
    let found = isObject(value) ? value : {};
    for (let count = 0; typeof found.$ref === "string"; count++) {
      const { $ref, ...beside } = found;
      if (count > MOST_REFS_IN_A_ROW) throw new Error(`the $ref "${$ref.replace(/.*#/, "#")}" leads to itself`);
      const target = this.target($ref);
      found = { ...(isObject(target) && target), ...beside };
    }
    return found;
  }

  #read(file: string): Json {
    if (URL_START.test(file)) throw new Error(`${file} is not fetched. Save a copy, and name that file`);
    let content = this.#files.get(file);
    if (content === undefined) {
      try {
        content = withFullRefs(parsed(readTextFile(file, MOST_BYTES)), file);
      } catch (error) {
        throw new Error(`${file} cannot be read: ${messageOf(error).split("\n")[0]}`);
      }
      this.#files.set(file, content);
    }
    return content;
  }
}

function parsed(text: string): Json {
  try {
    // Far quicker for a large file.
    return JSON.parse(text);
  } catch {
    // Every command reads the configuration, and most need no YAML.
    const { parse }: typeof import("yaml") = createRequire(import.meta.url)("yaml");
    return parse(text, { merge: true, uniqueKeys: false, maxAliasCount: MOST_ALIASES, logLevel: "error" });
  }
}

/** Each `$ref` becomes `FILE#POINTER`, so that it means the same wherever its object is used. */
function withFullRefs(value: Json, file: string): Json {
  if (Array.isArray(value)) return value.map((item) => withFullRefs(item, file));
  if (!isObject(value)) return value;
  return mapValues(value, (part, key) => {
    if (key !== "$ref" || typeof part !== "string") return withFullRefs(part, file);
    const [other = "", pointer = ""] = part.split("#");
    const path = other === "" ? file : URL_START.test(other) ? other : resolve(dirname(file), decodeURI(other));
    return `${encodeURIComponent(path)}#${pointer}`;
  });
}
