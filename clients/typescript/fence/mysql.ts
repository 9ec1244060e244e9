import type { Connection, Pool, ResultSetHeader } from "mysql2/promise";
import { InvalidArgumentError } from "../errors.js";
import { type Fenceable, type PruneOptions, readStatement } from "./guard.js";
import { type FenceOptions, inTurn, optionsAndWork, SqlGuard, type Work } from "./sql.js";

export { StaleTokenError } from "../errors.js";
export type { Fenceable, FenceOptions, PruneOptions };

/** From `mysql2/promise`, or from `mysql2` itself. */
type Database = Pool | Connection | { promise(): Pool | Connection };

const SERVER_STATUS_IN_TRANSACTION = 1;

async function run(connection: Connection, sql: string, values: unknown[]) {
  const [result] = await connection.execute({ sql, rowsAsArray: true, nestTables: false }, values as string[]);
  return {
    rows: Array.isArray(result) ? (result as unknown[][]) : [],
    count: (result as ResultSetHeader).affectedRows ?? 0,
  };
}

const guard = new SqlGuard<Connection>({
  folder: "mysql",
  quote: (identifier) => `\`${identifier.replaceAll("`", "``")}\``,
  placeholder: () => "?",
  run,
});

/** Creates the fence's tables, unless they exist. */
export async function installFence(database: Database): Promise<void> {
  const statements = readStatement("mysql/install.sql")
    .split(";")
    .filter((statement) => statement.trim());
  for (const statement of statements) await transact(database, (connection) => connection.query(statement));
}

/** Runs `work` in a transaction, unless the lock's token is stale: then it rejects with a `StaleTokenError`. */
export function fenced<Result>(database: Database, lock: Fenceable, work: Work<Connection, Result>): Promise<Result>;
export function fenced<Result>(
  database: Database,
  lock: Fenceable,
  options: FenceOptions,
  work: Work<Connection, Result>,
): Promise<Result>;
export async function fenced<Result>(
  database: Database,
  lock: Fenceable,
  third: FenceOptions | Work<Connection, Result>,
  fourth?: Work<Connection, Result>,
): Promise<Result> {
  const [options, work] = optionsAndWork(third, fourth);
  return await transact(database, async (connection) => {
    await guard.fence(connection, lock, options);
    const result = await work(connection);
    if (await inTransaction(connection)) return result;
    throw new Error("the transaction ended early, as by DDL or a deadlock, so what came after that was not fenced");
  });
}

/** For a transaction that you began yourself. Call it before the first read, and roll back if it rejects. */
export async function fence(
  transaction: Connection | { promise(): Connection },
  lock: Fenceable,
  options: FenceOptions = {},
): Promise<void> {
  const connection = promised(transaction);
  if (isPool(connection))
    throw new InvalidArgumentError("fence needs a connection that is in a transaction, not a pool");
  await guard.fence(connection, lock, options);
  if (!(await inTransaction(connection)))
    throw new InvalidArgumentError("fence needs a connection that is in a transaction");
}

/** Forgets unused resources, whose old tokens are still refused. Resolves with how many. */
export function pruneFence(database: Database, options: PruneOptions): Promise<number> {
  return guard.prune(
    async (sql, values) => (await transact(database, (connection) => run(connection, sql, values))).count,
    options,
  );
}

function promised(database: Database): Pool | Connection {
  return "promise" in database ? database.promise() : database;
}

function isPool(database: Pool | Connection): database is Pool {
  return "getConnection" in database;
}

async function inTransaction(connection: Connection): Promise<boolean> {
  const [{ serverStatus }] = await connection.query<ResultSetHeader>("DO 0");
  return (serverStatus & SERVER_STATUS_IN_TRANSACTION) !== 0;
}

async function transact<Result>(database: Database, work: Work<Connection, Result>): Promise<Result> {
  const source = promised(database);
  if (!isPool(source)) return await inTurn(database, () => transactOn(source, work));
  const connection = await source.getConnection();
  try {
    return await transactOn(connection, work);
  } finally {
    connection.release();
  }
}

async function transactOn<Result>(connection: Connection, work: Work<Connection, Result>): Promise<Result> {
  try {
    await connection.beginTransaction();
    const result = await work(connection);
    await connection.commit();
    return result;
  } catch (error) {
    await connection.rollback().catch(() => connection.destroy());
    throw error;
  }
}
