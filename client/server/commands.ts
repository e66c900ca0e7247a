/** The routes that start instances, move them and erase them. */

import type { Context } from "hono";
import { z } from "zod";
import { Eraser } from "../../activities/erasure/eraser.ts";
import { keyInUse } from "../../activities/records/keys.ts";
import {
  type Answer,
  answerSchema,
  COMMAND_NAMES,
  type Command,
  type CommandName,
  commandSchemas,
} from "../../workflows/contract/commands.ts";
import { failureOf, StepwellError } from "../../workflows/contract/errors.ts";
import { startSchema } from "../../workflows/contract/instance.ts";
import { isObject, withoutNulls } from "../../workflows/contract/json.ts";
import { commandDigest } from "../../workflows/contract/signing.ts";
import { ownerOf } from "../sdk/instance.ts";
import { newId } from "../sdk/stepwell.ts";
import { shownAnswer } from "./access/shown.ts";
import type { View } from "./access/view.ts";
import { actorOf, type Caller, tenantOf } from "./caller.ts";
import { cancel } from "./cancel.ts";
import { checkStart, startUnderKey } from "./keyed-start.ts";
import { jsonIn, parsed, refuse } from "./requests.ts";
import { type Route, route } from "./route.ts";
import type { Services } from "./services.ts";
import { missing, qualified, rethrowing, type Subject, subjectOf, unlessGone } from "./subject.ts";

const ID_LENGTH = 255;
const cancelSchema = commandSchemas.compensate.partial({ actor: true }).extend({ compensate: z.boolean().optional() });
const ids = z.array(z.string());
const acceptedSchema = answerSchema.options[0];

function answering(context: Context, view: View, given: Answer): Response {
  const answer = shownAnswer(view, given);
  return answer.ok ? context.json(answer) : refuse(context, answer);
}

export function commandRoutes(services: Services): Route[] {
  const { stepwell } = services;
  return [
    route({
      method: "post",
      path: "/instances",
      summary: "Start an instance. The same id and body again start nothing new",
      access: "tenant",
      body: startSchema.omit({ compensates: true }).extend({ id: z.string().min(1).max(ID_LENGTH).optional() }),
      returns: z.object({ id: z.string() }),
      status: 201,
      async handle({ caller, body, context }) {
        const { process, input, via, signature } = body;
        const actor = actorOf(caller, body.actor);
        const tenant = caller.readScope ? tenantOf(caller, body.tenant) : body.tenant;
        const id = qualified(caller, body.id ?? newId(process));
        if (id.length > ID_LENGTH)
          throw new StepwellError("INVALID_INPUT", `With its tenant's prefix, the id is over ${ID_LENGTH} characters.`);
        const address = await checkStart(services, caller, { process, input, actor, tenant });
        const proof = caller.signedIn ? { via: caller.via } : { via, signature };
        const start = (): Promise<unknown> => stepwell.start(process, input, { id, actor, tenant, ...proof });
        const holder = await startUnderKey(services, address, id, start);
        return holder === undefined ? { id } : context.json({ ...failureOf(keyInUse(holder)), instance: holder }, 409);
      },
    }),

    route({
      method: "post",
      path: "/instances/{id}/message",
      summary: "Send the command message. Those whom a wait's from names need not be able to see the instance",
      access: "sender",
      showsPart: true,
      takes: commandSchemas.message.omit({ onlyIfNamed: true }).partial({ actor: true }),
      returns: acceptedSchema,
      async handle({ context, bytes, params, ...addressee }) {
        const answer = await sendMessage(services, addressee, jsonIn(bytes, "INVALID_COMMAND"), params.id);
        return answer.ok ? answer : refuse(context, answer);
      },
    }),

    route({
      method: "post",
      path: "/instances/{id}/compensate",
      summary:
        "Compensate an instance's writes, as an admin. An open one is cancelled, and for an ended one the instance named in the answer does it",
      access: "workflow",
      showsPart: true,
      takes: commandSchemas.compensate.partial({ actor: true }),
      returns: acceptedSchema.extend({ instance: z.string().optional() }),
      handle: async ({ caller, instance, view, context, bytes }) =>
        answering(context, view, await compensate(services, caller, instance, jsonIn(bytes, "INVALID_COMMAND"))),
    }),

    ...COMMAND_NAMES.filter((name) => name !== "message" && name !== "compensate").map((name) =>
      route({
        method: "post",
        path: `/instances/{id}/${name}`,
        summary: `Send the command ${name}`,
        access: "workflow",
        showsPart: true,
        // The workflow checks the body, so that a refusal is on record.
        takes: (commandSchemas[name] as z.ZodObject).partial({ actor: true }),
        returns: acceptedSchema,
        handle: async ({ caller, instance, view, context, bytes }) =>
          answering(context, view, await send(services, caller, instance, name, jsonIn(bytes, "INVALID_COMMAND"))),
      }),
    ),

    route({
      method: "delete",
      path: "/instances/{id}",
      summary: "Erase an ended instance and its descendants everywhere, as an admin",
      access: "instance",
      showsPart: true,
      returns: z.object({
        instances: z.number(),
        runs: z.number(),
        remains: z.object({ instances: ids, knowledge: ids, documents: ids, uploads: ids }),
        deleting: z.literal(true).optional(),
      }),
      handle({ caller, instance }) {
        if (!caller.isAdmin) throw new StepwellError("FORBIDDEN", "Only an admin may erase an instance.");
        return new Eraser(services.stores, stepwell.temporal).erase(instance).catch(rethrowing(instance.id));
      },
    }),

    route({
      method: "post",
      path: "/instances/{id}/cancel",
      summary: "Cancel an instance, as its starter or an admin. With compensate: true, as the command compensate does",
      access: "workflow",
      showsPart: true,
      takes: cancelSchema,
      returns: acceptedSchema,
      async handle({ caller, instance, view, context, bytes }) {
        const { compensate: undoes, ...command } = parsed(
          cancelSchema,
          bytes.length > 0 ? withoutNulls(jsonIn(bytes)) : {},
          "The body",
        );
        if (undoes) return answering(context, view, await send(services, caller, instance, "compensate", command));
        const answer = await cancel(services, caller, instance, actorOf(caller, command.actor));
        return answering(context, view, answer ?? (await answerOfClosed(services, instance)));
      },
    }),
  ];
}

