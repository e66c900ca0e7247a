/** The routes that look across instances. */

import { z } from "zod";
import { checkingFor, definitionsOf, loadDefinition } from "../../infra/config/processes.ts";
import { hasCode } from "../../workflows/contract/errors.ts";
import { shownDetails, shownRow, shownTasks } from "./access/shown.ts";
import { viewOf } from "./access/view.ts";
import { actorOf, peopleFor } from "./caller.ts";
import { flag, paging } from "./requests.ts";
import { type Route, route } from "./route.ts";
import {
  deploymentSchema,
  instanceRowSchema,
  pageOf,
  processRowSchema,
  statusNameSchema,
  taskKindSchema,
  taskRowSchema,
} from "./schemas.ts";
import type { Services } from "./services.ts";
import { qualified, recordOf } from "./subject.ts";

const DEPLOYMENT_BYTES = 16 * 1024 * 1024;

export function catalogueRoutes(services: Services): Route[] {
  const { reader, definitions, policies, configuration } = services;
  return [
    route({
      method: "get",
      path: "/instances",
      summary: "The instances that the caller may see, newest first",
      access: "tenant",
      query: z.strictObject({
        ...paging,
        process: z.string().optional(),
        status: statusNameSchema.optional(),
        startedBy: z.string().optional(),
        id: z.string().optional().describe("How the id begins."),
        open: flag.optional(),
        children: flag.optional().describe("Whether to list the instances that others have called."),
      }),
      returns: pageOf(instanceRowSchema),
      async handle({ caller, query: { after, limit, id, ...where } }) {
        const idPrefixes = id === undefined ? undefined : [id, qualified(caller, id)];
        const page = await reader.instances({ ...where, idPrefixes, readScope: caller.readScope }, { after, limit });
        if (caller.seesAll) return page;
        const policy = await policies.current();
        return {
          ...page,
          items: page.items.map((row) => (policy.mayInspect(caller, row.process) ? row : shownRow(row))),
        };
      },
    }),

    route({
      method: "get",
      path: "/tasks",
      summary: "Open tasks: an actor's, an instance's, or for an admin or an auditor all",
      access: "tenant",
      query: z.strictObject({
        ...paging,
        instance: z.string().optional().describe("With its descendants."),
        process: z.string().optional(),
        kind: taskKindSchema.optional(),
        order: z.enum(["oldest", "newest"]).default("oldest"),
      }),
      returns: pageOf(taskRowSchema),
      async handle({ caller, context, query: { after, limit, instance, ...where } }) {
        const named = context.req.query("actor");
        const isOwn = !caller.seesAll && (named !== undefined || instance === undefined);
        const actor = isOwn ? actorOf(caller, named) : named;
        const people = actor === undefined ? undefined : await peopleFor(configuration, caller.tenant, actor);
        // The caller's own token may give them further roles.
        if (people && actor === caller.actor) people[0].roles = caller.roles;
        try {
          const record = instance === undefined ? undefined : await recordOf(services, caller, instance);
          const filter = { ...where, tree: record?.uid, people, tenant: caller.readScope?.tenant };
          const { items, next } = await reader.tasks(filter, { after, limit });
          const tasks = items.map(({ startedBy, ...task }) => {
            const isStarter = !caller.seesAll && startedBy === caller.actor;
            return { ...task, details: shownDetails(isStarter, true, task.details) };
          });
          return {
            items: record ? await shownTasks(await viewOf(services, caller, async () => record), tasks) : tasks,
            next,
          };
        } catch (error) {
          if (!hasCode(error, "NOT_FOUND")) throw error;
          return { items: [], next: null };
        }
      },
    }),

    route({
      method: "get",
      path: "/processes",
      summary: "The latest version of each definition",
      access: "tenant",
      returns: pageOf(processRowSchema),
      handle: async () => ({ items: await definitions.list(), next: null }),
    }),

    route({
      method: "post",
      path: "/processes",
      summary: "Deploy definitions, all or none",
      access: "operator",
      body: z.strictObject({ definitions: z.array(z.unknown()) }),
      bodyBytes: Math.max(DEPLOYMENT_BYTES, configuration.http.bodyBytes),
      returns: pageOf(deploymentSchema),
      async handle({ body }) {
        const others = [...body.definitions, ...(await definitions.list()).map(({ name }) => ({ name }))];
        // With no way to read text, a `{ file }` is refused: a caller must not get at this machine's files.
        const loaded = body.definitions.map((source, at) =>
          loadDefinition(`definitions[${at}]`, source, checkingFor(configuration, others)),
        );
        return { items: await definitions.deploy(definitionsOf(loaded)), next: null };
      },
    }),
  ];
}
