import { z } from "zod";
import { jsonSchema } from "./json.ts";

/** A user, tenant or command id: text that is safe in a log line, a path and a database column. */
export const idSchema = z
  .string()
  .min(1)
  .max(200)
  .regex(/^[^\p{Cc}\p{Cs}]*$/u, "must not hold control characters");

export const signatureSchema = z.string().max(200);

/** `via` is the system that acts for the actor. */
const common = {
  actor: idSchema,
  via: idSchema.optional(),
  commandId: idSchema.optional(),
  signature: signatureSchema.optional(),
};
const name = z.string().min(1).max(200);
const comment = z.string().optional();

/** Each is a signal and an update of the same name, with this as its one argument. */
export const commandSchemas = {
  decide: z.strictObject({
    ...common,
    task: name.optional(),
    node: name.optional(),
    decision: name,
    comment,
    data: jsonSchema.optional(),
  }),
  routeTo: z.strictObject({ ...common, to: name, task: name.optional(), data: jsonSchema.optional(), comment }),
  routeBack: z.strictObject({
    ...common,
    to: z.union([name, z.int().min(1)], "must be a node id or a visit number"),
    task: name.optional(),
    comment,
    then: z.enum(["redo", "return"]).optional(),
    force: z.boolean().optional(),
  }),
  retract: z.strictObject({ ...common, task: name, comment }),
  complete: z.strictObject({ ...common, result: jsonSchema.optional(), comment }),
  compensate: z.strictObject({ ...common, comment }),
  message: z.strictObject({
    ...common,
    name: name.optional(),
    text: z.string().optional(),
    data: jsonSchema.optional(),
    /** The sender's, in which a conversation reads "yesterday". */
    timeZone: name.optional(),
    /** With false, a conversation acknowledges the message at once. Its reply then comes only as an event. */
    awaitReply: z.boolean().optional(),
    /** Refuse it unless a wait's `from` names the sender. The HTTP server sets this for one who cannot see the instance. */
    onlyIfNamed: z.boolean().optional(),
  }),
  reassign: z.strictObject({
    ...common,
    task: name,
    to: idSchema,
    mode: z.enum(["transfer", "delegate", "add", "remove"]),
    from: idSchema.optional(),
    comment,
  }),
  retry: z.strictObject({ ...common, node: name.optional(), code: name.optional(), comment }),
  upgrade: z.strictObject({
    ...common,
    /** Default: the latest. */
    version: z.int().min(1).max(999_999_999).optional(),
    /** From a node's id or a variable's name in the version that the instance has, to that in the new one. */
    map: z.record(name, name).optional(),
    dryRun: z.boolean().optional(),
    comment,
  }),
  pause: z.strictObject({ ...common, comment }),
  resume: z.strictObject({ ...common, comment }),
};

export type CommandName = keyof typeof commandSchemas;
export const COMMAND_NAMES: CommandName[] = Object.keys(commandSchemas) as CommandName[];
export type Command<Name extends CommandName = CommandName> = z.infer<(typeof commandSchemas)[Name]>;

export const answerSchema = z.union([
  // A message to a conversation gets its `reply`, and the `task` that now waits, if one does.
  z.object({ ok: z.literal(true), reply: z.string().optional(), task: z.string().optional() }),
  z.object({ ok: z.literal(false), code: z.string(), message: z.string() }),
]);
export type Answer = z.infer<typeof answerSchema>;

export function isCommandName(text: string): text is CommandName {
  return Object.hasOwn(commandSchemas, text);
}
