// A throwaway PostgreSQL, for tests and benchmarks.
import { execFile, execFileSync } from "node:child_process";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { freePort } from "./servers.js";

const DEBIAN = "/usr/lib/postgresql";

/** The folder of PostgreSQL's programs. Debian keeps them off the PATH. */
export const POSTGRES_BIN = [
  ...(process.env.PATH ?? "").split(delimiter),
  ...(existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, "bin")) : []),
].find((folder) => existsSync(join(folder, "pg_ctl")));

/** With its default settings, so every commit reaches the disk. */
export async function startPostgres() {
  const [folder, port] = [mkdtempSync(join(tmpdir(), "agl-postgres-")), await freePort()];
  // It refuses to run as root.
  const idOf = (kind: string) => Number(execFileSync("id", [kind, "nobody"]));
  const user = process.getuid?.() === 0 ? { uid: idOf("-u"), gid: idOf("-g") } : undefined;
  if (user) chownSync(folder, user.uid, user.gid);
  const run = (program: string, ...args: string[]) =>
    promisify(execFile)(join(POSTGRES_BIN ?? "", program), ["-D", "data", ...args], { ...user, cwd: folder });

  writeFileSync(join(folder, "password"), "sesame");
  await run(
    "initdb",
    "-U",
    "agl",
    "--pwfile=password",
    "-A",
    "scram-sha-256",
    "-E",
    "UTF8",
    "--no-locale",
    "--no-sync",
  );
  const start = () => run("pg_ctl", "start", "-l", "log", "-o", `-h 127.0.0.1 -p ${port} -k ${folder}`);
  /** With no checkpoint, so the next start recovers from the log as it would after a crash. */
  const crash = () => run("pg_ctl", "stop", "-m", "immediate");
  await start();
  return {
    url: `postgres://agl:sesame@127.0.0.1:${port}/postgres`,
    start,
    crash,
    remove: () => crash().finally(() => rmSync(folder, { recursive: true })),
  };
}
