/** One author's writing assistant. Each author has a tenant, so the engine itself keeps authors apart. */
import {
  Documents,
  type FileRef,
  hasCode,
  type Json,
  Knowledge,
  type Records,
  type Result,
  type Stepwell,
  type Task,
  type Warning,
} from "../../client/index.ts";
import type { Brief } from "./context/pack.ts";
import type { ArticleFile } from "./corpus/article-file.ts";
import { type Hiding, type Imported, importArticles } from "./corpus/importing.ts";
import { everyItem, FOLDERS } from "./corpus/library.ts";
import { isMemoryKey, type Memory, remember } from "./corpus/memories.ts";
import type { Platform } from "./editions/platforms.ts";
import type { Review } from "./gates/review.ts";
import { refusal } from "./refusal.ts";

const PROCESSES = ["import", "remember", "write", "edit", "illustrate", "editions"];

export type Identity = { tenant: string; actor: string };
/** Whom the console shows on a server without sign-in. */
const USUAL: Identity = { tenant: "default", actor: "author" };
const OWN_TENANT = "writer-";

function identityNamed(name: string): Identity {
  if (/^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.-]{0,63}$/u.test(name))
    return { ...USUAL, tenant: OWN_TENANT + name.normalize("NFC") };
  throw refusal("INVALID_INPUT", "An identity's name must have 1 to 64 letters, digits, _, . or -.");
}

export type Engine = { stepwell: Stepwell; records: Records };
/** Answers the approval of an outline, or the confirmation of an image or embed. */
export type Decide = (task: Task) => Promise<{ decision: string; comment?: string | undefined }>;

export type Written = Pick<Review, "document" | "version" | "score" | "blocked" | "findings">;
export type Turn = { message: string; selection?: string[]; history?: { author: string; assistant: string }[] };
/** `version` is null if none was made. */
export type Edited = { reply: string; version: number | null; findings: Review["findings"] };
export type Editions = { version: number; files: { name: string; bytes: Uint8Array }[]; warnings: Warning[] };

export class Author {
  readonly tenant: string;
  readonly documents: Documents;
  readonly knowledge: Knowledge;
  readonly #actor: string;
  readonly #engine: Engine;

  /** The author whose work the console shows: the holder of the API key, or without sign-in the usual one. */
  static async ofConsole(engine: Engine): Promise<Author> {
    const { signedIn, tenant, actor } = await engine.records.json<Identity & { signedIn: boolean }>("/me");
    return new Author(engine, signedIn ? { tenant, actor } : USUAL);
  }

  /** A name stands for a separate identity, in a tenant of its own. */
  constructor(engine: Engine, who: string | Identity) {
    const caller = typeof who === "string" ? identityNamed(who) : who;
    this.tenant = caller.tenant;
    this.#actor = caller.actor;
    this.documents = new Documents(engine.records, caller);
    this.knowledge = new Knowledge(engine.records, caller);
    this.#engine = engine;
  }

  import(files: ArticleFile[], hiding: Hiding = {}): Promise<Imported[]> {
    return importArticles(this.documents, this.knowledge, files, hiding);
  }

  /** Gives the memory's key. */
  remember(told: Omit<Memory, "source">): Promise<string> {
    return remember(this.knowledge, told);
  }

  async forget(key: string): Promise<void> {
    const entries = await everyItem((page) => this.knowledge.list({ key, status: "all", ...page }));
    if (entries.length === 0) throw refusal("NOT_FOUND", `There is no memory "${key}".`);
    for (const { id } of entries) await this.knowledge.delete(id);
  }

  /** The result is null if the author rejects the outline. */
  write(brief: Partial<Brief>, decide: Decide): Promise<Result<Written | null>> {
    return this.#run("write", { ...brief }, decide);
  }

  edit(document: string, turn: Turn): Promise<Result<Edited>> {
    return this.#run("edit", { document, ...turn });
  }

  illustrate(document: string, request: string, decide: Decide): Promise<Result<{ reply: string }>> {
    return this.#run("illustrate", { document, request }, decide);
  }

  /** Releases the version, by default the latest, and gives its files. */
  async editions(document: string, platforms: readonly Platform[], at?: number): Promise<Editions> {
    const { version, hash } = await this.documents.read(document, at);
    const input = { document, version, hash, platforms: [...platforms] };
    const { id, result, warnings } = await this.#run<{ files: { name: string; file: FileRef }[] }>("editions", input);
    const files: Editions["files"] = [];
    for (const { name, file } of result.files)
      files.push({ name, bytes: await this.#engine.records.file(id, file.$file) });
    return { version, files, warnings };
  }

  /**
   * Instances go first: they hold prompts and drafts, and a running one could write again. It can be repeated. Of a tenant
   * that other work may share, it erases only what the writer makes.
   */
  async erase(): Promise<{ instances: number; documents: number; memories: number }> {
    const { stepwell, records } = this.#engine;
    const { tenant } = this;
    const isOwn = tenant.startsWith(OWN_TENANT);
    const instances = (await everyItem((page) => records.instances({ tenant, ...page }))).filter(
      ({ process }) => isOwn || PROCESSES.includes(process),
    );
    for (const { id } of instances.filter(({ closedAt }) => closedAt === null)) {
      const instance = stepwell.instance(id, { tenant });
      await instance.cancel();
      await instance.waitFor(() => false);
    }
    await Promise.all(instances.map(({ id }) => records.erase(id)));
    const documents = (await everyItem((page) => this.documents.list(page))).filter(
      ({ folder }) => isOwn || Object.values(FOLDERS).some((own) => own === folder),
    );
    for (const { id } of documents) await this.documents.delete(id);
    const memories = (await everyItem((page) => this.knowledge.list({ status: "all", ...page }))).filter(
      ({ key }) => isOwn || isMemoryKey(key),
    );
    for (const { id } of memories) await this.knowledge.delete(id);
    return { instances: instances.length, documents: documents.length, memories: memories.length };
  }

  /** A spent budget or an incident fails the instance: nobody is there to attend to it. */
  async #run<Value>(process: string, input: Json, decide?: Decide): Promise<Result<Value> & { id: string }> {
    const instance = await this.#engine.stepwell.start<Value>(process, input, {
      tenant: this.tenant,
      actor: this.#actor,
    });
    for (;;) {
      const task = await instance
        .nextTask()
        .catch((error) => (hasCode(error, "INSTANCE_CLOSED") ? undefined : Promise.reject(error)));
      if (!task) return { ...(await instance.result()), id: instance.id };
      const isAuthors = task.kind === "human" || task.kind === "tool";
      const decision = isAuthors && decide ? await decide(task) : { decision: "fail" };
      const answer = await instance.decide({ task: task.id, actor: this.#actor, ...decision });
      if (!answer.ok && answer.code !== "TASK_CLOSED") throw refusal(answer.code, answer.message);
    }
  }
}
