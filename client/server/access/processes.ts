/** What the deployed definitions allow a caller. The latest version's `access` holds for the instances of every version. */
import type { Definitions } from "../../../activities/records/definitions.ts";
import { seatsOf } from "../../../activities/rights/read-scope.ts";
import type { Database } from "../../../infra/database/database.ts";
import { StepwellError } from "../../../workflows/contract/errors.ts";
import { DEFAULT_TENANT } from "../../../workflows/contract/instance.ts";
import { namesCalledBy, type Right, seatsWith } from "../../../workflows/definition/access.ts";
import type { Pin } from "../../../workflows/engine/core/state.ts";
import type { Viewer } from "./viewer.ts";

type Rights = Record<Right, string[] | undefined>;
type Who = Omit<Viewer, "readScope">;

export function onlyForInspectors(): StepwellError {
  return new StepwellError(
    "FORBIDDEN",
    "That is for admins, auditors, and those whom the process's access.inspect names.",
  );
}

export class Policy {
  readonly #latest: Map<string, Rights>;
  /** Those that any version of another process calls. An instance of an old version may still be about to. */
  readonly #called: Set<string>;

  constructor(latest: Map<string, Rights>, called: Set<string>) {
    this.#latest = latest;
    this.#called = called;
  }

  /** Undefined if the process says nothing about that right. */
  #names({ actor = "", roles }: Who, process: string, right: Right): boolean | undefined {
    const own = seatsOf({ id: actor, roles });
    return this.#latest.get(process)?.[right]?.some((seat) => own.includes(seat));
  }

  mayStart(who: Who, process: string): boolean {
    return who.isAdmin || (this.#names(who, process, "start") ?? !this.#called.has(process));
  }

  /** A called process that says nothing is open to whoever may inspect the root that called it. */
  mayInspect(who: Who, process: string, root: string = process): boolean {
    return who.seesAll || (this.#names(who, process, "inspect") ?? this.#names(who, root, "inspect") ?? false);
  }

  mayView(who: Who, process: string): boolean {
    return this.mayInspect(who, process) || this.#names(who, process, "view") === true;
  }

  viewable(who: Who): string[] {
    return [...this.#latest.keys()].filter((process) => this.mayView(who, process));
  }
}

export class Policies {
  readonly #database: Database;
  readonly #definitions: Definitions;
  readonly #byHash = new Map<string, { rights: Rights; calls: string[] }>();
  #known: { versions: number; policy: Policy } | undefined;

  constructor(database: Database, definitions: Definitions) {
    this.#database = database;
    this.#definitions = definitions;
  }

  /** Versions are only ever added, so their number tells whether another server has deployed one. */
  async current(): Promise<Policy> {
    const sql = "from definitions where tenant = $1";
    const [counted] = await this.#database.query<{ versions: number }>(`select count(*) as versions ${sql}`, [
      DEFAULT_TENANT,
    ]);
    if (this.#known && this.#known.versions === counted?.versions) return this.#known.policy;
    const pins = await this.#database.query<Pin>(`select name, hash ${sql} order by version`, [DEFAULT_TENANT]);
    const [latest, called] = [new Map<string, Rights>(), new Set<string>()];
    for (const { name, hash } of pins) {
      const { rights, calls } = await this.#summaryOf(hash);
      latest.set(name, rights);
      for (const callee of calls) if (callee !== name) called.add(callee);
    }
    this.#known = { versions: pins.length, policy: new Policy(latest, called) };
    return this.#known.policy;
  }

  async #summaryOf(hash: string): Promise<{ rights: Rights; calls: string[] }> {
    const known = this.#byHash.get(hash);
    if (known) return known;
    const definition = await this.#definitions.load(hash);
    const [start, view, inspect] = (["start", "view", "inspect"] as const).map((right) => seatsWith(definition, right));
    const summary = { rights: { start, view, inspect }, calls: namesCalledBy(definition) };
    this.#byHash.set(hash, summary);
    return summary;
  }

  /** Throws `FORBIDDEN`. */
  async requireInspect(who: Who, process: string): Promise<void> {
    if (!(await this.current()).mayInspect(who, process)) throw onlyForInspectors();
  }

  /** Gives the version that `process`, which may name one, stands for. Throws `FORBIDDEN`. */
  async requireStart(who: Who, process: string): Promise<Pin> {
    const pin = await this.#definitions.find(process);
    if (who.isAdmin) return pin;
    const { name, version } = pin;
    if (!(await this.current()).mayStart(who, name)) {
      throw new StepwellError(
        "FORBIDDEN",
        `${who.actor} may not start "${name}". Its access.start says who may. Without that, a process that another one calls is for admins.`,
      );
    }
    const latest = (await this.#definitions.find(name)).version;
    if (version === latest) return pin;
    throw new StepwellError(
      "FORBIDDEN",
      `Only an admin may start an older version. The latest of "${name}" is ${latest}.`,
    );
  }
}
