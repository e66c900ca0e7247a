import { setTimeout as delay } from "node:timers/promises";
import { Hono } from "hono";
import { type SSEStreamingApi, streamSSE } from "hono/streaming";
import { z } from "zod";
import { Ledger } from "../../activities/budgets/ledger.ts";
import { FileSystem } from "../../activities/files/file-system.ts";
import { type Answer, COMMAND_NAMES, type Command, isCommandName } from "../../workflows/contract/commands.ts";
import { hasCode, StepwellError } from "../../workflows/contract/errors.ts";
import { instanceFolder } from "../../workflows/contract/files.ts";
import {
  CLOSED_STATUSES,
  isClosed,
  OPEN_STATUSES,
  type Status,
  startSchema,
} from "../../workflows/contract/instance.ts";
import { isObject, withoutNulls } from "../../workflows/contract/json.ts";
import type { InstanceRow } from "../../workflows/contract/records.ts";
import { suggest } from "../../workflows/contract/text.ts";
import { checkInput } from "../../workflows/engine/remote/open.ts";
import { bodyOf, cursor, paging, parsed, refuse } from "./requests.ts";
import type { Services } from "./services.ts";

const POLL_MS = 100;
const KEEP_ALIVE_POLLS = 150;
const EVENTS_AT_ONCE = 500;
const FIRST_RECORD_POLLS = 100;

const startBody = startSchema.extend({ id: z.string().min(1).max(255).optional() });
const listQuery = z.strictObject({
  ...paging,
  process: z.string().optional(),
  tenant: z.string().optional(),
  status: z.enum([...OPEN_STATUSES, ...CLOSED_STATUSES]).optional(),
});
const filesQuery = z.strictObject({ prefix: z.string().optional(), after: z.string().optional(), limit: paging.limit });

export function instanceRoutes(services: Services): Hono {
  const { stepwell, reader, definitions, configuration, stores } = services;
  const routes = new Hono();

  routes.post("/", async (context) => {
    const { process, input, ...options } = parsed(startBody, withoutNulls(await bodyOf(context)), "The body");
    checkInput(await definitions.load((await definitions.find(process)).hash), input, configuration.limits);
    return context.json({ id: (await stepwell.start(process, input, options)).id }, 201);
  });

  routes.get("/", async (context) => {
    const { after, limit, ...where } = parsed(listQuery, context.req.query(), "The query");
    return context.json(await reader.instances(where, { after, limit }));
  });

  routes.get("/:id", async (context) => {
    const id = context.req.param("id");
    const status = await stepwell
      .instance(id)
      .status()
      .catch(async (error): Promise<Status> => {
        const row = hasCode(error, "NOT_FOUND") ? await reader.instance(id) : undefined;
        if (!row) throw error;
        const { status: name, process, version, usage, warnings } = row;
        return {
          status: name,
          process,
          version,
          active: [],
          tasks: [],
          backTargets: [],
          usage,
          warnings,
          error: row.error,
        };
      });
    const result = isClosed(status.status) ? (await reader.instance(id))?.result : undefined;
    return context.json<object>({ id, ...status, result });
  });

  routes.get("/:id/context", async (context) => {
    const { branch } = parsed(z.strictObject({ branch: z.string().optional() }), context.req.query(), "The query");
    return context.json<object>(await stepwell.instance(context.req.param("id")).context(branch));
  });

  routes.get("/:id/events", async (context) => {
    const { id, uid, closedAt } = await recordOf(services, context.req.param("id"));
    const follow = context.req.query("follow") !== "false";
    let after = parsed(cursor, context.req.header("last-event-id") ?? 0, "Last-Event-ID");
    // This is how an EventSource is told not to connect again.
    if (closedAt && (await reader.events(uid, { after, limit: 1 })).length === 0) return context.body(null, 204);
    const write = async (stream: SSEStreamingApi): Promise<void> => {
      for (let polls = 1; !stream.aborted; polls++) {
        const isOver = !follow || (await reader.instance(id, uid))?.closedAt !== null;
        const events = await reader.events(uid, { after, limit: EVENTS_AT_ONCE });
        for (const event of events) await stream.writeSSE({ id: String(event.seq), data: JSON.stringify(event) });
        after = events.at(-1)?.seq ?? after;
        if (events.length === EVENTS_AT_ONCE) continue;
        if (isOver) return;
        if (polls % KEEP_ALIVE_POLLS === 0) await stream.write(": waiting\n\n");
        await delay(POLL_MS);
      }
    };
    // Given a handler, Hono ends a failed stream with an `error` event. Without one it would look complete.
    return streamSSE(context, write, async () => undefined);
  });

  routes.get("/:id/prompts", async (context) => {
    const { visit } = parsed(z.strictObject({ visit: z.string() }), context.req.query(), "The query");
    const { uid } = await recordOf(services, context.req.param("id"));
    const items = await new Ledger(stores.database).calls(uid, /^\d{1,9}$/.test(visit) ? Number(visit) : visit);
    return context.json<object>({ items, next: null });
  });

  routes.get("/:id/files", async (context) => {
    const { prefix = "", after, limit } = parsed(filesQuery, context.req.query(), "The query");
    const row = await recordOf(services, context.req.param("id"));
    const files = await new FileSystem(stores, row).list(absolute(row, prefix), { after, limit: limit + 1 });
    return context.json({ items: files.slice(0, limit), next: files.length > limit ? files[limit - 1]?.$file : null });
  });

  routes.get("/:id/file", async (context) => {
    const { path } = parsed(z.strictObject({ path: z.string() }), context.req.query(), "The query");
    const row = await recordOf(services, context.req.param("id"));
    const { ref, bytes } = await new FileSystem(stores, row).read(absolute(row, path));
    // A file is somebody's data. It must never run as a page of this origin.
    const headers = {
      "content-type": ref.mediaType,
      "content-disposition": "attachment",
      "content-security-policy": "sandbox",
      "x-content-type-options": "nosniff",
    };
    return new Response(bytes, { headers });
  });

  routes.post("/:id/:command", async (context) => {
    const { id, command } = context.req.param();
    const answer =
      command === "cancel"
        ? await stepwell.instance(id).cancel()
        : await send(services, id, command, await bodyOf(context, "INVALID_COMMAND"));
    return answer.ok ? context.json(answer) : refuse(context, answer);
  });

  return routes;
}

