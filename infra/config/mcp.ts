import { z } from "zod";
import { httpUrl } from "./forms.ts";
import { serviceAuthSchema } from "./service-auth.ts";
import { policyKeys } from "./tool.ts";

const texts = z.record(z.string(), z.string());
const policy = { ...policyKeys, compensate: z.literal("none").optional() };

/** A server that is started (`command`) or reached over HTTP (`url`), with the policy of its tools. */
export const mcpSchema = z
  .strictObject({
    command: z.string().optional(),
    args: z.array(z.string()).optional(),
    env: texts.optional(),
    cwd: z.string().optional(),
    url: httpUrl.optional(),
    headers: texts.optional(),
    auth: serviceAuthSchema
      .refine(({ apiKey, header, query }) => !apiKey || header || query, "needs header or query for its apiKey")
      .optional(),
    ...policy,
    /** By the server's own name for a tool, where its policy differs. */
    tools: z.record(z.string(), z.strictObject(policy)).optional(),
  })
  .refine(
    ({ command, args, env, cwd, url, headers, auth }) =>
      url ? !(command ?? args ?? env ?? cwd) : command && !headers && !auth,
    "needs either command, with args, env and cwd, or url, with headers and auth",
  );
export type McpSettings = z.infer<typeof mcpSchema>;
