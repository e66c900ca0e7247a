/** The routes that list and search instances and tasks. */
import { z } from "zod";
import { normalKey } from "../../activities/logic/effects/key.ts";
import { parseWhere } from "../../activities/search/where.ts";
import type { Paging } from "../../activities/sql/paging.ts";
import { hasCode } from "../../workflows/contract/errors.ts";
import { LISTING_CHARS } from "../../workflows/contract/listing.ts";
import type { InstanceRow, Page, TaskRow } from "../../workflows/contract/records.ts";
import { INSTANT_FORM, parseEnd, parseInstant } from "../../workflows/definition/time/instant.ts";
import { shownDetails, shownRow, shownTasks } from "./access/shown.ts";
import { viewOf } from "./access/view.ts";
import { actorOf, type Caller, peopleFor } from "./caller.ts";
import { csvResponse, instanceTable, taskTable } from "./csv.ts";
import { answeredTasks } from "./read-models/task-search.ts";
import { cursor, flag, paging } from "./requests.ts";
import { type Route, route } from "./route.ts";
import { instanceRowSchema, pageOf, statusNameSchema, taskKindSchema, taskRowSchema } from "./schemas.ts";
import type { Services } from "./services.ts";
import { qualified, recordOf } from "./subject.ts";

/** An empty search box asks for everything. */
const words = z
  .string()
  .max(LISTING_CHARS)
  .transform((text) => text.trim() || undefined)
  .optional();
const format = z.enum(["json", "csv"]).optional().describe("csv: the whole list as a file, unless there is a limit.");

function instant(parse: (text: string) => number | undefined): z.ZodType<string | undefined> {
  return z
    .string()
    .refine(
      (text) => parse(text) !== undefined && !text.startsWith("0000"),
      `must be ${INSTANT_FORM}, with + written as %2B`,
    )
    .transform((text) => new Date(Math.min(parse(text) ?? 0, Date.UTC(9999, 11, 31))).toISOString())
    .optional();
}

const taskQuery = z.strictObject({
  ...paging,
  instance: z.string().optional().describe("With its descendants."),
  process: z.string().optional(),
  kind: taskKindSchema.optional(),
  state: z.enum(["open", "closed"]).default("open"),
  decidedBy: z.string().optional().describe("Those that this person has decided, voted on or advised on."),
  q: words.describe("Words of the task's title and answer, or of its instance's title, key and input."),
  order: z.enum(["oldest", "newest"]).optional().describe("Default: the oldest open task first, or the last to close."),
  format,
});

export function listRoutes(services: Services): Route[] {
  const { reader, policies } = services;
  return [
    route({
      method: "get",
      path: "/instances",
      summary: "The instances that the caller may see, newest first",
      access: "tenant",
      query: z.strictObject({
        ...paging,
        process: z.string().optional(),
        version: cursor.min(1).max(999_999_999).optional(),
        status: statusNameSchema.optional(),
        startedBy: z.string().optional(),
        id: z.string().optional().describe("How the id begins."),
        key: z.string().transform(normalKey).optional(),
        q: words.describe("Words of the title, the key, the index and the input."),
        where: z.string().optional().describe("Conditions on index fields, such as: amount >= 5000, region = north"),
        from: instant(parseInstant).describe("Started at this time or later."),
        to: instant(parseEnd).describe("Started before this time, or on this date or earlier."),
        open: flag.optional(),
        incident: flag.optional().describe("Whether it or a descendant has an open incident."),
        children: flag.optional().describe("Whether to list the instances that others have called."),
        format,
      }),
      returns: pageOf(instanceRowSchema),
      async handle({ caller, context, query: { after, limit, id, format, ...query } }) {
        const filter = {
          ...query,
          idPrefixes: id === undefined ? undefined : [id, qualified(caller, id)],
          where: parseWhere(context.req.queries("where")?.filter(Boolean).join(",") ?? ""),
          readScope: caller.readScope,
        };
        const policy = caller.seesAll ? undefined : await policies.current();
        async function read(page: Paging): Promise<Page<InstanceRow>> {
          const { items, next } = await reader.instances(filter, page);
          return {
            items: items.map((row) => (!policy || policy.mayInspect(caller, row.process) ? row : shownRow(row))),
            next,
          };
        }
        if (format !== "csv") return read({ after, limit });
        return csvResponse(
          "instances",
          { after, limit: context.req.query("limit") ? limit : undefined },
          read,
          instanceTable,
        );
      },
    }),

    route({
      method: "get",
      path: "/tasks",
      summary: "Open or closed tasks: an actor's, an instance's, or for an admin or an auditor all",
      access: "tenant",
      query: taskQuery,
      returns: pageOf(taskRowSchema),
      async handle({ caller, context, query: { after, limit, format, ...query } }) {
        const read = (page: Paging): Promise<Page<TaskRow>> =>
          listTasks(services, caller, { ...query, actor: context.req.query("actor") }, page).catch((error) =>
            hasCode(error, "NOT_FOUND") ? { items: [], next: null } : Promise.reject(error),
          );
        if (format !== "csv") return read({ after, limit });
        return csvResponse("tasks", { after, limit: context.req.query("limit") ? limit : undefined }, read, taskTable);
      },
    }),
  ];
}

async function listTasks(
  services: Services,
  caller: Caller,
  query: Omit<z.infer<typeof taskQuery>, "after" | "limit" | "format"> & { actor: string | undefined },
  page: Paging,
): Promise<Page<TaskRow>> {
  const { actor: named, instance, state, order = state === "open" ? "oldest" : "newest", ...where } = query;
  if (!caller.seesAll) actorOf(caller, named);
  const record = instance === undefined ? undefined : await recordOf(services, caller, instance);
  const view = record && (await viewOf(services, caller, async () => record));
  // Of other people's tasks, somebody who sees only their part gets the open ones, and cannot search them.
  const isPlain = state === "open" && where.q === undefined && where.decidedBy === undefined;
  const showsOthers = view === "all" || (view !== undefined && isPlain);
  const actor = caller.seesAll || showsOthers ? named : caller.actor;
  const people = actor === undefined ? undefined : await peopleFor(services.configuration, caller.tenant, actor);
  // The caller's own token may give them further roles.
  if (people && actor === caller.actor) people[0].roles = caller.roles;
  const filter = { ...where, order, tree: record?.uid, people, tenant: caller.readScope?.tenant };
  const { items, next } = await (state === "open" && where.decidedBy === undefined
    ? services.reader.tasks(filter, page)
    : answeredTasks(services.stores.database, { ...filter, state }, page));
  const tasks = items.map(({ startedBy, ...task }) => {
    const isStarter = !caller.seesAll && startedBy === caller.actor;
    return { ...task, details: shownDetails(isStarter, true, task.details) };
  });
  return { items: view && showsOthers ? await shownTasks(view, tasks) : tasks, next };
}
