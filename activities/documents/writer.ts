/** Every change to a document. Each is one transaction, and checks its request here, whoever has sent it. */
import { randomUUID } from "node:crypto";
import type { z } from "zod";
import type { DocumentSettings } from "../../infra/config/documents.ts";
import type { Database, Queryable } from "../../infra/database/database.ts";
import {
  type Creation,
  creationSchema,
  type DocumentContent,
  type DocumentRow,
  type Merge,
  type MergeRequest,
  mergeRequestSchema,
  type Once,
  type Patch,
  patchSchema,
  type Rewrite,
  type Rollback,
  rewriteSchema,
  rollbackSchema,
  sharingSchema,
  type Version,
} from "../../workflows/contract/documents.ts";
import { hasCode, StepwellError } from "../../workflows/contract/errors.ts";
import { hashOf } from "../../workflows/contract/hash.ts";
import { isEqual } from "../../workflows/contract/json.ts";
import { parseWith, problemsText } from "../../workflows/contract/problems.ts";
import { patched, rewritten } from "../logic/documents/editing.ts";
import { contentHash, markdownOf } from "../logic/documents/markdown.ts";
import { merged } from "../logic/documents/merging.ts";
import { storable, storableOrNull } from "../sql/columns.ts";
import { type Addition, Chain, versionIn } from "./chain.ts";
import { DocumentReader, type Viewer } from "./reader.ts";

type Change = Pick<Addition, "kind" | "blocks"> & Partial<Addition>;

export function checked<T>(schema: z.ZodType<T>, given: T): T {
  const result = parseWith(schema, given);
  if ("problems" in result) throw new StepwellError("INVALID_INPUT", problemsText(result.problems, "The request"));
  return result.value;
}

export class DocumentWriter {
  readonly #database: Database;
  readonly #viewer: Viewer;
  readonly #settings: DocumentSettings;

  constructor(database: Database, viewer: Viewer, settings: DocumentSettings) {
    this.#database = database;
    this.#viewer = viewer;
    this.#settings = settings;
  }

  async create(given: Creation, once?: Once): Promise<Version> {
    const creation = checked(creationSchema, given);
    const { folder = null, editors = [], markdown, sources = [], comment } = creation;
    const { tenant, actor } = this.#viewer;
    const request = this.#requestOf(creation, once);
    const id = creation.id ?? `doc-${(request ?? hashOf(randomUUID())).slice(0, 16)}`;
    this.#checkSize([markdown]);
    return this.#database.transaction(async (tx) => {
      const [isNew] = await tx.query(
        `insert into documents (tenant, id, folder, owner, editors) values ($1, $2, $3, $4, $5)
         on conflict do nothing returning id`,
        [tenant, id, folder, storableOrNull(actor), editors.map(storable)],
      );
      const chain = await Chain.lock(tx, { ...this.#viewer, seats: undefined }, this.#settings, id);
      if (isNew)
        return chain.append({
          kind: "create",
          blocks: rewritten([], markdown, chain.newId),
          sources,
          comment,
          request,
        });
      const made = await chain.madeBy(request);
      if (made) return made;
      throw new StepwellError(
        "ALREADY_EXISTS",
        `A document "${id}" exists. To change it, write on its latest version.`,
      );
    });
  }

