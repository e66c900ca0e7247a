import type {
  Creation,
  Difference,
  DocumentAccess,
  DocumentContent,
  DocumentFilter,
  DocumentPaging,
  DocumentRow,
  Export,
  Merge,
  MergeRequest,
  Once,
  Patch,
  Release,
  Report,
  Rewrite,
  Rollback,
  Version,
  VersionRef,
} from "../../workflows/contract/documents.ts";
import type { Page } from "../../workflows/contract/records.ts";
import type { Records } from "./records.ts";
import { type Claims, jsonRequest } from "./requests.ts";

/** Documents over HTTP. A version, or a document that was read, serves as a `base`. */
export class Documents implements DocumentAccess {
  readonly #records: Records;
  readonly #caller: Claims;

  constructor(records: Records, caller: Claims = {}) {
    this.#records = records;
    this.#caller = caller;
  }

  list(query: DocumentFilter = {}): Promise<Page<DocumentRow>> {
    return this.#get("/documents", query);
  }

  read(id: string, version?: number): Promise<DocumentContent> {
    return this.#get(pathOf(id), { version });
  }

  versions(id: string, paging: DocumentPaging = {}): Promise<Page<Version>> {
    return this.#get(`${pathOf(id)}/versions`, paging);
  }

  difference(id: string, range: { from?: number | undefined; to?: number | undefined } = {}): Promise<Difference> {
    return this.#get(`${pathOf(id)}/difference`, range);
  }

  create(creation: Creation, once?: Once): Promise<Version> {
    return this.#send("POST", "/documents", creation, once);
  }

  write(id: string, rewrite: Rewrite, once?: Once): Promise<Version> {
    return this.#send("POST", `${pathOf(id)}/versions`, { ...rewrite, base: refOf(rewrite.base) }, once);
  }

  patch(id: string, patch: Patch, once?: Once): Promise<Version> {
    return this.#send("POST", `${pathOf(id)}/patch`, { ...patch, base: refOf(patch.base) }, once);
  }

  rollback(id: string, rollback: Rollback, once?: Once): Promise<Version> {
    return this.#send("POST", `${pathOf(id)}/rollback`, { ...rollback, base: refOf(rollback.base) }, once);
  }

  merge(id: string, request: MergeRequest): Promise<Merge> {
    return this.#send("POST", `${pathOf(id)}/merge`, request);
  }

  check(id: string, version?: number): Promise<Report> {
    return this.#get(`${pathOf(id)}/check`, { version });
  }

  release(id: string, ref: VersionRef): Promise<Release> {
    return this.#send("POST", `${pathOf(id)}/release`, refOf(ref));
  }

  export(id: string, options: { version?: number | undefined; format?: string | undefined } = {}): Promise<Export> {
    return this.#get(`${pathOf(id)}/export`, options);
  }

  share(id: string, editors: string[]): Promise<DocumentRow> {
    return this.#send("PUT", `${pathOf(id)}/editors`, { editors });
  }

  async delete(id: string): Promise<void> {
    await this.#send("DELETE", pathOf(id));
  }

  #get<T>(path: string, query: Record<string, string | number | undefined>): Promise<T> {
    return this.#records.json(path, { ...query, ...this.#caller });
  }

  #send<T>(method: string, path: string, body?: object, { idempotencyKey }: Once = {}): Promise<T> {
    const headers =
      idempotencyKey === undefined ? undefined : { "idempotency-key": encodeURIComponent(idempotencyKey) };
    return this.#records.json(path, this.#caller, jsonRequest(method, body, headers));
  }
}

function pathOf(id: string): string {
  return `/documents/${encodeURIComponent(id)}`;
}

function refOf({ version, hash }: VersionRef): VersionRef {
  return { version, hash };
}
