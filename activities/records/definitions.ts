import { LRUCache } from "lru-cache";
import type { Database } from "../../infra/database/database.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { DEFAULT_TENANT } from "../../workflows/contract/instance.ts";
import { own } from "../../workflows/contract/json.ts";
import type { Deployment, ProcessRow } from "../../workflows/contract/records.ts";
import { suggest } from "../../workflows/contract/text.ts";
import type { Definition } from "../../workflows/definition/schema.ts";
import type { Pin } from "../../workflows/engine/core/state.ts";
import { PATTERNS } from "../../workflows/patterns/patterns.ts";
import { sha256Of } from "../files/file-system.ts";

/** Stands in the place of a tenant. No tenant's id is empty. */
const BUILT_IN = "";

/** Deployed definitions. They belong to the default tenant, and every tenant may start them. */
export class Definitions {
  readonly #database: Database;
  readonly #byHash = new LRUCache<string, Definition>({ max: 200 });

  constructor(database: Database) {
    this.#database = database;
  }

  /** All or none. Content that equals the latest version makes no new one. */
  deploy(definitions: readonly Definition[], owner: string = DEFAULT_TENANT): Promise<Deployment[]> {
    return this.#database.transaction(async (tx) => {
      await tx.query("lock table definitions in share row exclusive mode");
      const deployed: Deployment[] = [];
      for (const definition of definitions) {
        const { name } = definition;
        const body = JSON.stringify(definition);
        const hash = sha256Of(body);
        const [latest] = await tx.query<{ version: number; hash: string }>(
          "select version, hash from definitions where tenant = $1 and name = $2 order by version desc limit 1",
          [owner, name],
        );
        const changed = latest?.hash !== hash;
        const version = (latest?.version ?? 0) + Number(changed);
        if (changed)
          await tx.query("insert into definitions (tenant, name, version, hash, body) values ($1, $2, $3, $4, $5)", [
            owner,
            name,
            version,
            hash,
            body,
          ]);
        deployed.push({ name, version, changed });
      }
      return deployed;
    });
  }

  /** `process` reads `name` or `name@version`. Throws `UNKNOWN_PROCESS`. */
  async find(process: string): Promise<Pin> {
    const [name = "", version] = process.split("@");
    const [found] = await this.#database.query<Pin>(
      `select name, version, hash from definitions where tenant = $1 and name = $2 and version = coalesce($3, version)
       order by version desc limit 1`,
      [DEFAULT_TENANT, name, version === undefined ? null : Number(version)],
    );
    if (found) return found;
    const pattern = own(PATTERNS, name);
    if (pattern) return this.#builtIn(pattern, version);
    const all = await this.list();
    const latest = all.find((one) => one.name === name)?.version;
    if (latest)
      throw new StepwellError("UNKNOWN_PROCESS", `"${name}" has no version ${version}. Its latest is ${latest}.`);
    const hint =
      suggest(
        name,
        all.map((one) => one.name),
      ) || " Deploy one with `stepwell deploy`.";
    throw new StepwellError("UNKNOWN_PROCESS", `No process "${name}" is deployed.${hint}`);
  }

  /** A pattern is stored when it is first used, so that its instances outlive the release that it came with. */
  async #builtIn(pattern: Definition, version: string | undefined): Promise<Pin> {
    const hash = version === undefined ? sha256Of(JSON.stringify(pattern)) : null;
    const [found] = await this.#database.query<Pin>(
      "select name, version, hash from definitions where tenant = $1 and name = $2 and (hash = $3 or version = $4)",
      [BUILT_IN, pattern.name, hash, version === undefined ? null : Number(version)],
    );
    if (found) return found;
    if (hash === null) throw new StepwellError("UNKNOWN_PROCESS", `"${pattern.name}" has no version ${version}.`);
    await this.deploy([pattern], BUILT_IN);
    return this.#builtIn(pattern, version);
  }

  async load(hash: string): Promise<Definition> {
    const known = this.#byHash.get(hash);
    if (known) return known;
    const [row] = await this.#database.query<{ body: Definition }>(
      "select body from definitions where hash = $1 limit 1",
      [hash],
    );
    // Not a code of ours, so that it is retried: a worker that points at the wrong database must not fail instances.
    if (!row)
      throw new Error(
        `The database has no definition with the hash ${hash}. Do all workers have the same DATABASE_URL?`,
      );
    this.#byHash.set(hash, row.body);
    return row.body;
  }

  /** Throws `UNKNOWN_PROCESS`. */
  async loadVersion(name: string, version: number): Promise<Definition> {
    return this.load((await this.find(`${name}@${version}`)).hash);
  }

  async list(): Promise<ProcessRow[]> {
    const rows = await this.#database.query<{ name: string; version: number; deployed_at: Date }>(
      "select distinct on (name) name, version, deployed_at from definitions where tenant = $1 order by name, version desc",
      [DEFAULT_TENANT],
    );
    return rows.map(({ name, version, deployed_at }) => ({ name, version, deployedAt: deployed_at.toISOString() }));
  }
}
