/** The one way from a version to an export. */
import type { DocumentSettings, Draft, Format } from "../../infra/config/documents.ts";
import type { Database } from "../../infra/database/database.ts";
import {
  type Export,
  type Release,
  type Report,
  refSchema,
  type VersionRef,
} from "../../workflows/contract/documents.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { own } from "../../workflows/contract/json.ts";
import { listed, suggest } from "../../workflows/contract/text.ts";
import { evaluate } from "../evaluators/evaluate.ts";
import { pageOf } from "../logic/documents/html.ts";
import { contentHash, markdownOf, plainText, titleOf } from "../logic/documents/markdown.ts";
import { json, storableOrNull } from "../sql/columns.ts";
import { knowledgeOf } from "./knowledge.ts";
import { DocumentReader, type Viewer } from "./reader.ts";
import { checked } from "./writer.ts";

const FORMATS: Record<string, Format> = {
  markdown: { mediaType: "text/markdown", extension: "md", render: ({ blocks }) => markdownOf(blocks) },
  html: { mediaType: "text/html", extension: "html", render: ({ blocks }) => pageOf(blocks) },
};

/** A path that cannot lead out of the folder that an export is saved in. */
const INSIDE_FOLDER = /^(?:[\p{L}\p{N}_][\p{L}\p{M}\p{N}_. -]*(?:\/(?!$)|$))+$/u;

export class Releases {
  readonly #database: Database;
  readonly #viewer: Viewer;
  readonly #settings: DocumentSettings;

  constructor(database: Database, viewer: Viewer, settings: DocumentSettings) {
    this.#database = database;
    this.#viewer = viewer;
    this.#settings = settings;
  }

  async check(id: string, version?: number): Promise<Report> {
    return this.#evaluate(await this.#draft(id, version));
  }

  /** A second release of a version runs the gates again, and keeps the first one's name and time. */
  async release(id: string, given: VersionRef): Promise<Release> {
    const { version, hash } = checked(refSchema, given);
    const draft = await this.#draft(id, version);
    if (draft.hash !== hash)
      throw new StepwellError("VERSION_CONFLICT", `Version ${version} of "${id}" has another hash than the one named.`);
    const report = await this.#passed(draft);
    const { tenant, actor } = this.#viewer;
    const [row] = await this.#database.query<{ by: string | null; at: Date }>(
      `insert into document_releases (tenant, document, version, hash, report, released_by)
       select tenant, document, version, hash, $5, $6 from document_versions
       where tenant = $1 and document = $2 and version = $3 and hash = $4 for key share
       on conflict (tenant, document, version) do update set report = excluded.report
       returning released_by as by, released_at as at`,
      [tenant, id, version, hash, json(report), storableOrNull(actor)],
    );
    if (!row) throw new StepwellError("NOT_FOUND", `"${id}" was deleted while its gates ran.`);
    return { ...report, releasedBy: row.by, releasedAt: row.at.toISOString() };
  }

  /** The gates run again, since they, the knowledge or the corpus may have changed after the release. */
  async export(
    id: string,
    options: { version?: number | undefined; format?: string | undefined } = {},
  ): Promise<Export> {
    const { format = "markdown" } = options;
    const formats = { ...FORMATS, ...this.#settings.formats };
    const chosen = own(formats, format);
    if (!chosen)
      throw new StepwellError("INVALID_INPUT", `"${format}" is not a format.${suggest(format, Object.keys(formats))}`);
    const draft = await this.#draft(id, options.version);
    const { version } = draft;
    const hash = contentHash(draft.blocks);
    const [isReleased] = await this.#database.query(
      "select 1 from document_releases where tenant = $1 and document = $2 and version = $3 and hash = $4",
      [this.#viewer.tenant, id, version, hash],
    );
    if (!isReleased) throw new StepwellError("NOT_RELEASED", `Version ${version} of "${id}" needs a release first.`);
    await this.#passed(draft);
    const name = `${id}-v${version}.${chosen.extension}`;
    const made = { document: id, version, hash, format, name, mediaType: chosen.mediaType };
    const files = await this.#filesOf(draft, format);
    return { ...made, text: await chosen.render(draft), ...(files.length > 0 && { files }) };
  }

  async #filesOf(draft: Draft, format: string): Promise<NonNullable<Export["files"]>> {
    const documents = new DocumentReader(this.#database, { tenant: this.#viewer.tenant });
    const given = (await this.#settings.exportFiles?.(draft, { format, documents })) ?? [];
    return [...new Map(given.map((file) => [file.name, file])).values()].map(({ name, mediaType, content }) => {
      if (!INSIDE_FOLDER.test(name))
        throw new StepwellError("INVALID_CONFIG", `exportFiles gave "${name}", which is no path like media/oven.png.`);
      return { name, mediaType, base64: Buffer.from(content).toString("base64") };
    });
  }

  async #draft(id: string, version: number | undefined): Promise<Draft> {
    const content = await new DocumentReader(this.#database, this.#viewer).read(id, version);
    const blocks = content.blocks.map((block) => ({ ...block, text: plainText(block) }));
    // The document's own title is that of its latest version, which these gates do not see.
    return { ...content, title: titleOf(blocks), blocks };
  }

  #evaluate(draft: Draft): Promise<Report> {
    const { tenant } = this.#viewer;
    const documents = new DocumentReader(this.#database, { tenant });
    return evaluate(draft, this.#settings, { tenant, documents, knowledge: knowledgeOf(this.#database, tenant) });
  }

  async #passed(draft: Draft): Promise<Report> {
    const report = await this.#evaluate(draft);
    if (!report.blocked) return report;
    const reasons = report.findings
      .filter(({ severity }) => severity === "block")
      .map(({ gate, block, message }) => `[${gate}${block ? ` in ${block}` : ""}] ${message}`);
    throw new StepwellError(
      "RELEASE_BLOCKED",
      `Version ${draft.version} of "${draft.id}" is blocked: ${listed(reasons, 5)}`,
    );
  }
}
