/** Writes schema/definition.json anew: `npm run schema`. */
import { writeFileSync } from "node:fs";
import { definitionJsonSchema } from "../client/authoring/editor/json-schema.ts";

const file = new URL("../schema/definition.json", import.meta.url);
writeFileSync(file, `${JSON.stringify(definitionJsonSchema(), null, 2)}\n`);
