/** Budgets, and the record of every model call. A call is reserved before it is made, and settled after. */
import type { Database, SqlValue } from "../../infra/database/database.ts";
import { BUDGET_KEYS, type Budget } from "../../workflows/contract/budget.ts";
import { isEqual, type JsonObject } from "../../workflows/contract/json.ts";
import type { ModelCallRow } from "../../workflows/contract/records.ts";
import { json, storable } from "../records/columns.ts";

export interface LedgerEntry {
  id: string;
  tenant: string;
  uid: string;
  /** In UTC. */
  day: string;
  /** The same for every attempt at one effect. */
  effect: string;
  attempt: number;
  node: string;
  visit: number;
  model: string;
  inputTokens: number;
  outputTokens: number;
  cost: number;
  startedAt: Date;
  expiresAt: Date;
  /** Whom it is charged to: the uids of the instance and its ancestors, and the day. */
  scopes: string[];
}

/** `scope` is an index into the entry's `scopes`. */
export type Verdict = "reserved" | "wait" | { scope: number; key: keyof Budget };
export type Settlement = "settled" | "estimated" | "released";

/** The columns of `model_calls`, in order. */
const ROW = "row($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17)::model_calls";

function rowOf(entry: LedgerEntry, state: string, record?: object): SqlValue[] {
  const { id, tenant, uid, day, effect, attempt, node, visit, model, inputTokens, outputTokens, cost } = entry;
  const times = [entry.startedAt.toISOString(), entry.expiresAt.toISOString()];
  return [
    id,
    tenant,
    uid,
    day,
    effect,
    attempt,
    node,
    visit,
    model,
    state,
    inputTokens,
    outputTokens,
    cost.toFixed(12),
    ...times,
    json(record),
    entry.scopes,
  ];
}

export function highest(a: Budget, b: Budget): Budget {
  const keys = BUDGET_KEYS.filter((key) => (a[key] ?? b[key]) !== undefined);
  return Object.fromEntries(keys.map((key) => [key, Math.max(a[key] ?? 0, b[key] ?? 0)]));
}

export class Ledger {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  /** Safe to repeat. `caps` has a budget for each of the entry's scopes. */
  async reserve(entry: LedgerEntry, caps: Budget[]): Promise<Verdict> {
    const limits = caps.flatMap((budget) => BUDGET_KEYS.map((key) => budget[key] ?? null));
    const [row] = await this.#database.query<{ verdict: string | null }>(
      `select reserve_call(${ROW}, $18::numeric[]) as verdict`,
      [...rowOf(entry, "reserved"), limits],
    );
    if (!row?.verdict || row.verdict === "wait") return row?.verdict ? "wait" : "reserved";
    const [scope, key] = row.verdict.split(" ") as [string, keyof Budget];
    return { scope: Number(scope), key };
  }

  /** Safe to repeat, and to call for a call that was never reserved. */
  async settle(entry: LedgerEntry, state: Settlement, record: object): Promise<void> {
    await this.#database.query(`select settle_call(${ROW})`, rowOf(entry, state, record));
  }

  /** `scope` is an instance's uid, or a day. */
  async spent(tenant: string, scope: string): Promise<Required<Budget>> {
    const [row] = await this.#database.query<Required<Budget>>(
      `select calls, input_tokens as "inputTokens", output_tokens as "outputTokens", cost::float8 from spending where tenant = $1 and scope = $2`,
      [tenant, scope],
    );
    return row ?? { calls: 0, inputTokens: 0, outputTokens: 0, cost: 0 };
  }

  /** Notes the raises that one instance knows of, and gives all that these instances have had. A cap only goes up. */
  async raises(tenant: string, uids: string[], known: Record<string, Budget>): Promise<Record<string, Budget>> {
    const rows = await this.#database.query<{ scope: string; raised: Budget }>(
      "select scope, raised from spending where tenant = $1 and scope = any($2) and raised is not null",
      [tenant, uids],
    );
    const raises = Object.fromEntries(rows.map(({ scope, raised }) => [scope, raised]));
    for (const [uid, caps] of Object.entries(known)) {
      const higher = highest(raises[uid] ?? {}, caps);
      if (isEqual(higher, raises[uid] ?? {})) continue;
      raises[uid] = higher;
      await this.#database.query(
        "insert into spending (tenant, scope, raised) values ($1, $2, $3) on conflict (tenant, scope) do update set raised = $3",
        [tenant, uid, json(higher)],
      );
    }
    return raises;
  }

  /** A reservation also expires whenever its tenant makes another. This is for a tenant that makes none. */
  async expire(): Promise<void> {
    const stale = await this.#database.query<{ tenant: string }>(
      "select distinct tenant from model_calls where state = 'reserved' and expires_at < now()",
    );
    for (const { tenant } of stale) await this.#database.query("select expire_reservations($1, null, 0)", [tenant]);
  }

  /** The calls of one visit, or of a node's latest visit that made any, oldest first. */
  async calls(uid: string, visit: number | string): Promise<ModelCallRow[]> {
    const rows = await this.#database.query<
      Omit<ModelCallRow, "startedAt"> & { startedAt: Date; record: JsonObject | null }
    >(
      `select node, visit, model, state, input_tokens as "inputTokens", output_tokens as "outputTokens", cost::float8, started_at as "startedAt", record
       from model_calls where uid = $1 and visit = coalesce($2, (select max(visit) from model_calls where uid = $1 and node = $3)) order by started_at`,
      [uid, typeof visit === "number" ? visit : null, storable(String(visit))],
    );
    return rows.map(({ record, startedAt, ...row }) => ({ ...row, startedAt: startedAt.toISOString(), ...record }));
  }
}
