/** Whose budgets pay for an effect whose request does not name them, as the stores have it. */
import type { Database } from "../../infra/database/database.ts";
import { BUDGET_KEYS, type Budget } from "../../workflows/contract/budget.ts";
import type { ChildStart } from "../../workflows/engine/core/journal.ts";
import type { Identity, Payer } from "../../workflows/engine/core/state.ts";
import { Definitions } from "../records/definitions.ts";
import { Ledger, withRaises } from "./ledger.ts";

export class Payers {
  readonly #database: Database;
  readonly #definitions: Definitions;
  readonly #ledger: Ledger;

  constructor(database: Database) {
    this.#database = database;
    this.#definitions = new Definitions(database);
    this.#ledger = new Ledger(database);
  }

  /** The instance's ancestors, and last the instance itself, each with the raises that the ledger knows of. */
  async of({ uid, id, tenant }: Identity, process: string): Promise<Payer[]> {
    const [stored] = await this.#database.query<{ version: number | null; start: ChildStart | null }>(
      `select (select version from instances where uid = $1) as version,
         (select start from children where id = $2 and child_uid = $1) as start`,
      [uid, id],
    );
    const ancestry = stored?.start?.ancestry;
    // An instance's first step may run before its row is written. Until then the latest version stands in for its own.
    const version = stored?.version ?? stored?.start?.process.version;
    const { hash } = await this.#definitions.find(version === undefined ? process : `${process}@${version}`);
    const caps: Budget = { ...(await this.#definitions.load(hash)).budget };
    for (const key of BUDGET_KEYS) {
      const granted = ancestry?.budget[key];
      if (granted !== undefined) caps[key] = Math.min(granted, caps[key] ?? granted);
    }
    const payers = [...(ancestry?.ancestors ?? []), { uid, id, caps }];
    const uids = payers.map((payer) => payer.uid);
    return withRaises(payers, await this.#ledger.raises(tenant, uids, {}));
  }
}
