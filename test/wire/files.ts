import { readdirSync, readFileSync } from "node:fs";
import { Ajv2020 } from "ajv/dist/2020.js";

const WIRE = new URL("../../client/languages/wire/", import.meta.url);

function read(path) {
  return JSON.parse(readFileSync(new URL(path, WIRE), "utf8"));
}

export function vectors(name) {
  return read(`vectors/${name}.json`);
}

export const committedSchemas = Object.fromEntries(
  readdirSync(new URL("schemas", WIRE), { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".json"))
    .map((file) => [file.replace(/\.json$/, ""), read(`schemas/${file}`)]),
);

const ajv = new Ajv2020({ allowUnionTypes: true });

/** What the committed schema of that name finds wrong with a value. */
export function faultsOf(name, value) {
  const validate = ajv.compile(committedSchemas[name]);
  return validate(value) ? [] : validate.errors;
}
