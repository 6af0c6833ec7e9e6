// Prints the tables of docs/stores.md, and fails if a target is missed. Name parts to run only those.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { httpStore } from "@agl/store-http";
import { sqliteStore } from "@agl/store-sqlite";
import { POSTGRES_BIN, startPostgres } from "../../e2e/support/postgres.js";
import { type Server, startAglStore, startLightningStore } from "../../e2e/support/servers.js";
import { type Client, lightningClient, nativeClient, rolloutsPerSecond } from "./load.js";

const folder = mkdtempSync(join(tmpdir(), "agl-bench-"));
const newFile = () => join(folder, `${crypto.randomUUID()}.sqlite`);
const row = (...cells: (string | number)[]) =>
  console.log(
    `| ${cells.map((cell) => (typeof cell === "number" ? cell.toLocaleString("en", { maximumSignificantDigits: 3 }) : cell)).join(" | ")} |`,
  );

function table(...headings: string[]): void {
  console.log();
  row(...headings);
  row(...headings.map(() => "---"));
}

const missed: string[] = [];
const target = (holds: boolean, name: string) => holds || missed.push(name);

const oneByOne = (url: string) => nativeClient(httpStore(url));
const together = (url: string) => nativeClient(httpStore(url), { together: true });

async function measure(start: () => Promise<Server>, connect: (url: string) => Client) {
  const launched = performance.now();
  const { url, child, stop } = await start();
  try {
    const seconds = (performance.now() - launched) / 1000;
    await sleep(1000);
    const megabytes = Number(execFileSync("ps", ["-o", "rss=", "-p", String(child.pid)])) * 1.024e-3;
    const client = connect(url);
    await rolloutsPerSecond(client, 200); // Warms up.
    return { seconds, megabytes, rate: await rolloutsPerSecond(client, 1000) };
  } finally {
    await stop();
  }
}

async function servers(): Promise<void> {
  const python = process.env.AGL_TEST_LIGHTNING_PYTHON;
  if (!python) throw new Error("Set AGL_TEST_LIGHTNING_PYTHON to a Python that has agentlightning==0.3.0.");
  table("Server", "Protocol", "Rollouts/s", "Ratio", "Start (s)", "Idle (MB)");
  const peer = await measure(() => startLightningStore(python), lightningClient);
  row("Agent Lightning, in memory", "Agent Lightning", peer.rate, 1, peer.seconds, peer.megabytes);

  async function ours(backend: string, db: string, protocol: string, connect: typeof oneByOne, ratio: number) {
    const { rate, seconds, megabytes } = await measure(() => startAglStore(["--db", db]), connect);
    row(`AGL, ${backend}`, protocol, rate, rate / peer.rate, seconds, megabytes);
    target(rate >= ratio * peer.rate, `${backend}, ${protocol}: ${ratio} times Agent Lightning`);
    target(seconds < 1 && megabytes < 120, `${backend}: a start under 1 s, and under 120 MB when idle`);
  }
  await ours("SQLite", newFile(), "Agent Lightning", lightningClient, 10);
  await ours("SQLite", newFile(), "Native, a span a call", oneByOne, 30);
  await ours("SQLite", newFile(), "Native, ten spans a call", together, 30);

  if (!POSTGRES_BIN) return console.error("PostgreSQL is not installed, so its rows are left out.");
  const { url, remove } = await startPostgres();
  try {
    await ours("PostgreSQL", `${url}?schema=one`, "Agent Lightning", lightningClient, 10);
    await ours("PostgreSQL", `${url}?schema=two`, "Native, a span a call", oneByOne, 10);
    await ours("PostgreSQL", `${url}?schema=three`, "Native, ten spans a call", together, 10);
  } finally {
    await remove();
  }
}

async function growth(): Promise<void> {
  table("Rollouts in the file", "Rollouts/s", "Start (s)", "Idle (MB)");
  const [db, rates] = [newFile(), [] as number[]];
  for (const size of [1000, 10_000, 100_000]) {
    const store = sqliteStore(db);
    const { total } = await store.listRollouts({ limit: 0 });
    await rolloutsPerSecond(nativeClient(store, { together: true }), size - total);
    await store.close();
    const { rate, seconds, megabytes } = await measure(() => startAglStore(["--db", db]), oneByOne);
    row(size, rate, seconds, megabytes);
    rates.push(rate);
  }
  target(Math.min(...rates) >= 0.8 * (rates[0] ?? 0), "a large store keeps 80% of a small one's rate");
}

try {
  const wanted = process.argv.slice(2);
  for (const part of [servers, growth]) if (wanted.length === 0 || wanted.includes(part.name)) await part();
} finally {
  rmSync(folder, { recursive: true });
}
for (const name of missed) console.error(`Missed: ${name}.`);
process.exitCode = missed.length > 0 ? 1 : 0;
