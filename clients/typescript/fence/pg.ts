import type { ClientBase, Pool } from "pg";
import { InvalidArgumentError } from "../errors.js";
import { type Fenceable, type PruneOptions, readStatement } from "./guard.js";
import { type FenceOptions, inTurn, optionsAndWork, SqlGuard, type Work } from "./sql.js";

export { StaleTokenError } from "../errors.js";
export type { Fenceable, FenceOptions, PruneOptions };

type Database = Pool | ClientBase;

const guard = new SqlGuard<ClientBase>({
  folder: "postgres",
  quote: (identifier) => `"${identifier.replaceAll('"', '""')}"`,
  placeholder: (position) => `$${position}`,
  async run(client, text, values) {
    const { rows, rowCount } = await client.query({ text, values, rowMode: "array" });
    return { rows, count: rowCount ?? 0 };
  },
});

/** Creates the fence's tables, unless they exist. */
export async function installFence(database: Database): Promise<void> {
  await transact(database, (client) => client.query(readStatement("postgres/install.sql")));
}

/** Runs `work` in a transaction, unless the lock's token is stale: then it rejects with a `StaleTokenError`. */
export function fenced<Result>(database: Database, lock: Fenceable, work: Work<ClientBase, Result>): Promise<Result>;
export function fenced<Result>(
  database: Database,
  lock: Fenceable,
  options: FenceOptions,
  work: Work<ClientBase, Result>,
): Promise<Result>;
export async function fenced<Result>(
  database: Database,
  lock: Fenceable,
  third: FenceOptions | Work<ClientBase, Result>,
  fourth?: Work<ClientBase, Result>,
): Promise<Result> {
  const [options, work] = optionsAndWork(third, fourth);
  return await transact(database, async (client) => {
    await guard.fence(client, lock, options);
    return await work(client);
  });
}

/** For a transaction that you began yourself. Call it before the first read, and roll back if it rejects. */
export async function fence(transaction: ClientBase, lock: Fenceable, options: FenceOptions = {}): Promise<void> {
  if (isPool(transaction)) throw new InvalidArgumentError("fence needs a client that is in a transaction, not a pool");
  // PostgreSQL refuses this outside a transaction, where the fence would protect nothing.
  await transaction.query("SAVEPOINT tenure_fence; RELEASE SAVEPOINT tenure_fence");
  await guard.fence(transaction, lock, options);
}

/** Forgets unused resources, whose old tokens are still refused. Resolves with how many. */
export function pruneFence(database: Database, options: PruneOptions): Promise<number> {
  const commit = async (sql: string, values: unknown[]) =>
    (await transact(database, (client) => client.query(sql, values))).rowCount ?? 0;
  return guard.prune(commit, options);
}

function isPool(database: Database): database is Pool {
  return "idleCount" in database;
}

async function transact<Result>(database: Database, work: Work<ClientBase, Result>): Promise<Result> {
  if (!isPool(database)) return await inTurn(database, () => transactOn(database, work, () => {}));
  const client = await database.connect();
  let broken = false;
  const markBroken = () => (broken = true);
  // With no listener, a connection that the server ends would end the process.
  client.on("error", markBroken);
  try {
    return await transactOn(client, work, markBroken);
  } finally {
    client.release(broken);
    if (!broken) client.off("error", markBroken);
  }
}

async function transactOn<Result>(
  client: ClientBase,
  work: Work<ClientBase, Result>,
  onBroken: () => void,
): Promise<Result> {
  try {
    await client.query("BEGIN");
    const result = await work(client);
    // After a failed statement, COMMIT rolls back and reports no error.
    if ((await client.query("COMMIT")).command === "COMMIT") return result;
    throw new Error("PostgreSQL rolled the transaction back, because a statement in it had failed");
  } catch (error) {
    await client.query("ROLLBACK").catch(onBroken);
    throw error;
  }
}
