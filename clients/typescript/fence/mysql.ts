import type { Connection, Pool, ResultSetHeader } from "mysql2/promise";
import { InvalidArgumentError } from "../errors.js";
import { type Fenceable, type PruneOptions, readStatement } from "./guard.js";
import { type FenceOptions, optionsAndWork, SqlGuard, type Work } from "./sql.js";
import { confine, endedEarly, retrying, runSerially } from "./transaction.js";

export { StaleTokenError } from "../errors.js";
export type { Fenceable, FenceOptions, PruneOptions };

/** From `mysql2/promise`, or from `mysql2` itself. */
type Database = Pool | Connection | { promise(): Pool | Connection };

const SERVER_STATUS_IN_TRANSACTION = 1;
const SERVER_STATUS_AUTOCOMMIT = 2;
/** A savepoint lasts as long as its transaction, so it marks one as fenced: by the fence's table, or by a row. */
const [TABLE_MARK, ROW_MARK] = ["tenure_fenced", "tenure_fenced_row"];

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
  const mark = options.row === undefined ? TABLE_MARK : ROW_MARK;
  return await confine({ database, lock, row: options.row, work }, isDeadlock, (begin) =>
    transact(database, async (connection) => {
      await guard.fence(connection, lock, options);
      await connection.query(`SAVEPOINT ${mark}`);
      const result = await begin(connection);
      if (await release(connection, mark)) return result;
      throw endedEarly();
    }),
  );
}

/** For a transaction that you began yourself. Call it before the first read, and roll back if it rejects. */
export async function fence(
  transaction: Connection | { promise(): Connection },
  lock: Fenceable,
  options: FenceOptions = {},
): Promise<void> {
  const connection = toPromiseApi(transaction);
  if (isPool(connection))
    throw new InvalidArgumentError("fence needs a connection that is in a transaction, not a pool");
  const { inTransaction, autocommit } = await statusOf(connection);
  // With autocommit off, the next statement begins one.
  if (!inTransaction && autocommit) throw new InvalidArgumentError("fence needs a connection that is in a transaction");
  // Reading the floor fixed the snapshot, which could hide what a second lock's last holder has written since.
  if (await release(connection, TABLE_MARK)) {
    await connection.query(`SAVEPOINT ${TABLE_MARK}`);
    throw new InvalidArgumentError(
      "this transaction is fenced already; to fence several names, take them in one grant",
    );
  }
  await guard.fence(connection, lock, options);
  if (options.row === undefined) await connection.query(`SAVEPOINT ${TABLE_MARK}`);
}

/** Forgets unused resources, whose old tokens are still refused. Resolves with how many. */
export function pruneFence(database: Database, options: PruneOptions): Promise<number> {
  // At a higher level, pruning would lock every row that it reads, and so wait for holders and hold up others.
  const commit = async (sql: string, values: unknown[]) =>
    (await transact(database, (connection) => run(connection, sql, values), "READ COMMITTED")).count;
  return guard.prune((sql, values) => retrying(() => commit(sql, values), isDeadlock), options);
}

function toPromiseApi(database: Database): Pool | Connection {
  return "promise" in database ? database.promise() : database;
}

function isDeadlock(error: { code?: string }): boolean {
  return error.code === "ER_LOCK_DEADLOCK";
}

function isPool(database: Pool | Connection): database is Pool {
  return "getConnection" in database;
}

async function statusOf(connection: Connection) {
  const [{ serverStatus }] = await connection.query<ResultSetHeader>("DO 0");
  return {
    inTransaction: (serverStatus & SERVER_STATUS_IN_TRANSACTION) !== 0,
    autocommit: (serverStatus & SERVER_STATUS_AUTOCOMMIT) !== 0,
  };
}

/** Resolves with whether the savepoint existed. */
function release(connection: Connection, savepoint: string): Promise<boolean> {
  return connection.query(`RELEASE SAVEPOINT ${savepoint}`).then(
    () => true,
    (error) => (error.code === "ER_SP_DOES_NOT_EXIST" ? false : Promise.reject(error)),
  );
}

async function transact<Result>(database: Database, work: Work<Connection, Result>, level?: string): Promise<Result> {
  const source = toPromiseApi(database);
  if (!isPool(source))
    return await runSerially(
      database,
      async () => (await statusOf(source)).inTransaction,
      () => transactOn(source, work, level),
    );
  const connection = await source.getConnection();
  try {
    return await transactOn(connection, work, level);
  } finally {
    connection.release();
  }
}

async function transactOn<Result>(
  connection: Connection,
  work: Work<Connection, Result>,
  level?: string,
): Promise<Result> {
  try {
    if (level) await connection.query(`SET TRANSACTION ISOLATION LEVEL ${level}`);
    await connection.beginTransaction();
    const result = await work(connection);
    await connection.commit();
    return result;
  } catch (error) {
    await connection.rollback().catch(() => connection.destroy());
    throw error;
  }
}
