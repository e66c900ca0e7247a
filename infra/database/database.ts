/** A value bound to `$n`. Pass JSON as a string from `JSON.stringify`: an array here is a PostgreSQL array. */
export type SqlValue = string | number | boolean | null | readonly (string | number | boolean | null)[];

export interface Queryable {
  /** Runs one statement. `json` columns come back parsed, `bigint` as a number, `timestamptz` as a Date. */
  query<Row>(sql: string, params?: readonly SqlValue[]): Promise<Row[]>;
  /** Runs a script of several statements, without parameters. */
  script(sql: string): Promise<void>;
}

/** PostgreSQL or PGlite. Every method throws `UNAVAILABLE` when the server cannot be reached, and never hangs. */
export interface Database extends Queryable {
  /** Commits if `work` resolves and rolls back if it throws. Inside `work`, query only through `tx`. */
  transaction<T>(work: (tx: Queryable) => Promise<T>): Promise<T>;
  /** Hears `pg_notify` on a channel until `signal` aborts. Absent from a database that serves one process. */
  listen?(channel: string, hear: (message: string) => void, signal: AbortSignal): void;
  close(): Promise<void>;
}
