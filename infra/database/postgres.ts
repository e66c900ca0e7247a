import pg from "pg";
import { messageOf, StepwellError } from "../../workflows/contract/errors.ts";
import type { Database, Queryable, SqlValue } from "./database.ts";
import { listenOn } from "./listener.ts";
import { adviceOn, secured } from "./tls.ts";
import { runTransactionBody } from "./transaction.ts";

const CONNECT_TIMEOUT_SECONDS = 10;
const QUERY_TIMEOUT_MS = 30_000;
/** Scripts are migrations, which may rewrite a table or wait for another process that does. */
const SCRIPT_TIMEOUT_MS = 10 * 60_000;

const BIGINT = 20;
const BIGINT_ARRAY = 1016;

/** SQLSTATEs that end a session. 08P01 is left out: it is what a wrong number of parameters gets. */
const SESSION_ENDED = /^(080|57P|25P0[34])/;

/**
 * Connects on first use. The URL's `connect_timeout` (seconds) and `query_timeout` (milliseconds) replace the defaults.
 * `UNAVAILABLE` does not imply that a write was not committed.
 */
export function openPostgres(url: string): Database {
  const { place, connectTimeoutMs } = readUrl(url);
  const settings = {
    ...secured(url),
    connectionTimeoutMillis: connectTimeoutMs,
    query_timeout: QUERY_TIMEOUT_MS,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
    allowExitOnIdle: true,
    fallback_application_name: "stepwell",
    types: bigintAsNumber(),
  };
  const pool = new pg.Pool(settings);
  // An error event that nobody hears ends the process, and the pool does not listen to a client that is checked out.
  // There is nothing to do about one: the pool drops that client, and its queries fail by themselves.
  pool.on("error", () => {});
  pool.on("connect", (client) => client.on("error", () => {}));

  async function withSession<T>(use: (session: Queryable, discard: () => void) => Promise<T>): Promise<T> {
    let client: pg.PoolClient;
    try {
      client = await pool.connect();
    } catch (error) {
      throw unavailable(place, error);
    }
    let lost: StepwellError | undefined;
    let discarded = false;
    async function send(config: pg.QueryConfig & { query_timeout?: number }): Promise<pg.QueryResult> {
      // After a timeout the connection is still busy, and a rollback would only wait as long again.
      if (lost) throw lost;
      try {
        return await client.query(config);
      } catch (error) {
        if (!isConnectionFault(error)) throw error;
        lost = unavailable(place, error);
        throw lost;
      }
    }
    const session: Queryable = {
      async query<Row>(text: string, params: readonly SqlValue[] = []): Promise<Row[]> {
        return (await send({ text, values: [...params] })).rows as Row[];
      },
      async script(text: string): Promise<void> {
        await send({ text, query_timeout: SCRIPT_TIMEOUT_MS });
      },
    };
    try {
      return await use(session, () => {
        discarded = true;
      });
    } finally {
      client.release(discarded || lost !== undefined);
    }
  }

  let closing: Promise<void> | undefined;
  return {
    query: <Row>(sql: string, params?: readonly SqlValue[]): Promise<Row[]> =>
      withSession((session) => session.query<Row>(sql, params)),
    script: (sql: string): Promise<void> => withSession((session) => session.script(sql)),
    transaction: <T>(work: (tx: Queryable) => Promise<T>): Promise<T> =>
      withSession(async (session, discard) => {
        await session.query("begin");
        try {
          const result = await runTransactionBody(session, work);
          await session.query("commit");
          return result;
        } catch (error) {
          await session.query("rollback").catch(discard);
          throw error;
        }
      }),
    listen: (channel, hear, signal) => void listenOn(settings, channel, hear, signal),
    close(): Promise<void> {
      closing ??= pool.end();
      return closing;
    },
  };
}

function readUrl(url: string): { place: string; connectTimeoutMs: number } {
  try {
    if (!/^postgres(ql)?:\/\//.test(url)) throw new TypeError("Wrong scheme");
    // A client that is never connected, for the host and port as `pg` works them out.
    const { host, port } = new pg.Client(secured(url));
    const seconds = Number(/[?&]connect_timeout=(\d+)/.exec(url)?.[1]) || CONNECT_TIMEOUT_SECONDS;
    return { place: `${host}:${port}`, connectTimeoutMs: seconds * 1000 };
  } catch (error) {
    if (error instanceof Error && "syscall" in error)
      throw new StepwellError("INVALID_CONFIG", `DATABASE_URL names a file that cannot be read: ${error.message}.`);
    // Not kept as the cause, which may hold the URL.
    throw new StepwellError(
      "INVALID_CONFIG",
      `DATABASE_URL cannot be used (${messageOf(error)}). ` +
        "Write postgres://user:password@host:5432/database, and percent-encode the password.",
    );
  }
}

function bigintAsNumber(): pg.CustomTypesConfig {
  const types = new pg.TypeOverrides();
  const parseArray: (text: string) => unknown = pg.types.getTypeParser(BIGINT_ARRAY as number);
  const numbers = (value: unknown): unknown =>
    Array.isArray(value) ? value.map(numbers) : value === null ? null : Number(value);
  types.setTypeParser(BIGINT, "text", Number);
  types.setTypeParser(BIGINT_ARRAY, "text", (text: string) => numbers(parseArray(text)));
  return types;
}

/** `pg` reports its timeouts and a dropped socket as plain errors, with no code to go by. */
function isConnectionFault(error: unknown): boolean {
  if (error instanceof pg.DatabaseError) return SESSION_ENDED.test(error.code ?? "");
  return !(error instanceof TypeError || error instanceof RangeError);
}

function unavailable(place: string, error: unknown): StepwellError {
  // A name with several addresses fails as an AggregateError that has no message.
  const cause = messageOf(error instanceof AggregateError ? error.errors[0] : error);
  return new StepwellError("UNAVAILABLE", `PostgreSQL at ${place} is unavailable: ${cause}. ${adviceOn(cause)}`, {
    cause: error,
  });
}
