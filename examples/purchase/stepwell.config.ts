import { createHash } from "node:crypto";
import { z } from "zod";
import { defineConfig, defineTool } from "../../client/index.ts";
import { scriptedModel } from "./scripted-model.ts";

const hasModel = Boolean(process.env.OPENAI_API_KEY || process.env.OPENAI_BASE_URL);

const creditCheck = defineTool({
  name: "creditCheck",
  description: "Looks up a vendor's credit rating. This stand-in rates everybody A.",
  input: z.object({ vendor: z.string() }),
  risk: "read",
  run: ({ vendor }) => ({ vendor, rating: "A" }),
});

const createOrder = defineTool({
  name: "createOrder",
  description: "Places an order. This stand-in only makes up its number.",
  input: z.object({ vendor: z.string(), amount: z.number().positive() }),
  risk: "write",
  idempotent: true,
  // As a real order system would, it gives the same order for the same idempotency key.
  run: (_order, { idempotencyKey }) => ({
    id: `PO-${createHash("sha256").update(idempotencyKey).digest("hex").slice(0, 6)}`,
  }),
});

export default defineConfig({
  processes: "processes",
  models: { default: hasModel ? {} : { script: scriptedModel } },
  people: { m1: { roles: ["finance"] }, ops: { roles: ["admin"] } },
  tools: [creditCheck, createOrder],
});
