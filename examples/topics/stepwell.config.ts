import { defineConfig } from "../../client/index.ts";
import { scriptedModel } from "./scripted-model.ts";

const hasModel = Boolean(process.env.OPENAI_API_KEY || process.env.OPENAI_BASE_URL);

export default defineConfig({
  models: { default: hasModel ? {} : { script: scriptedModel } },
  people: { dana: { roles: ["dispatcher"] }, ops: { roles: ["admin"] } },
});
