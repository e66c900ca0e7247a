/** The `conversation` node's part of the definition format. */
import { z } from "zod";
import { name, route, timeout, toolEntry, withOutput } from "./keys.ts";

const room = z.strictObject({
  purpose: z.string().min(1),
  tools: z.array(toolEntry).optional(),
  next: route.optional(),
});

export const conversationSchema = z.strictObject({
  type: z.literal("conversation"),
  ...withOutput,
  rooms: z.record(name, room),
  timeout,
  onTimeout: route.optional(),
});
