/** Budgets, and the record of every model call. A call is reserved before it is made, and settled after. */
import type { Database, SqlValue } from "../../infra/database/database.ts";
import { BUDGET_KEYS, type Budget } from "../../workflows/contract/budget.ts";
import { isEqual, type JsonObject } from "../../workflows/contract/json.ts";
import type { ModelCallRow } from "../../workflows/contract/records.ts";
import type { Payer } from "../../workflows/engine/core/state.ts";
import { json, storable } from "../sql/columns.ts";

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

/** What a request without an answer comes to, such as one for embeddings. */
export type InputCharge = { inputTokens: number; cost: number };
const INPUT_KEYS = ["inputTokens", "cost"] as const;

/** The scope of the current UTC day. */
export function today(): string {
  return new Date().toISOString().slice(0, 10);
}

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

function highest(a: Budget, b: Budget): Budget {
  const keys = BUDGET_KEYS.filter((key) => (a[key] ?? b[key]) !== undefined);
  return Object.fromEntries(keys.map((key) => [key, Math.max(a[key] ?? 0, b[key] ?? 0)]));
}

/** `raises` are by uid, as `Ledger.raises` gives them. */
export function withRaises(payers: Payer[], raises: Record<string, Budget>): Payer[] {
  return payers.map((payer) => ({ ...payer, caps: highest(payer.caps, raises[payer.uid] ?? {}) }));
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

  /**
   * Charges `most` to every payer, or to none and gives the cap that it would pass. It counts as no call and leaves no
   * record of its own, so after a crash it simply stays charged.
   */
  prepay<Account extends { scope: string; caps: Budget }>(
    tenant: string,
    payers: Account[],
    most: InputCharge,
  ): Promise<{ payer: Account; key: keyof InputCharge } | undefined> {
    return this.#database.transaction(async (tx) => {
      // This also takes the tenant's lock.
      await tx.query("select expire_reservations($1, null, 0)", [tenant]);
      for (const payer of payers) {
        if (INPUT_KEYS.every((key) => payer.caps[key] === undefined)) continue;
        const [taken] = await tx.query<InputCharge>(
          `select coalesce(sum(input_tokens), 0)::float8 as "inputTokens", coalesce(sum(cost), 0)::float8 as cost from (
             select input_tokens, cost from spending where tenant = $1 and scope = $2 union all
             select input_tokens, cost from model_calls where tenant = $1 and state = 'reserved' and $2 = any(scopes)
           ) as spent_or_reserved`,
          [tenant, payer.scope],
        );
        const key = INPUT_KEYS.find(
          (key) => (taken?.[key] ?? 0) + most[key] > (payer.caps[key] ?? Number.POSITIVE_INFINITY),
        );
        if (key) return { payer, key };
      }
      await tx.query(
        `insert into spending as s (tenant, scope, input_tokens, cost) select $1, unnest($2::text[]), $3, $4
         on conflict (tenant, scope) do update set input_tokens = s.input_tokens + $3, cost = s.cost + $4`,
        [tenant, payers.map(({ scope }) => scope), most.inputTokens, most.cost.toFixed(12)],
      );
      return undefined;
    });
  }

  /** Puts what a request did come to in the place of what was prepaid for it. */
  correct(tenant: string, scopes: string[], prepaid: InputCharge, actual: InputCharge): Promise<void> {
    return this.#database.transaction(async (tx) => {
      await tx.query("select lock_ledger($1)", [tenant]);
      await tx.query(
        "update spending set input_tokens = input_tokens + $3, cost = cost - $4 + $5 where tenant = $1 and scope = any($2)",
        [tenant, scopes, actual.inputTokens - prepaid.inputTokens, prepaid.cost.toFixed(12), actual.cost.toFixed(12)],
      );
    });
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
