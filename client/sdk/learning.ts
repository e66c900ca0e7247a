import type { Json } from "../../workflows/contract/json.ts";
import type { CaseOutcome } from "../../workflows/contract/learning.ts";
import type {
  AddedDocument,
  CaseContext,
  CaseDetail,
  CaseRow,
  LibraryDocument,
  PassageRow,
  ReviewedNode,
} from "../../workflows/contract/learning-shapes.ts";
import type { Page } from "../../workflows/contract/records.ts";
import type { Records } from "./records.ts";
import { type Claims, jsonRequest } from "./requests.ts";

/** A reviewed agent. */
export type NodeName = { process: string; node: string };
export type SimilarCase = { id: number; text: string; label: Json; similarity: number; weight: number };

const pathOf = ({ process, node }: NodeName): string =>
  `/processes/${encodeURIComponent(process)}/reviews/${encodeURIComponent(node)}`;
const libraryPath = (library: string): string => `/libraries/${encodeURIComponent(library)}`;

/** Reviewed cases, autonomy and libraries, through the HTTP server. `tenant` and `actor` are for one without sign-in. */
export class Learning {
  readonly #records: Records;
  readonly #caller: Claims;

  constructor(records: Records, { tenant, actor }: Claims = {}) {
    this.#records = records;
    this.#caller = { tenant, actor };
  }

  reviews(process: string): Promise<Page<ReviewedNode>> {
    return this.#records.json(`/processes/${encodeURIComponent(process)}/reviews`, this.#caller);
  }

  /** While it is stopped, every case goes to a person. */
  setAutonomy(of: NodeName, change: { stopped: boolean }): Promise<ReviewedNode> {
    return this.#send("PUT", `${pathOf(of)}/autonomy`, change);
  }

  cases(
    of: NodeName,
    query: { outcome?: CaseOutcome; reviewed?: boolean; after?: string; limit?: number } = {},
  ): Promise<Page<CaseRow>> {
    return this.#records.json(`${pathOf(of)}/cases`, { ...this.#caller, ...query });
  }

  case(of: NodeName, number: number): Promise<CaseDetail> {
    return this.#records.json(`${pathOf(of)}/cases/${number}`, this.#caller);
  }

  context(of: NodeName, number: number): Promise<CaseContext> {
    return this.#records.json(`${pathOf(of)}/cases/${number}/context`, this.#caller);
  }

  similar(
    of: NodeName,
    question: { text: string; group?: string | undefined; except?: number | undefined },
  ): Promise<Page<SimilarCase>> {
    return this.#send("POST", `${pathOf(of)}/similar`, question);
  }

  documents(library?: string): Promise<Page<LibraryDocument>> {
    return this.#records.json("/libraries", { ...this.#caller, library });
  }

  /** The media type goes by the name, unless it is given. */
  addDocument(
    library: string,
    bytes: Uint8Array,
    { name, mediaType }: { name: string; mediaType?: string | undefined },
  ): Promise<AddedDocument> {
    const headers = { "content-type": mediaType ?? "application/octet-stream" };
    return this.#records.json(
      libraryPath(library),
      { ...this.#caller, name },
      { method: "POST", headers, body: bytes },
    );
  }

  /** Without a name, the whole library. */
  remove(library: string, name?: string): Promise<{ removed: number }> {
    return this.#records.json(libraryPath(library), { ...this.#caller, name }, { method: "DELETE" });
  }

  search(library: string, query: string, limit?: number): Promise<Page<PassageRow & { similarity: number }>> {
    return this.#send("POST", `${libraryPath(library)}/search`, { query, limit });
  }

  passage(library: string, number: number): Promise<PassageRow & { isCurrent: boolean }> {
    return this.#records.json(`${libraryPath(library)}/passages/${number}`, this.#caller);
  }

  #send<T>(method: string, path: string, body: object): Promise<T> {
    return this.#records.json(path, this.#caller, jsonRequest(method, body));
  }
}