function absolute({ id }: InstanceRow, path: string): string {
  return path.startsWith("/") ? path : instanceFolder(id) + path;
}

/** The row of the instance that now has this id. One that has only just started is given a moment to appear. */
async function recordOf({ stepwell, reader }: Services, id: string): Promise<InstanceRow> {
  const described = await stepwell.temporal.workflow
    .getHandle(id)
    .describe()
    .catch(() => undefined);
  const uid = described?.raw.workflowExecutionInfo?.firstRunId || undefined;
  for (let polls = 0; ; polls++) {
    const row = await reader.instance(id, uid);
    if (row) return row;
    if (described?.status.name !== "RUNNING")
      throw new StepwellError("NOT_FOUND", `There is no record of an instance "${id}".`);
    if (polls >= FIRST_RECORD_POLLS)
      throw new StepwellError("UNAVAILABLE", `Instance "${id}" has stored nothing yet. Is a storage worker running?`);
    await delay(POLL_MS);
  }
}

async function send({ stepwell, reader }: Services, id: string, name: string, body: unknown): Promise<Answer> {
  if (!isCommandName(name))
    throw new StepwellError("NOT_FOUND", `"${name}" is not a command.${suggest(name, [...COMMAND_NAMES, "cancel"])}`);
  if (!isObject(body)) throw new StepwellError("INVALID_COMMAND", "The body must be an object.");
  try {
    // The workflow checks the rest, so that the refusal is on record.
    return await stepwell.instance(id).send(name, body as Command);
  } catch (error) {
    const row = hasCode(error, "NOT_FOUND") ? await reader.instance(id) : undefined;
    if (!row) throw error;
    const first = typeof body.commandId === "string" ? await reader.answer(row.uid, body.commandId) : undefined;
    return first ?? { ok: false, code: "INSTANCE_CLOSED", message: `The instance has ended as ${row.status}.` };
  }
}