  async write(id: string, given: Rewrite, once?: Once): Promise<Version> {
    const rewrite = checked(rewriteSchema, given);
    this.#checkSize([rewrite.markdown]);
    return this.#onto(id, rewrite, once, (head, { newId }) => ({
      kind: "write",
      blocks: rewritten(head.blocks, rewrite.markdown, newId),
    }));
  }

  async patch(id: string, given: Patch, once?: Once): Promise<Version> {
    const patch = checked(patchSchema, given);
    this.#checkSize(patch.edits.map(({ markdown = "" }) => markdown));
    return this.#onto(id, patch, once, (head, { newId }) => ({
      kind: "patch",
      blocks: patched(head.blocks, patch.edits, patch.selection ?? "all", newId),
    }));
  }

  async rollback(id: string, given: Rollback, once?: Once): Promise<Version> {
    const rollback = checked(rollbackSchema, given);
    return this.#onto(id, rollback, once, async (_head, chain) => {
      const { blocks, sources } = await chain.read(rollback.to);
      return { kind: "rollback", restores: rollback.to, blocks, sources };
    });
  }

  /** It only reads. The caller writes the merged text on `latest`. */
  async merge(id: string, given: MergeRequest): Promise<Merge> {
    const { from, markdown } = checked(mergeRequestSchema, given);
    for (const text of [from, markdown]) this.#checkSize([text]);
    const head = await new DocumentReader(this.#database, this.#viewer).read(id);
    const latest = { ...versionIn(head), markdown: markdownOf(head.blocks) };
    return { latest, parts: merged(from, markdown, latest.markdown) };
  }

  /** Taking back a first version deletes the document. One that is gone has nothing left to take back. */
  async undo({
    document,
    unchanged,
    ...written
  }: Pick<Version, "document" | "version" | "hash" | "unchanged">): Promise<void> {
    // That write made no version. The one that it names is an earlier write's.
    if (unchanged) return;
    const request = hashOf(["undo", written.version]);
    // The write is taken back even if its author has since lost sight of the document.
    const viewer = { ...this.#viewer, seats: undefined };
    const undoing = this.#database.transaction(async (tx) => {
      const chain = await Chain.lock(tx, viewer, this.#settings, document);
      if (await chain.madeBy(request)) return;
      await chain.headAt(written);
      const { parent, instance } = await chain.read(written.version);
      if (instance !== viewer.instance?.id)
        throw new StepwellError(
          "FORBIDDEN",
          `This instance did not write version ${written.version} of "${document}".`,
        );
      if (parent === null) return chain.remove();
      const { blocks, sources } = await chain.read(parent);
      await chain.append({ kind: "undo", restores: parent, blocks, sources, request });
    });
    await undoing.catch((error) => hasCode(error, "NOT_FOUND") || Promise.reject(error));
  }

  async share(id: string, given: string[]): Promise<DocumentRow> {
    const { editors } = checked(sharingSchema, { editors: given });
    return this.#owned(id, async (_chain, tx) => {
      const { tenant } = this.#viewer;
      await tx.query("update documents set editors = $3 where tenant = $1 and id = $2", [
        tenant,
        id,
        editors.map(storable),
      ]);
      return new DocumentReader(tx, this.#viewer).document(id);
    });
  }

  delete(id: string): Promise<void> {
    return this.#owned(id, (chain) => chain.remove());
  }

  #onto(
    id: string,
    asked: Pick<Rewrite, "base" | "sources" | "comment">,
    once: Once | undefined,
    change: (head: DocumentContent, chain: Chain) => Change | Promise<Change>,
  ): Promise<Version> {
    const request = this.#requestOf(asked, once);
    return this.#locked(id, async (chain) => {
      const made = await chain.madeBy(request);
      if (made) return made;
      const head = await chain.headAt(asked.base);
      const { sources = head.sources, comment } = asked;
      const next = { sources, comment, request, ...(await change(head, chain)) };
      const isSame = contentHash(next.blocks) === head.hash && isEqual(next.sources, head.sources);
      return isSame ? { ...versionIn(head), unchanged: true } : chain.append(next);
    });
  }

  #owned<T>(id: string, work: (chain: Chain, tx: Queryable) => Promise<T>): Promise<T> {
    const { seats, actor } = this.#viewer;
    return this.#locked(id, async (chain, tx) => {
      if (seats && (await new DocumentReader(tx, this.#viewer).document(id)).owner !== actor)
        throw new StepwellError("FORBIDDEN", "Only the document's owner or an admin may do that.");
      return work(chain, tx);
    });
  }

  #locked<T>(id: string, work: (chain: Chain, tx: Queryable) => Promise<T>): Promise<T> {
    return this.#database.transaction(async (tx) => work(await Chain.lock(tx, this.#viewer, this.#settings, id), tx));
  }

  #requestOf(asked: object, { idempotencyKey }: Once = {}): string | undefined {
    return idempotencyKey === undefined ? undefined : hashOf([this.#viewer.actor, idempotencyKey, asked]);
  }

  /** Before any time goes into parsing. The exact size is known only afterwards. */
  #checkSize(texts: string[]): void {
    const { maxBytes } = this.#settings;
    if (texts.reduce((sum, text) => sum + text.length, 0) > 2 * maxBytes)
      throw new StepwellError("TOO_LARGE", `A version's text may have ${maxBytes} bytes at most.`);
  }
}
