// `npm run record-formats` keeps what this release writes, for every later one to open. Run it for a release in
// which a format has a new version. It needs PostgreSQL.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { postgresStore } from "@agl/store-postgres";
import { sqliteStore } from "@agl/store-sqlite";
import { startPostgres } from "../../support/postgres.js";
import { AGL } from "../../support/servers.js";
import { askGateway, behaviourOf, contentsOf, extendRecording, filesIn, POLICIES, readJson } from "./observe.js";

const LARGE_BYTES = 20_000;
/** A worker's id holds the name of its machine. */
const ANONYMOUS =
  "data:text/javascript,import os from 'node:os'; os.hostname = () => 'host'; (await import('node:module')).syncBuiltinESMExports()";

const near = (path) => fileURLToPath(new URL(path, import.meta.url));
const target = near(`fixtures/${readJson(near("../../../packages/core/package.json")).version}`);
if (existsSync(target)) throw new Error(`${target} exists. What a release wrote is never replaced.`);

const dir = mkdtempSync(join(tmpdir(), "agl-formats-"));
const train = (...args) => execFileSync(process.execPath, ["--import", ANONYMOUS, AGL, "train", ...args], { cwd: dir });
const keep = (name, value) => writeFileSync(join(dir, name), JSON.stringify(value));
const postgres = await startPostgres();
try {
  cpSync(near("project"), dir, { recursive: true });
  for (const part of ["smollm2/model", "tokenizer"]) {
    cpSync(near(`../../../packages/policy-onnx/test/fixtures/${part}`), join(dir, "model"), { recursive: true });
  }

  for (const name of Object.keys(POLICIES)) {
    train(`${name}.config.ts`, "--out", name);
    const store = await contentsOf(sqliteStore(join(dir, name, "store.sqlite")));
    keep(`${name}.expected.json`, { store, policy: await behaviourOf(name, dir) });
  }

  train("empo2.config.ts", "--out", "postgres", "--store", postgres.url);
  keep("postgres.expected.json", { store: await contentsOf(postgresStore(postgres.url)) });
  execFileSync("pg_dump", ["--no-owner", "--file", join(dir, "postgres.sql"), postgres.url]);

  await askGateway(dir, "POST", "/api/rollouts", [
    { rollout_id: "a", input: { question: "café?" }, metadata: { n: 1 } },
  ]);
  await askGateway(dir, "PATCH", "/api/rollouts/a", { status: { state: "failed", error_message: "No." } });
  keep("gateway.expected.json", await askGateway(dir, "GET", "/api/rollouts/a"));

  await extendRecording(join(dir, "recording"), 0);
  keep("recording.expected.json", await extendRecording(join(dir, "recording"), 1));

  for (const path of filesIn(dir).filter((name) => !/(\.ts|-shm|-wal)$/.test(name))) {
    const bytes = readFileSync(path);
    const isLarge = bytes.length > LARGE_BYTES;
    const copy = path.replace(dir, target) + (isLarge ? ".gz" : "");
    mkdirSync(dirname(copy), { recursive: true });
    writeFileSync(copy, isLarge ? gzipSync(bytes, { level: 9 }) : bytes);
  }
} finally {
  await postgres.remove();
  rmSync(dir, { recursive: true });
}