/** Gives as much of the answer as the sender may see. `named` is the id as they wrote it. */
export async function sendMessage(
  services: Services,
  { caller, instance, view, unseen }: { caller: Caller; instance: Subject; view: View; unseen?: true },
  body: unknown,
  named: string,
): Promise<Answer> {
  // Being allowed to watch is no right to take part.
  const takesPart = caller.isAdmin || (await hasPart(services, caller, instance));
  if (!unseen) {
    const message = isObject(body) && !takesPart ? { ...body, onlyIfNamed: true } : body;
    return shownAnswer(view, await send(services, caller, instance, "message", message));
  }
  if (!isObject(body) || "task" in body) throw missing(named);
  const answer = await send(services, caller, instance, "message", { ...body, onlyIfNamed: true });
  // Only somebody who is named gets as far as BUSY, and has to know that the message is still to be sent.
  if (!answer.ok && !(answer.code === "BUSY" && answer.message.includes("earlyMessages"))) throw missing(named);
  return shownAnswer(view, answer);
}

/** Whether they would see the instance even without `access` or the role of auditor. */
async function hasPart(
  { reader }: Services,
  { tenant, actor = "", roles, readScope }: Caller,
  instance: Subject,
): Promise<boolean> {
  const people = readScope?.people ?? [{ id: actor, roles }];
  return (await reader.visible({ tenant, people }, [(await instance.record()).uid])).length > 0;
}

async function send(
  services: Services,
  caller: Caller,
  named: Subject,
  name: CommandName,
  given: unknown,
): Promise<Answer> {
  const body = withoutNulls(given);
  if (!isObject(body)) throw new StepwellError("INVALID_COMMAND", "The body must be an object.");
  // A task's id can name any instance as its owner, so that one is checked as the path's was.
  const owner = ownerOf(body);
  const instance = owner === undefined ? named : await subjectOf(services, caller, owner);
  if (owner !== undefined && instance.id !== owner)
    throw new StepwellError("NOT_FOUND", `There is no instance "${owner}".`);
  const actor = actorOf(caller, body.actor as string | undefined);
  const command = { ...body, actor, ...(caller.signedIn && { via: caller.via, signature: undefined }) } as Command;
  const answer = await unlessGone(instance, () =>
    services.stepwell.instance(instance.id, instance).send(name, command),
  );
  return answer ?? answerOfClosed(services, instance, { name, command });
}

async function compensate(services: Services, caller: Caller, instance: Subject, given: unknown): Promise<Answer> {
  const answer = await send(services, caller, instance, "compensate", given);
  if (answer.ok || answer.code !== "INSTANCE_CLOSED") return answer;
  if (!caller.isAdmin) throw new StepwellError("FORBIDDEN", "Only an admin may compensate an instance's writes.");
  const { id, tenant } = await instance.record();
  const actor = actorOf(caller, isObject(given) && typeof given.actor === "string" ? given.actor : undefined);
  const started = await services.stepwell.compensate(id, { actor, tenant });
  return Object.assign({ ok: true as const }, { instance: started.id });
}

async function answerOfClosed(
  { reader }: Services,
  instance: Subject,
  sent?: { name: string; command: Command },
): Promise<Answer> {
  const { uid, status } = await instance.record();
  const commandId = sent?.command.commandId;
  const first =
    sent &&
    typeof commandId === "string" &&
    (await reader.answer(uid, commandId, commandDigest(sent.name, sent.command)));
  return first || { ok: false, code: "INSTANCE_CLOSED", message: `The instance has ended as ${status}.` };
}
