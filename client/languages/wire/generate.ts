/** Writes schemas/ anew: `npm run wire`. */
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { jsonSchemas } from "./shapes.ts";

const folder = new URL("schemas/", import.meta.url);
const schemas = jsonSchemas();
rmSync(folder, { recursive: true, force: true });
for (const [name, schema] of Object.entries(schemas)) {
  const file = new URL(`${name}.json`, folder);
  mkdirSync(new URL(".", file), { recursive: true });
  writeFileSync(file, `${JSON.stringify(schema, null, 2)}\n`);
}
