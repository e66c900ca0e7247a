/** The routes that look at one instance. */

import { z } from "zod";
import { Ledger } from "../../activities/budgets/ledger.ts";
import { hasCode, StepwellError } from "../../workflows/contract/errors.ts";
import { isClosed, type Status } from "../../workflows/contract/instance.ts";
import type { InstanceRow } from "../../workflows/contract/records.ts";
import { shownStatus, shownTree } from "./access/shown.ts";
import { contextAt } from "./insights.ts";
import { readTree } from "./read-models/tree.ts";
import { type Route, route } from "./route.ts";
import { layersSchema, modelCallSchema, pageOf, statusSchema, treeRowSchema } from "./schemas.ts";
import type { Services } from "./services.ts";
import { unlessGone } from "./subject.ts";

function statusOf({ status, process, version, usage, warnings, error, key, title, index }: InstanceRow): Status {
  return {
    status,
    process,
    version,
    key,
    title,
    index,
    active: [],
    tasks: [],
    backTargets: [],
    usage,
    warnings,
    error,
  };
}

export function instanceRoutes(services: Services): Route[] {
  const { stepwell, stores } = services;
  return [
    route({
      method: "get",
      path: "/instances/{id}",
      summary: "Where an instance stands, with its result once it has ended",
      access: "workflow",
      showsPart: true,
      returns: statusSchema,
      async handle({ instance, view }) {
        const { id } = instance;
        const live = await unlessGone(instance, () => stepwell.instance(id).status());
        if (live && !isClosed(live.status)) return shownStatus(view, { id, ...live });
        const row = await instance
          .record()
          .catch((error) => (live && hasCode(error, "NOT_FOUND") ? undefined : Promise.reject(error)));
        return shownStatus(view, { id, ...(live ?? statusOf(row as InstanceRow)), result: row?.result });
      },
    }),

    route({
      method: "get",
      path: "/instances/{id}/context",
      summary: "The six layers: as they are now, or as a visit found them",
      access: "workflow",
      query: z
        .strictObject({
          branch: z.string().optional(),
          visit: z.coerce.number("must be a number").int().min(1).optional(),
        })
        .refine(
          ({ branch, visit }) => branch === undefined || visit === undefined,
          "takes a branch or a visit, not both",
        ),
      returns: layersSchema,
      async handle({ instance, query }) {
        if (query.visit !== undefined) return contextAt(services, await instance.record(), query.visit);
        if (instance.isKept) return stepwell.instance(instance.id).context(query.branch);
        throw new StepwellError("NOT_FOUND", `Temporal no longer keeps "${instance.id}".`);
      },
    }),

    route({
      method: "get",
      path: "/instances/{id}/tree",
      summary: "The instance and its descendants, each after its parent; at most the 10,000 nearest the top",
      access: "instance",
      showsPart: true,
      returns: pageOf(treeRowSchema),
      handle: async ({ instance, view }) => ({
        items: shownTree(view, await readTree(stores.database, instance.uid)),
        next: null,
      }),
    }),

    route({
      method: "get",
      path: "/instances/{id}/prompts",
      summary: "The model calls of a visit",
      access: "instance",
      query: z.strictObject({ visit: z.string().describe("Its number, or a node for that node's latest.") }),
      returns: pageOf(modelCallSchema),
      async handle({ instance, query: { visit } }) {
        const items = await new Ledger(stores.database).calls(
          instance.uid,
          /^\d{1,9}$/.test(visit) ? Number(visit) : visit,
        );
        return { items, next: null };
      },
    }),
  ];
}
