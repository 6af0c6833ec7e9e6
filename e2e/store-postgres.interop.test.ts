import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { baseline } from "@agl/algo-baseline";
import { Trainer } from "@agl/core";
import { postgresStore } from "@agl/store-postgres";
import { storeContract } from "@agl/testing";
import { createSpan } from "@agl/types";
import { listenNode } from "@agl/utils/http";
import pg from "pg";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { agreesWithMemory } from "./store/agreement.js";
import { expectNothingLostOrDoubled, lossyProxy, runWithFaults, startRunners } from "./store/faults.js";
import { hasNamespaces, privateNetwork } from "./store/network.js";
import { aglJson, readMetrics, start, toyProject } from "./support/agl.js";
import { available } from "./support/needs.js";
import { POSTGRES_BIN, startPostgres } from "./support/postgres.js";
import { AGL, startAglStore } from "./support/servers.js";

const times = (length, make) => Array.from({ length }, (_, index) => make(index));

function open(options) {
  const store = postgresStore(options);
  onTestFinished(store.close);
  return store;
}

/** One store that gives each call to the next of several, as a load balancer would. */
function inTurn(stores) {
  let calls = 0;
  const methods = Object.keys(stores[0]).map((name) => [
    name,
    (...args) => stores[calls++ % stores.length][name](...args),
  ]);
  return { ...Object.fromEntries(methods), close: () => Promise.all(stores.map((store) => store.close())) };
}

