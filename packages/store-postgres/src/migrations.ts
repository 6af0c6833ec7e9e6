import { AglError } from "@agl/types";
import type { Connection } from "./connection.js";

// Each takes the tables from one format to the next. Add to the end, and never change one that has been released.
// Records are JSON in `text`, since `jsonb` would reorder keys and refuse a NUL. Other columns are copies for indexes.
const MIGRATIONS = [
  `CREATE TABLE agl_format (version integer NOT NULL);
   INSERT INTO agl_format VALUES (0);

   CREATE TABLE rollouts (
     id text COLLATE "C" PRIMARY KEY, number bigint GENERATED ALWAYS AS IDENTITY UNIQUE, status text NOT NULL,
     queue text NOT NULL, priority float8 NOT NULL, run_id text, group_id text, ticket bigint, deadline float8,
     request_id text, attempts integer NOT NULL, sequence bigint NOT NULL, entry text NOT NULL
   );
   CREATE INDEX ON rollouts (status);
   CREATE INDEX ON rollouts (run_id, status) WHERE run_id IS NOT NULL;
   CREATE INDEX ON rollouts (group_id) WHERE group_id IS NOT NULL;
   CREATE INDEX ON rollouts (request_id) WHERE request_id IS NOT NULL;
   CREATE INDEX ON rollouts (deadline) WHERE deadline IS NOT NULL;
   CREATE INDEX ON rollouts (priority DESC, ticket) WHERE ticket IS NOT NULL;
   CREATE INDEX ON rollouts (queue, priority DESC, ticket) WHERE ticket IS NOT NULL;

   CREATE TABLE spans (
     rollout_id text COLLATE "C", key text COLLATE "C", number bigint GENERATED ALWAYS AS IDENTITY, span text NOT NULL,
     PRIMARY KEY (rollout_id, key)
   );
   CREATE TABLE records (
     kind text, id text, number bigint GENERATED ALWAYS AS IDENTITY, record text NOT NULL, PRIMARY KEY (kind, id)
   );
   CREATE TABLE writers (id text PRIMARY KEY, last_commit bigint NOT NULL);`,
];

/** Brings the schema up to date, all at once or not at all. Servers that start together take turns. */
export async function migrate(db: Connection, schema: string): Promise<void> {
  const exists = async (from: string) => (await db.rows(`SELECT 1 FROM ${from}`, schema)).length > 0;
  db.script("BEGIN");
  db.send("SELECT pg_advisory_xact_lock(hashtext($1))", `agl migrations ${schema}`);
  // IF NOT EXISTS would need the right to create schemas, even where one has been made for this user.
  if (!(await exists("pg_namespace WHERE nspname = $1"))) db.script(`CREATE SCHEMA "${schema}"`);

  const isStore = await exists("pg_tables WHERE schemaname = $1 AND tablename = 'agl_format'");
  const [[version = 0] = []] = isStore ? await db.rows<[number]>("SELECT version FROM agl_format") : [];
  if (version > MIGRATIONS.length) {
    const problem = `The store in schema ${schema} has format ${version}, newer than this release's ${MIGRATIONS.length}.`;
    throw new AglError("AGL_UNSUPPORTED", `${problem} Upgrade AGL to use it. Nothing was changed.`);
  }
  for (const sql of MIGRATIONS.slice(version)) db.script(`${sql}; UPDATE agl_format SET version = version + 1`);
  db.script("COMMIT");
  await db.settle();
}
