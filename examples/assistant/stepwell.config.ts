import { createHash } from "node:crypto";
import { z } from "zod";
import { defineConfig, defineTool } from "../../client/index.ts";
import { scriptedModel } from "./scripted-model.ts";

const hasModel = Boolean(process.env.OPENAI_API_KEY || process.env.OPENAI_BASE_URL);

const addEntry = defineTool({
  name: "addEntry",
  description: "Adds an expense to the books. This stand-in only makes up its number.",
  input: z.object({ amount: z.number().positive(), category: z.string(), date: z.string().optional() }),
  risk: "write",
  idempotent: true,
  run: (_entry, { idempotencyKey }) => ({
    id: `E-${createHash("sha256").update(idempotencyKey).digest("hex").slice(0, 4)}`,
  }),
});

export default defineConfig({
  processes: "processes",
  models: { default: hasModel ? {} : { script: scriptedModel } },
  people: { ops: { roles: ["admin"] } },
  tools: [addEntry],
});