describe.skipIf(!available("PostgreSQL", POSTGRES_BIN))("on PostgreSQL", () => {
  let [postgres, schemas] = [null, 0];
  beforeAll(async () => {
    postgres = await startPostgres();
  });
  afterAll(() => postgres?.remove());
  const newUrl = () => `${postgres.url}?schema=test${++schemas}`;

  async function administrator() {
    const client = new pg.Client(postgres.url);
    await client.connect();
    onTestFinished(() => client.end());
    return client;
  }

  storeContract("one server's", () => postgresStore(newUrl()));

  storeContract("two servers'", async () => {
    const url = newUrl();
    const stores = times(2, () => postgresStore(url));
    await Promise.all(stores.map((store) => store.listWorkers()));
    return inTurn(stores);
  });

  test("answers random calls as the store in memory does", () => agreesWithMemory(() => postgresStore(newUrl()), 60));

  test("servers that start at once make one set of tables, and racing writes each count once", async () => {
    const url = newUrl();
    const stores = times(8, () => open(url));
    const onEach = (work) => Promise.all(stores.map(work));
    const requests = times(50, (n) => ({ id: `r${n}`, input: n }));
    await onEach((store, index) => store.enqueue(index % 2 ? requests : requests.toReversed()));
    const claimed = (await onEach((store) => store.claim({ limit: 10 }))).flat();
    expect(claimed.map(({ id }) => id).sort()).toEqual(requests.map(({ id }) => id).sort());

    const spans = claimed.map(({ attempt }) => createSpan(attempt, "step", {}));
    const added = await onEach((store, index) => store.appendSpans(index % 2 ? spans : spans.toReversed()));
    expect(added.flat()).toHaveLength(50);
    const records = await onEach((store) => store.putResources({}, { id: "shared" }));
    expect(records.map(({ version }) => version).sort()).toEqual([1, 2, 3, 4, 5, 6, 7, 8]);
  });

  test("a claim passes over a locked rollout, and a waiting one gets it once it is free", async () => {
    const [store, other] = [open(newUrl()), await administrator()];
    await store.enqueue(["locked", "free"].map((id) => ({ id, input: 0 })));
    await other.query(`BEGIN; SELECT FROM test${schemas}.rollouts WHERE id = 'locked' FOR UPDATE`);
    expect(await store.claim({ limit: 2 })).toMatchObject([{ id: "free" }]);
    const waiting = store.claim({ waitMs: 600_000 });
    await store.listWorkers();
    await other.query("ROLLBACK");
    expect(await waiting).toMatchObject([{ id: "locked" }]);
  });

  test("claims that share a transaction take the queue in order, past what is deleted or added between them", async () => {
    const store = open(newUrl());
    await store.enqueue([..."abcdef"].map((id) => ({ id, input: 0 })));
    const claim = (requestId, limit = 1) =>
      store.claim({ requestId, limit }).then((all) => all.map(({ id }) => id).join(""));
    const answers = await Promise.all([
      claim("1"),
      store.deleteRollouts(["b"]),
      claim("2"),
      store.enqueue([{ id: "x", input: 0, priority: 1 }]),
      claim("3", 2),
      claim("4", 9),
      claim("5"),
    ]);
    expect(answers.filter((answer) => typeof answer === "string")).toEqual(["a", "c", "xd", "ef", ""]);
  });

  test("another server's news wakes a wait by itself, with no polling", async () => {
    vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
    onTestFinished(() => vi.useRealTimers());
    const url = newUrl();
    const [trainer, runner] = [open(url), open(url)];
    const claiming = runner.claim({ waitMs: 600_000 });
    await runner.listWorkers().then(runner.listWorkers);
    await trainer.enqueue([{ id: "a", input: 0 }]);
    const [waiting, [{ attempt }]] = [trainer.wait(["a"]), await claiming];
    await trainer.listWorkers();
    await runner.updateAttempt(attempt, { status: "succeeded" });
    expect(await waiting).toMatchObject([{ status: "succeeded" }]);
  });

  test("a write whose COMMIT is never answered happens once, and gives its result", async () => {
    let dropped = 0;
    const drops = (reply) => proxy.dropped < dropped && reply.includes("COMMIT");
    const proxy = await lossyProxy(() => postgres.url, { drops });
    const store = open(newUrl().replace(/:\d+/, `:${proxy.port}`));
    await store.listWorkers();
    const unanswered = (write) => {
      dropped++;
      return write;
    };
    await unanswered(store.enqueue([{ input: 1 }, { input: 2 }]));
    const [{ attempt }] = await unanswered(store.claim());
    expect(await unanswered(store.appendSpans([createSpan(attempt, "step", {})]))).toHaveLength(1);
    expect(proxy.dropped).toBe(3);
    expect((await store.listRollouts()).items).toMatchObject([{ attempt }, { status: "queuing" }]);
  });

  test("takes the longest ids", async () => {
    const store = open(newUrl());
    const long = (seed) => times(512, (n) => String.fromCharCode(0x4e00 + ((n * n * seed) % 20_011))).join("");
    const [{ attempt }] = await store.enqueue([{ id: long(3), input: 0, queue: long(5), runId: long(7), start: {} }]);
    const span = { ...createSpan({ ...attempt, attemptId: long(11) }, "step", {}), spanId: long(13) };
    expect(await store.appendSpans([span])).toHaveLength(1);
  });

  test("two runs share a database, and each gets only its own tasks and resources", async () => {
    const url = newUrl();
    const logger = { ...console, debug() {}, info() {} };
    async function run(name) {
      const seen = [];
      const trainer = new Trainer({ store: open(url), algorithm: baseline(), resources: { name }, logger });
      const agent = (task, { resources }) => seen.push(`${task} ${resources.name}`);
      await trainer.fit(agent, { train: times(20, () => name) });
      return seen;
    }
    expect(await Promise.all([run("red"), run("blue")])).toEqual([
      times(20, () => "red red"),
      times(20, () => "blue blue"),
    ]);
  });

  test("`--store postgres://…` trains with a runner that shares only the database", async () => {
    const [url, dir] = [newUrl(), toyProject()];
    start(dir, ["runner", "--store", url]);
    await aglJson(dir, [
      "train",
      "--store",
      url,
      "--out",
      "run",
      "--set",
      "concurrency=0",
      "--set",
      "algorithm.steps=2",
    ]);
    expect(readMetrics(join(dir, "run")).at(-1)).toMatchObject({ step: 2, "train/missing": 0, "train/updates": 1 });
    const texts = readdirSync(join(dir, "run"), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => `${name} ${readFileSync(join(parentPath, name))}`);
    expect(texts.filter((text) => /sesame|^store\.sqlite/.test(text))).toEqual([]);
  });

  test("refuses a newer format and another program's tables, untouched", async () => {
    const [url, other] = [newUrl(), await administrator()];
    await open(url).listWorkers();
    await other.query(`UPDATE test${schemas}.agl_format SET version = 99`);
    await expect(open(url).enqueue([{ input: 0 }])).rejects.toThrow(/format 99.*Upgrade AGL/);
    expect((await other.query(`SELECT FROM test${schemas}.rollouts`)).rowCount).toBe(0);

    await other.query("CREATE SCHEMA theirs; CREATE TABLE theirs.records (name text)");
    await expect(open({ url, schema: "theirs" }).listWorkers()).rejects.toThrow(/another program's tables/);
    expect((await other.query("SELECT FROM pg_tables WHERE schemaname = 'theirs'")).rowCount).toBe(1);
  });

  test("works for a user who owns a schema and nothing else", async () => {
    await (await administrator()).query("CREATE USER guest PASSWORD 'sesame'; CREATE SCHEMA AUTHORIZATION guest");
    const url = postgres.url.replace("agl:", "guest:");
    await expect(open(url).listWorkers()).rejects.toThrow(/Grant the user CREATE/);
    expect(await open({ url, schema: "guest" }).enqueue([{ input: 0 }])).toHaveLength(1);
  });

  test("agl store explains a URL that does not work, and never shows its password", async () => {
    const stranger = await listenNode(() => {}, {});
    onTestFinished(stranger.close);
    for (const [url, message] of [
      [postgres.url.replace("sesame", "sesame2"), /refused the login/],
      [postgres.url.replace(":sesame", ""), /refused the login/],
      [postgres.url.replace("sesame", "sesame/#"), /Percent-encode/],
      [`${postgres.url}2`, /no such database/],
      [`${postgres.url}?schema=a;b`, /lower-case letters/],
      [postgres.url.replace(/:\d+/, `:${new URL(stranger.url).port}`), /cannot be reached/],
    ]) {
      const flags = [AGL, "store", "--port", "0", "--verbose", "--db", url];
      const { stderr } = await promisify(execFile)(process.execPath, flags, { cwd: tmpdir() }).catch((error) => error);
      expect(stderr).toMatch(message);
      expect(stderr).not.toMatch(/sesame/);
    }
  });

  test("lets a script end without closing it", async () => {
    const script = `import { postgresStore } from "@agl/store-postgres";
      console.log((await postgresStore(process.argv[1]).enqueue([{ input: 0 }]))[0].status);`;
    const args = ["--input-type=module", "-e", script, newUrl()];
    expect(await promisify(execFile)(process.execPath, args, { cwd: import.meta.dirname })).toMatchObject({
      stdout: "queuing\n",
    });
  });

  test.skipIf(!available("Network namespaces (unshare, nsenter and ip)", hasNamespaces()))(
    "2,000 rollouts each end once and lose no span, through kills, partitions and crashes of the database",
    async () => {
      const url = newUrl();
      const serve = () => startAglStore(["--db", url, "--token", "sesame"]);
      const servers = await Promise.all(times(2, serve));
      onTestFinished(() => Promise.all(servers.map(({ stop }) => stop())));
      const { server, machines } = await privateNetwork(3);
      let connections = 0;
      const proxy = await lossyProxy(() => servers[connections++ % 2].url, { server });
      const runners = startRunners(
        machines.map(({ prefix, hubAddress }) => ({ prefix, url: `http://${hubAddress}:${proxy.port}/t/sesame` })),
      );

      async function killServer(random) {
        const index = Math.floor(random() * 2);
        await servers[index].stop("SIGKILL");
        servers[index] = await serve();
      }
      async function partition(random) {
        const { plug } = machines[Math.floor(random() * 3)];
        plug("down");
        await sleep(2500); // Longer than a lease, so the runner comes back with results that are no longer wanted.
        plug("up");
      }
      const crashDatabase = () => postgres.crash().then(postgres.start);
      const faults = [runners.killOne, killServer, partition, crashDatabase];
      const endings = await runWithFaults(open(url), runners, faults);
      await expectNothingLostOrDoubled(open(url), endings, runners);
      expect(proxy.dropped).toBeGreaterThan(20);
    },
  );
});
