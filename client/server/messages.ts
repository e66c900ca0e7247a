/** Messages to an instance that is named by its process and its key. */
import { setTimeout as delay } from "node:timers/promises";
import { z } from "zod";
import { normalKey } from "../../activities/logic/effects/key.ts";
import { KEY_WAIT_MS, Keys } from "../../activities/records/keys.ts";
import { type Answer, answerSchema, commandSchemas, idSchema } from "../../workflows/contract/commands.ts";
import { hasCode, StepwellError } from "../../workflows/contract/errors.ts";
import { startSchema } from "../../workflows/contract/instance.ts";
import { LISTING_CHARS } from "../../workflows/contract/listing.ts";
import { viewOf } from "./access/view.ts";
import { type Caller, tenantOf } from "./caller.ts";
import { sendMessage } from "./commands.ts";
import { refuse } from "./requests.ts";
import { type Route, route } from "./route.ts";
import type { Services } from "./services.ts";
import { addresseeOf } from "./subject.ts";

const keyedMessageSchema = commandSchemas.message
  .omit({ onlyIfNamed: true })
  .partial({ actor: true })
  .extend({
    process: startSchema.shape.process,
    key: z.union(
      [z.string().min(1).max(LISTING_CHARS), z.number()],
      `must be a number, or text of 1 to ${LISTING_CHARS} characters`,
    ),
    tenant: idSchema.optional(),
  });
type KeyedMessage = z.infer<typeof keyedMessageSchema>;

/**
 * Sends a message as `caller`, under the rules of `POST /instances/{id}/message`. A refusal is an answer. Throws
 * `NOT_FOUND` if no instance has the key, and also if the caller may neither see it nor send it this message.
 */
async function sendByKey(
  services: Services,
  caller: Caller,
  { process: named, key: given, tenant, ...message }: KeyedMessage,
): Promise<Answer & { instance: string }> {
  const { name: process } = await services.definitions.find(named);
  const address = { tenant: tenantOf(caller, tenant), process, key: normalKey(given) };
  const waitsUntil = Date.now() + KEY_WAIT_MS;
  const id = await new Keys(services.stores.database, services.stepwell.temporal).find(address, message.commandId);
  try {
    if (id !== undefined) {
      const found = await addresseeOf(services, caller, id, { isExact: true });
      const view = await viewOf(services, caller, found.instance.record);
      return { ...(await sendMessage(services, { caller, view, ...found }, message, id)), instance: id };
    }
  } catch (error) {
    if (!hasCode(error, "NOT_FOUND")) throw error;
    // A quicker refusal would tell a stranger that the key is in use.
    await delay(Math.max(0, waitsUntil - Date.now()));
  }
  throw new StepwellError("NOT_FOUND", `No instance of "${process}" has the key "${address.key}".`);
}

export function messagesRoute(services: Services): Route {
  return route({
    method: "post",
    path: "/messages",
    summary: "Send the command message to the instance that has this key",
    access: "tenant",
    body: keyedMessageSchema,
    returns: answerSchema.options[0].extend({ instance: z.string() }),
    async handle({ caller, body, context }) {
      const answer = await sendByKey(services, caller, body);
      return answer.ok ? answer : refuse(context, answer);
    },
  });
}
