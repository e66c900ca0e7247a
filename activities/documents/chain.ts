/** The versions of one document, inside a transaction that holds its lock. */
import type { DocumentSettings } from "../../infra/config/documents.ts";
import type { Queryable } from "../../infra/database/database.ts";
import type { DocumentContent, Version, VersionRef } from "../../workflows/contract/documents.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { contentHash, markdownOf, titleOf } from "../logic/documents/markdown.ts";
import { json, storable, storableOrNull } from "../sql/columns.ts";
import { type Content, DocumentReader, type Viewer } from "./reader.ts";

export interface Addition extends Content {
  kind: Version["kind"];
  restores?: number;
  comment?: string | undefined;
  request?: string | undefined;
}

export function versionIn(content: DocumentContent): Version {
  const { id, title, folder, owner, editors, latest, updatedAt, blocks, sources, ...version } = content;
  return version;
}

export class Chain {
  readonly #tx: Queryable;
  readonly #viewer: Viewer;
  readonly #settings: DocumentSettings;
  readonly #key: [tenant: string, id: string];
  #blocksMade = 0;

  private constructor(tx: Queryable, viewer: Viewer, settings: DocumentSettings, id: string) {
    this.#tx = tx;
    this.#viewer = viewer;
    this.#settings = settings;
    this.#key = [viewer.tenant, id];
  }

  static async lock(tx: Queryable, viewer: Viewer, settings: DocumentSettings, id: string): Promise<Chain> {
    await new DocumentReader(tx, viewer).document(id, { lock: true });
    const chain = new Chain(tx, viewer, settings, id);
    const sql = "select blocks_made as value from documents where tenant = $1 and id = $2";
    chain.#blocksMade = (await chain.#number(sql)) ?? 0;
    return chain;
  }

  readonly newId = (): string => `b${++this.#blocksMade}`;

  read(version?: number): Promise<DocumentContent> {
    return new DocumentReader(this.#tx, this.#viewer).read(this.#key[1], version);
  }

  /** The version that this request has already made. */
  async madeBy(request: string | undefined): Promise<Version | undefined> {
    const sql = "select version as value from document_versions where tenant = $1 and document = $2 and request = $3";
    const version = request && (await this.#number(sql, request));
    return version ? this.#version(version) : undefined;
  }

  /** The latest version, if `base` is that one, or if every write since `base` has been undone. */
  async headAt(base: VersionRef): Promise<DocumentContent> {
    const head = await this.read();
    const isSame =
      head.version === base.version || (await this.#standsFor(head.version)) === (await this.#standsFor(base.version));
    if (isSame && head.hash === base.hash) return head;
    const cause = isSame
      ? `Version ${base.version} of "${head.id}" has another hash than the one named.`
      : `"${head.id}" is at version ${head.version}${head.author ? `, by ${head.author},` : ""} and not at ${base.version}.`;
    throw new StepwellError("VERSION_CONFLICT", `${cause} Nothing was changed. Read it again.`);
  }

  async append({ blocks, sources, kind, restores, comment, request }: Addition): Promise<Version> {
    const { maxBytes, maxVersions } = this.#settings;
    if (Math.max(Buffer.byteLength(markdownOf(blocks)), Buffer.byteLength(JSON.stringify(sources))) > maxBytes)
      throw new StepwellError("TOO_LARGE", `A version's text, like its sources, may have ${maxBytes} bytes at most.`);
    const version =
      (await this.#number(
        `update documents set latest = latest + 1, blocks_made = $3, title = $4, updated_at = now()
         where tenant = $1 and id = $2 returning latest as value`,
        this.#blocksMade,
        storable(titleOf(blocks)),
      )) ?? 0;
    // A send-back must be able to take back the last write that fitted.
    if (version > maxVersions && kind !== "undo")
      throw new StepwellError("TOO_LARGE", `A document may have ${maxVersions} versions at most.`);
    const standsFor = (kind === "undo" && restores && (await this.#standsFor(restores))) || version;
    const { actor, instance } = this.#viewer;
    await this.#tx.query(
      `insert into document_versions
         (tenant, document, version, hash, kind, restores, stands_for, blocks, sources, author, comment, request)
       values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`,
      [
        ...[...this.#key, version, contentHash(blocks), kind, restores ?? null, standsFor, json(blocks), json(sources)],
        ...[actor, comment, request].map(storableOrNull),
      ],
    );
    if (instance)
      await this.#tx.query(
        "insert into document_origins (tenant, document, version, uid, instance) values ($1, $2, $3, $4, $5)",
        [...this.#key, version, instance.uid, storable(instance.id)],
      );
    return this.#version(version);
  }

  async remove(): Promise<void> {
    await this.#tx.query("delete from documents where tenant = $1 and id = $2", this.#key);
  }

  async #version(number: number): Promise<Version> {
    return versionIn(await this.read(number));
  }

  #standsFor(version: number): Promise<number | undefined> {
    const sql =
      "select stands_for as value from document_versions where tenant = $1 and document = $2 and version = $3";
    return this.#number(sql, version);
  }

  async #number(sql: string, ...values: (string | number)[]): Promise<number | undefined> {
    return (await this.#tx.query<{ value: number }>(sql, [...this.#key, ...values]))[0]?.value;
  }
}
