/** The read-only routes that the console needs besides the plain records. */
import { z } from "zod";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { type Layers, PROCESS_FORM } from "../../workflows/contract/instance.ts";
import type { InstanceRow } from "../../workflows/contract/records.ts";
import type { Definition } from "../../workflows/definition/schema.ts";
import { listAncestors } from "./read-models/ancestors.ts";
import { listCatalogue } from "./read-models/catalogue.ts";
import { layersOfVisit } from "./read-models/layers.ts";
import { viewProcess } from "./read-models/process.ts";
import {
  ancestorSchema,
  processSummarySchema,
  processViewSchema,
  statisticsSchema,
  taskViewSchema,
  visitSchema,
} from "./read-models/shapes.ts";
import { statisticsOf } from "./read-models/statistics.ts";
import { viewTask } from "./read-models/task.ts";
import { listVisits } from "./read-models/visits.ts";
import { cursor, paging } from "./requests.ts";
import { type Route, route } from "./route.ts";
import { pageOf } from "./schemas.ts";
import type { Services } from "./services.ts";

const versionQuery = z.strictObject({ version: cursor.min(1).max(999_999_999).optional() });

function processNamed(name: string, version: number | undefined): string {
  if (name.includes("@") || !PROCESS_FORM.test(name))
    throw new StepwellError("UNKNOWN_PROCESS", `${JSON.stringify(name)} is not the name of a process.`);
  return version === undefined ? name : `${name}@${version}`;
}

async function definitionOf({ definitions }: Services, { id, process, version }: InstanceRow): Promise<Definition> {
  if (version === null) throw new StepwellError("NOT_FOUND", `"${id}" was refused before its first step.`);
  return definitions.load((await definitions.find(`${process}@${version}`)).hash);
}

export async function contextAt(services: Services, instance: InstanceRow, visit: number): Promise<Layers> {
  const { stores, configuration } = services;
  return layersOfVisit(stores, instance, await definitionOf(services, instance), visit, configuration.limits);
}

export function insightRoutes(services: Services): Route[] {
  const { definitions } = services;
  const { database } = services.stores;
  return [
    route({
      method: "get",
      path: "/catalogue",
      summary: "What can be started: each process with its description",
      access: "tenant",
      returns: pageOf(processSummarySchema),
      handle: async () => ({ items: await listCatalogue(definitions), next: null }),
    }),

    route({
      method: "get",
      path: "/processes/{name}",
      summary: "A definition, with its versions and the arcs of its graph",
      access: "tenant",
      query: versionQuery,
      returns: processViewSchema,
      handle: ({ params, query }) => viewProcess(database, definitions, processNamed(params.name, query.version)),
    }),

    route({
      method: "get",
      path: "/processes/{name}/statistics",
      summary: "Completion, time, cost and send-backs of the tenant's latest instances, also by node",
      access: "admin",
      query: versionQuery,
      returns: statisticsSchema,
      async handle({ caller: { tenant }, params, query: { version } }) {
        const { name } = await definitions.find(processNamed(params.name, version));
        return statisticsOf(database, { tenant, process: name, version });
      },
    }),

    route({
      method: "get",
      path: "/instances/{id}/visits",
      summary: "An instance's visits, and which are on the live path",
      access: "instance",
      query: z.strictObject(paging),
      returns: pageOf(visitSchema),
      handle: ({ instance, query }) => listVisits(database, instance.uid, query),
    }),

    route({
      method: "get",
      path: "/instances/{id}/ancestors",
      summary: "The instances above one that was called, from the root down to its parent",
      access: "instance",
      returns: pageOf(ancestorSchema),
      handle: async ({ instance }) => ({ items: await listAncestors(database, instance.uid), next: null }),
    }),

    route({
      method: "get",
      path: "/instances/{id}/tasks/{task}",
      summary: "A task, open or not, with its send-back targets and the round before",
      access: "instance",
      returns: taskViewSchema,
      handle: async ({ instance, params }) =>
        viewTask(database, instance, await definitionOf(services, instance), params.task),
    }),
  ];
}
