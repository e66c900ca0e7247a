/** The read-only routes that the console needs besides the plain records. */

import { z } from "zod";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { type Layers, PROCESS_FORM } from "../../workflows/contract/instance.ts";
import type { InstanceRow } from "../../workflows/contract/records.ts";
import type { Definition } from "../../workflows/definition/schema.ts";
import { pick, shownRow, shownTask } from "./access/shown.ts";
import { shownProcess } from "./access/shown-process.ts";
import { peopleFor } from "./caller.ts";
import { listAncestors } from "./read-models/ancestors.ts";
import { listCatalogue } from "./read-models/catalogue.ts";
import { chargesOfVisit } from "./read-models/charges.ts";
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
import { chargesSchema, instanceRowSchema, pageOf } from "./schemas.ts";
import type { Services } from "./services.ts";
import { missing } from "./subject.ts";

const versionQuery = z.strictObject({ version: cursor.min(1).max(999_999_999).optional() });

export function processNamed(name: string, version: number | undefined): string {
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
  const { definitions, policies } = services;
  const { database } = services.stores;
  return [
    route({
      method: "get",
      path: "/catalogue",
      summary: "The processes that the caller may start, or whose instances they all see",
      access: "tenant",
      returns: pageOf(processSummarySchema),
      async handle({ caller }) {
        const policy = await policies.current();
        const items = (await listCatalogue(definitions))
          .map((one) => ({ ...one, mayStart: policy.mayStart(caller, one.name) }))
          .filter(({ name, mayStart }) => mayStart || policy.mayView(caller, name));
        return { items, next: null };
      },
    }),

    route({
      method: "get",
      path: "/processes/{name}",
      summary:
        "A definition, with its versions and the arcs of its graph. Without the right to inspect it, its outline",
      access: "tenant",
      query: versionQuery,
      returns: processViewSchema,
      async handle({ caller, params, query }) {
        const found = await viewProcess(database, definitions, processNamed(params.name, query.version));
        const policy = await policies.current();
        const mayStart = policy.mayStart(caller, found.name);
        const view = {
          ...found,
          mayStart: mayStart && (caller.isAdmin || found.version === found.versions[0]?.version),
        };
        return policy.mayInspect(caller, view.name) ? view : shownProcess(view, mayStart);
      },
    }),

    route({
      method: "get",
      path: "/processes/{name}/statistics",
      summary: "Completion, time, cost and send-backs of the tenant's latest instances, also by node",
      access: "tenant",
      query: versionQuery,
      returns: statisticsSchema,
      async handle({ caller, params, query: { version } }) {
        const { name } = await definitions.find(processNamed(params.name, version));
        await policies.requireInspect(caller, name);
        return statisticsOf(database, { tenant: caller.tenant, process: name, version });
      },
    }),

    route({
      method: "get",
      path: "/instances/{id}/record",
      summary: "An instance as the list gives it, with its summary, its end and its charges",
      access: "instance",
      showsPart: true,
      returns: instanceRowSchema,
      async handle({ caller, instance, view }) {
        const row = await services.reader.listed(instance.uid, view === "all" ? undefined : caller.readScope);
        if (!row) throw missing(instance.id);
        return view === "all" ? row : shownRow(row);
      },
    }),

    route({
      method: "get",
      path: "/instances/{id}/charges",
      summary: "What a visit has cost, with its items and the children that it called",
      access: "instance",
      query: z.strictObject({ visit: cursor.min(1).max(999_999_999) }),
      returns: chargesSchema,
      handle: ({ instance, query }) => chargesOfVisit(database, instance.uid, query.visit),
    }),

    route({
      method: "get",
      path: "/instances/{id}/visits",
      summary: "An instance's visits, and which are on the live path",
      access: "instance",
      showsPart: true,
      query: z.strictObject(paging),
      returns: pageOf(visitSchema),
      async handle({ instance, query }) {
        const { items, next } = await listVisits(database, instance.uid, query);
        return { items: items.map((one) => pick(one, "visit", "node", "branch", "live", "abandoned")), next };
      },
    }),

    route({
      method: "get",
      path: "/instances/{id}/ancestors",
      summary: "The instances above one that was called, from the root down to its parent",
      access: "instance",
      showsPart: true,
      returns: pageOf(ancestorSchema),
      handle: async ({ instance }) => ({ items: await listAncestors(database, instance.uid), next: null }),
    }),

    route({
      method: "get",
      path: "/instances/{id}/tasks/{task}",
      summary: "A task, open or not, with its send-back targets, the round before, and what the caller may do with it",
      access: "instance",
      returns: taskViewSchema,
      showsPart: true,
      async handle({ caller, instance, view, params }) {
        const { actor, roles, readScope } = caller;
        const people =
          actor === undefined
            ? undefined
            : (readScope?.people ?? (await peopleFor(services.configuration, instance.tenant, actor)));
        // The caller's own token may give them further roles.
        if (people && caller.signedIn) people[0].roles = roles;
        const { earlierTask, ...task } = await viewTask(
          database,
          instance,
          await definitionOf(services, instance),
          params.task,
          people,
        );
        return shownTask(view, task, earlierTask);
      },
    }),
  ];
}
