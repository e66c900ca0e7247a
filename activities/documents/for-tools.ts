/**
 * Documents and knowledge on a tool's context. An instance may do what its starter may, so naming a document in an input
 * gains nothing.
 */
import { setTimeout as delay } from "node:timers/promises";
import { Context } from "@temporalio/activity";
import type { Configuration } from "../../infra/config/configuration.ts";
import type { ToolDocuments, ToolKnowledge } from "../../infra/config/tool.ts";
import type { Database } from "../../infra/database/database.ts";
import type { Once } from "../../workflows/contract/documents.ts";
import { isStepwellError, StepwellError } from "../../workflows/contract/errors.ts";
import { importSchema } from "../../workflows/contract/knowledge-entries.ts";
import { isAdmin } from "../../workflows/engine/core/rights.ts";
import type { Identity } from "../../workflows/engine/core/state.ts";
import { KnowledgeEditor } from "../knowledge/editor.ts";
import { seatsOf } from "../rights/read-scope.ts";
import { withSignIns } from "../rights/sign-ins.ts";
import { untilAvailable } from "../runtime.ts";
import { documentsOf } from "./documents.ts";
import { knowledgeOf } from "./knowledge.ts";
import type { Viewer } from "./reader.ts";
import { checked } from "./writer.ts";

/** An instance's row arrives with its first records, which may be a moment after its first tool call. */
const FIRST_RECORDS = { polls: 600, everyMs: 50 };

async function starterOf(database: Database, { uid }: Identity): Promise<string | undefined> {
  for (let polls = 0; polls < FIRST_RECORDS.polls; polls++) {
    const [row] = await database.query<{ by: string | null }>("select started_by as by from instances where uid = $1", [
      uid,
    ]);
    if (row) return row.by ?? undefined;
    await delay(FIRST_RECORDS.everyMs, undefined, { signal: Context.current().cancellationSignal });
  }
  throw new StepwellError("UNAVAILABLE", "The instance's records have not been stored yet.");
}

async function viewerOf(database: Database, configuration: Configuration, instance: Identity): Promise<Viewer> {
  const { tenant } = instance;
  const actor = await starterOf(database, instance);
  const isProven = configuration.auth !== undefined || configuration.signingKeys.length > 0;
  if (!isProven || actor === undefined) return { tenant, actor, instance };
  const directory = withSignIns(configuration.directoryOf(tenant), configuration.auth, database, tenant);
  const person = { id: actor, roles: (await directory.get(actor))?.roles ?? [] };
  return { tenant, actor, instance, seats: isAdmin(person) ? undefined : seatsOf(person) };
}

/** Waits out a store that is down. A refusal stands, however often the tool would be tried. */
function inTool<T>(work: () => Promise<T>): Promise<T> {
  return untilAvailable(work).catch((error) =>
    Promise.reject(isStepwellError(error) ? Object.assign(error, { nonRetryable: true }) : error),
  );
}

export function toolKnowledge(database: Database, configuration: Configuration, instance: Identity): ToolKnowledge {
  const edit = <T>(work: (editor: KnowledgeEditor) => Promise<T>): Promise<T> =>
    inTool(async () => {
      const { tenant, actor, seats } = await viewerOf(database, configuration, instance);
      if (seats) throw new StepwellError("FORBIDDEN", `Only an admin may change knowledge, and ${actor} is none.`);
      return work(new KnowledgeEditor(database, tenant, actor));
    });
  return {
    ...knowledgeOf(database, instance.tenant),
    import: (entries) => edit((editor) => editor.import(checked(importSchema, { entries }).entries)),
    delete: (id) => edit((editor) => editor.delete(id)),
  };
}

export function toolDocuments(
  database: Database,
  configuration: Configuration,
  instance: Identity,
  callKey: string,
): ToolDocuments {
  let viewer: Viewer | undefined;
  const once = (given?: Once): Once => ({ idempotencyKey: given?.idempotencyKey ?? callKey });
  const use = <T>(work: (documents: ToolDocuments) => Promise<T>): Promise<T> =>
    inTool(async () => {
      viewer ??= await viewerOf(database, configuration, instance);
      return work(documentsOf(database, viewer, configuration.documents));
    });
  return {
    list: (query) => use((all) => all.list(query)),
    read: (id, version) => use((all) => all.read(id, version)),
    versions: (id, paging) => use((all) => all.versions(id, paging)),
    difference: (id, range) => use((all) => all.difference(id, range)),
    create: (creation, key) => use((all) => all.create(creation, once(key))),
    write: (id, rewrite, key) => use((all) => all.write(id, rewrite, once(key))),
    patch: (id, patch, key) => use((all) => all.patch(id, patch, once(key))),
    rollback: (id, rollback, key) => use((all) => all.rollback(id, rollback, once(key))),
    merge: (id, request) => use((all) => all.merge(id, request)),
    undo: (written) => use((all) => all.undo(written)),
    share: (id, editors) => use((all) => all.share(id, editors)),
    delete: (id) => use((all) => all.delete(id)),
    check: (id, version) => use((all) => all.check(id, version)),
    release: (id, ref) => use((all) => all.release(id, ref)),
    export: (id, options) => use((all) => all.export(id, options)),
  };
}
