import { z } from "zod";
import { defineConfig, defineTool } from "../../client/index.ts";

const payOut = defineTool({
  name: "payOut",
  description: "Pays a claim.",
  input: z.object({}),
  risk: "external",
  // This stand-in moves no money.
  run: () => ({ paid: true }),
});

export default defineConfig({
  // The diagram's lanes.
  people: { eve: { roles: ["employee"] }, lee: { roles: ["team_lead"] }, ada: { roles: ["accounts"] } },
  tools: [payOut],
});
