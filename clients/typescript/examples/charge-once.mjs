// Charges each account once, however often its item is delivered. Start several of these, and kill any at any time.
//
//   DATABASE_URL=postgres://... node charge-once.mjs
//   tenure jobs trigger charge --items '[{"account": 1, "cents": 500}]' --wait
//
// It needs: CREATE TABLE accounts (id int PRIMARY KEY, cents bigint); CREATE TABLE charges (key text PRIMARY KEY);
import pg from "pg";
import { connect } from "tenure";

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
const client = await connect();

// One statement, so the key and the charge are stored together or not at all.
const CHARGE = `
  WITH first AS (INSERT INTO charges (key) VALUES ($1) ON CONFLICT DO NOTHING RETURNING key)
  UPDATE accounts SET cents = cents - $3 FROM first WHERE id = $2`;

const job = await client.job("charge", {
  async consume({ account, cents }, claim) {
    const { rowCount } = await pool.query(CHARGE, [claim.key, account, cents]);
    console.log(rowCount > 0 ? `charged account ${account}` : `account ${account} was charged before`);
  },
});
console.log("waiting for runs");

for (const signal of ["SIGINT", "SIGTERM"]) {
  process.once(signal, () => job.close().then(() => Promise.all([client.close(), pool.end()])));
}
