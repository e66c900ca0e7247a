/** The routes that start instances, move them and erase them. */
import type { Context } from "hono";
import { z } from "zod";
import { Eraser } from "../../activities/erasure/eraser.ts";
import { checkInput } from "../../activities/logic/effects/open.ts";
import {
  type Answer,
  answerSchema,
  COMMAND_NAMES,
  type Command,
  type CommandName,
  commandSchemas,
} from "../../workflows/contract/commands.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { startSchema } from "../../workflows/contract/instance.ts";
import { isObject, withoutNulls } from "../../workflows/contract/json.ts";
import { translate } from "../sdk/failures.ts";
import { ownerOf } from "../sdk/instance.ts";
import { newId } from "../sdk/stepwell.ts";
import { actorOf, type Caller, tenantOf } from "./caller.ts";
import { jsonIn, refuse } from "./requests.ts";
import { type Route, route } from "./route.ts";
import type { Services } from "./services.ts";
import { qualified, type Subject, subjectOf, unlessGone } from "./subject.ts";

const ID_LENGTH = 255;
const acceptedSchema = answerSchema.options[0];

function answering(context: Context, answer: Answer): Response {
  return answer.ok ? context.json(answer) : refuse(context, answer);
}

export function commandRoutes(services: Services): Route[] {
  const { stepwell, definitions, configuration } = services;
  return [
    route({
      method: "post",
      path: "/instances",
      summary: "Start an instance. The same id and body again start nothing new",
      access: "tenant",
      body: startSchema.extend({ id: z.string().min(1).max(ID_LENGTH).optional() }),
      returns: z.object({ id: z.string() }),
      status: 201,
      async handle({ caller, body }) {
        const { process, input, signature } = body;
        const actor = actorOf(caller, body.actor);
        const tenant = caller.readScope ? tenantOf(caller, body.tenant) : body.tenant;
        const id = qualified(caller, body.id ?? newId(process));
        if (id.length > ID_LENGTH)
          throw new StepwellError("INVALID_INPUT", `With its tenant's prefix, the id is over ${ID_LENGTH} characters.`);
        checkInput(await definitions.load((await definitions.find(process)).hash), input, configuration.limits);
        await stepwell.start(process, input, { id, actor, tenant, ...(!caller.signedIn && { signature }) });
        return { id };
      },
    }),

    ...COMMAND_NAMES.map((name) =>
      route({
        method: "post",
        path: `/instances/{id}/${name}`,
        summary: `Send the command ${name}`,
        access: "workflow",
        // The workflow checks the body, so that a refusal is on record.
        takes: (commandSchemas[name] as z.ZodObject).partial({ actor: true }),
        returns: acceptedSchema,
        handle: async ({ caller, instance, context, bytes }) =>
          answering(context, await send(services, caller, instance, name, jsonIn(bytes, "INVALID_COMMAND"))),
      }),
    ),

    route({
      method: "delete",
      path: "/instances/{id}",
      summary: "Erase an ended instance and its descendants everywhere, as an admin",
      access: "instance",
      returns: z.object({ instances: z.number(), runs: z.number(), deleting: z.literal(true).optional() }),
      handle({ caller, instance }) {
        if (!caller.isAdmin) throw new StepwellError("FORBIDDEN", "Only an admin may erase an instance.");
        return new Eraser(services.stores, stepwell.temporal)
          .erase(instance)
          .catch((error) => Promise.reject(translate(error, "its configured address", instance.id)));
      },
    }),

    route({
      method: "post",
      path: "/instances/{id}/cancel",
      summary: "Cancel an instance, as its starter or an admin",
      access: "workflow",
      returns: acceptedSchema,
      async handle({ caller, instance, context }) {
        if (!caller.isAdmin && (await instance.record()).startedBy !== caller.actor)
          throw new StepwellError("FORBIDDEN", "Only an admin, or whoever started an instance, may cancel it.");
        const answer = await unlessGone(instance, () => stepwell.instance(instance.id).cancel());
        return answering(context, answer ?? (await answerOfClosed(services, instance)));
      },
    }),
  ];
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
  const command = { ...body, actor, ...(caller.signedIn && { signature: undefined }) } as Command;
  const answer = await unlessGone(instance, () =>
    services.stepwell.instance(instance.id, instance).send(name, command),
  );
  return answer ?? answerOfClosed(services, instance, body.commandId);
}

async function answerOfClosed({ reader }: Services, instance: Subject, commandId?: unknown): Promise<Answer> {
  const { uid, status } = await instance.record();
  const first = typeof commandId === "string" ? await reader.answer(uid, commandId) : undefined;
  return first ?? { ok: false, code: "INSTANCE_CLOSED", message: `The instance has ended as ${status}.` };
}
