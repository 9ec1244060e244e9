// Adds comments to a post, each with the next number. Run as many of these at once as you like.
//
//   DATABASE_URL=postgres://... node comment-numbers.mjs POST COUNT
//
// It needs: CREATE TABLE comments (post int, number bigint, body text, PRIMARY KEY (post, number));
import pg from "pg";
import { connect } from "tenure";

const [post, count] = process.argv.slice(2).map(Number);
const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
const client = await connect();

async function highestNumber() {
  console.log("seeding from the database");
  const { rows } = await pool.query("SELECT max(number) FROM comments WHERE post = $1", [post]);
  return rows[0].max;
}

async function addComment(body) {
  const number = await client.sequence(`post/${post}/comments`, { seed: highestNumber }).next();
  await pool.query("INSERT INTO comments (post, number, body) VALUES ($1, $2, $3)", [post, number, body]);
  console.log(`comment ${number}`);
}

await Promise.all(Array.from({ length: count }, () => addComment("Hello")));
await Promise.all([client.close(), pool.end()]);
