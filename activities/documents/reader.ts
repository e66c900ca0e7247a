/** Documents as one viewer may see them. To anybody else a document does not exist. */

import type { Queryable } from "../../infra/database/database.ts";
import type {
  Difference,
  DocumentContent,
  DocumentFilter,
  DocumentPaging,
  DocumentReading,
  DocumentRow,
  Version,
} from "../../workflows/contract/documents.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import type { Page } from "../../workflows/contract/records.ts";
import { excerpt } from "../../workflows/contract/text.ts";
import type { Identity } from "../../workflows/engine/core/state.ts";
import { changesBetween } from "../logic/documents/difference.ts";
import { Conditions } from "../sql/conditions.ts";
import { pageOf } from "../sql/paging.ts";

export interface Viewer {
  tenant: string;
  actor?: string | undefined;
  /** The seats that the actor holds. Undefined for one who sees the whole tenant. */
  seats?: string[] | undefined;
  /** The instance that acts for the actor. */
  instance?: Identity | undefined;
}

type Dated<T, Key extends keyof T> = Omit<T, Key> & Record<Key, Date>;
type StoredDocument = Dated<DocumentRow, "updatedAt">;
type StoredVersion = Dated<Version, "createdAt">;
export type Content = Pick<DocumentContent, "blocks" | "sources">;

const DOCUMENT = `id, title, folder, owner, editors, latest, updated_at as "updatedAt"`;
const VERSION = `document, version, v.hash, nullif(version - 1, 0) as parent, kind, restores, author, instance, comment,
  r.hash is not null as released, created_at as "createdAt"`;
const VERSIONS = `document_versions v left join document_origins using (tenant, document, version)
  left join document_releases r using (tenant, document, version) where tenant = $1 and document = $2`;
/** Without accents, and with full-width letters as plain ones. */
const SEARCHED = "regexp_replace(normalize(concat_ws(' ', title, id, folder), NFKD), '[\\u0300-\\u036f]', '', 'g')";
const SEARCH_CHARS = 200;
const PAGE = { usual: 100, most: 1000 };

export class DocumentReader implements DocumentReading {
  readonly #database: Queryable;
  readonly #viewer: Viewer;

  constructor(database: Queryable, viewer: Viewer) {
    this.#database = database;
    this.#viewer = viewer;
  }

  async list({ folder, search = "", ...paging }: DocumentFilter = {}): Promise<Page<DocumentRow>> {
    const { after, limit } = pagingOf(paging);
    const where = this.#visible()
      .given(folder, (wanted) => `folder = ${wanted}`)
      .add(`number < ${after}`);
    for (const pattern of patternsFor(search)) where.add(`${SEARCHED} ~ ${where.bind(pattern)}`);
    const rows = await this.#database.query<StoredDocument & { number: number }>(
      `select ${DOCUMENT}, number from documents where ${where} order by number desc limit ${limit + 1}`,
      where.values,
    );
    return pageOf(rows, limit, "number", ({ number, ...row }) => documentOf(row));
  }

  /** With `lock`, others wait to change it until the transaction ends. */
  async document(id: string, { lock }: { lock?: true } = {}): Promise<DocumentRow> {
    const where = this.#visible().given(id, (wanted) => `id = ${wanted}`);
    const [row] = await this.#database.query<StoredDocument>(
      `select ${DOCUMENT} from documents where ${where} ${lock ? "for update" : ""}`,
      where.values,
    );
    if (!row) throw new StepwellError("NOT_FOUND", `There is no document "${excerpt(id, 130)}".`);
    return documentOf(row);
  }

  async read(id: string, version?: number): Promise<DocumentContent> {
    const document = await this.document(id);
    const [row] = await this.#database.query<StoredVersion & Content>(
      `select ${VERSION}, blocks, sources from ${VERSIONS} and version = $3::numeric`,
      [this.#viewer.tenant, id, version ?? document.latest],
    );
    if (!row)
      throw new StepwellError("NOT_FOUND", `"${id}" has no version ${version}. Its latest is ${document.latest}.`);
    return { ...document, ...row, ...versionOf(row) };
  }

  async versions(id: string, paging: DocumentPaging = {}): Promise<Page<Version>> {
    await this.document(id);
    const { after, limit } = pagingOf(paging);
    const rows = await this.#database.query<StoredVersion>(
      `select ${VERSION} from ${VERSIONS} and version < $3::bigint order by version desc limit $4`,
      [this.#viewer.tenant, id, after, limit + 1],
    );
    return pageOf(rows, limit, "version", versionOf);
  }

  async difference(
    id: string,
    range: { from?: number | undefined; to?: number | undefined } = {},
  ): Promise<Difference> {
    const later = await this.read(id, range.to);
    const from = range.from ?? later.parent ?? 0;
    const before = from === 0 ? [] : (await this.read(id, from)).blocks;
    return { from, to: later.version, blocks: changesBetween(before, later.blocks) };
  }

  #visible(): Conditions {
    const { tenant, actor, seats } = this.#viewer;
    const where = new Conditions().given(tenant, (own) => `tenant = ${own}`);
    return where.given(seats, (held) => `(owner = ${where.bind(actor ?? "")} or editors && ${held}::text[])`);
  }
}

export function pagingOf({ after, limit = PAGE.usual }: DocumentPaging): { after: number; limit: number } {
  const last = after === undefined ? Number.MAX_SAFE_INTEGER : Number(after);
  if (Number.isSafeInteger(last) && Number.isInteger(limit) && limit >= 1 && limit <= PAGE.most)
    return { after: last, limit };
  throw new StepwellError("INVALID_INPUT", `after must be a page's next, and limit a number from 1 to ${PAGE.most}.`);
}

/** One for each word. It spells out both cases of a letter, since what the database folds depends on its locale. */
function patternsFor(search: string): string[] {
  const plain = search
    .slice(0, SEARCH_CHARS)
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "");
  const eitherCase = (char: string): string => {
    if (!/[\p{L}\p{M}\p{N}]/u.test(char)) return /[!-~]/.test(char) ? `\\${char}` : char;
    return `(?:${char}|${char.toLowerCase()}|${char.toUpperCase()})`;
  };
  return (plain.match(/\S+/g) ?? []).map((word) => [...word].map(eitherCase).join(""));
}

function documentOf(row: StoredDocument): DocumentRow {
  return { ...row, updatedAt: row.updatedAt.toISOString() };
}

function versionOf(row: StoredVersion): Version {
  return { ...row, createdAt: row.createdAt.toISOString() };
}
