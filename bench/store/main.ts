// Prints the stores' tables in docs/performance.md. Name parts to run only those.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { httpStore } from "@agl/store-http";
import { sqliteStore } from "@agl/store-sqlite";
import { POSTGRES_BIN, startPostgres } from "../../e2e/support/postgres.js";
import { type Server, startAglStore, startLightningStore } from "../../e2e/support/servers.js";
import { row, runParts, scratchFolder, table } from "../harness.js";
import { type Client, lightningClient, nativeClient, rolloutsPerSecond } from "./load.js";

const folder = scratchFolder();
const newFile = () => join(folder, `${crypto.randomUUID()}.sqlite`);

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

  async function ours(backend: string, db: string, protocol: string, connect: typeof oneByOne) {
    const { rate, seconds, megabytes } = await measure(() => startAglStore(["--db", db]), connect);
    row(`AGL, ${backend}`, protocol, rate, rate / peer.rate, seconds, megabytes);
  }
  await ours("SQLite", newFile(), "Agent Lightning", lightningClient);
  await ours("SQLite", newFile(), "Native, a span a call", oneByOne);
  await ours("SQLite", newFile(), "Native, ten spans a call", together);

  if (!POSTGRES_BIN) return console.error("PostgreSQL is not installed, so its rows are left out.");
  const { url, remove } = await startPostgres();
  try {
    await ours("PostgreSQL", `${url}?schema=one`, "Agent Lightning", lightningClient);
    await ours("PostgreSQL", `${url}?schema=two`, "Native, a span a call", oneByOne);
    await ours("PostgreSQL", `${url}?schema=three`, "Native, ten spans a call", together);
  } finally {
    await remove();
  }
}

async function growth(): Promise<void> {
  table("Rollouts in the file", "Rollouts/s", "Start (s)", "Idle (MB)");
  const db = newFile();
  for (const size of [1000, 10_000, 100_000]) {
    const store = sqliteStore(db);
    const { total } = await store.listRollouts({ limit: 0 });
    await rolloutsPerSecond(nativeClient(store, { together: true }), size - total);
    await store.close();
    const { rate, seconds, megabytes } = await measure(() => startAglStore(["--db", db]), oneByOne);
    row(size, rate, seconds, megabytes);
  }
}

await runParts({ servers, growth }, process.argv.slice(2));
