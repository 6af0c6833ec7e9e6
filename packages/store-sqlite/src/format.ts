import { AglError } from "@agl/types";
import type { Connection } from "./connection.js";

/** "AGLs", in the field of the file's header that SQLite keeps for this. */
const APPLICATION_ID = 0x41474c73;
const FORMAT_VERSION = 1;

// Records are JSON, and the other columns are copies for the indexes. The partial indexes hold only the work in hand,
// and spans are keyed by their rollout's number, so that new writes fall on a few pages however large the file is.
const SCHEMA = `
  CREATE TABLE rollouts (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, status TEXT NOT NULL, queue TEXT NOT NULL,
    priority REAL NOT NULL, run_id TEXT, group_id TEXT, ticket INTEGER, deadline REAL, request_id TEXT,
    attempts INTEGER NOT NULL, entry TEXT NOT NULL
  );
  CREATE INDEX rollouts_by_status ON rollouts (status);
  CREATE INDEX rollouts_by_run ON rollouts (run_id, status) WHERE run_id IS NOT NULL;
  CREATE INDEX rollouts_by_group ON rollouts (group_id) WHERE group_id IS NOT NULL;
  CREATE INDEX rollouts_by_request ON rollouts (request_id) WHERE request_id IS NOT NULL;
  CREATE INDEX rollouts_due ON rollouts (deadline) WHERE deadline IS NOT NULL;
  CREATE INDEX rollouts_waiting ON rollouts (priority DESC, ticket) WHERE ticket IS NOT NULL;
  CREATE INDEX rollouts_waiting_by_queue ON rollouts (queue, priority DESC, ticket) WHERE ticket IS NOT NULL;

  CREATE TABLE sequences (rollout INTEGER PRIMARY KEY, last INTEGER NOT NULL);
  CREATE TABLE spans (
    number INTEGER PRIMARY KEY, rollout INTEGER NOT NULL, attempt_id TEXT NOT NULL, span_id TEXT NOT NULL,
    span TEXT NOT NULL, UNIQUE (rollout, attempt_id, span_id)
  );
  CREATE TABLE records (
    number INTEGER PRIMARY KEY, kind TEXT NOT NULL, id TEXT NOT NULL, record TEXT NOT NULL, UNIQUE (kind, id)
  );
  PRAGMA application_id = ${APPLICATION_ID};
  PRAGMA user_version = ${FORMAT_VERSION};
`;

// With a write-ahead log, NORMAL loses nothing when a process dies. A power cut can cost the last commits, not the file.
// Moving the log into the file waits for the disk, so it is done every 32 MB in place of every 4.
// What is deleted is overwritten, since someone may have asked for it to be gone.
const SETTINGS = `PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;
  PRAGMA wal_autocheckpoint = 8000; PRAGMA journal_size_limit = 67108864`;

/** Sets up a new file. Any file that this release cannot use is refused before a byte is written. */
export async function prepareFile(db: Connection): Promise<void> {
  const isNew = await db.transaction("read", () => isBlank(db));
  await db.patiently(() => db.exec(SETTINGS));
  // Another process may have been quicker, so the check is made again under the lock.
  if (isNew) await db.transaction("write", () => isBlank(db) && db.exec(SCHEMA));
}

function isBlank(db: Connection): boolean {
  const application = db.value<number>("SELECT * FROM pragma_application_id");
  const version = db.value<number>("SELECT * FROM pragma_user_version") ?? 0;
  if (version > FORMAT_VERSION && application === APPLICATION_ID) {
    const problem = `The store ${db.path} has format ${version}, which is newer than this release's ${FORMAT_VERSION}.`;
    throw new AglError("AGL_UNSUPPORTED", `${problem} Upgrade AGL to use it. The file was not changed.`);
  }
  if (application === APPLICATION_ID) return false;
  if (application === 0 && version === 0 && db.value("SELECT count(*) FROM sqlite_schema") === 0) return true;
  throw new AglError("AGL_INVALID_INPUT", `${db.path} is another program's database, not a store. Give another path.`);
}
