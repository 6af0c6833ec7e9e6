// Trainers, runners and stores that are killed again and again. Each test takes half a minute or more.
import { join } from "node:path";
import { httpStore } from "@agl/store-http";
import { sqliteStore } from "@agl/store-sqlite";
import { randomStream } from "@agl/utils";
import { expect, onTestFinished, test } from "vitest";
import { expectNothingLostOrDoubled, lossyProxy, runWithFaults, startRunners } from "./store/faults.js";
import { agl, aglJson, outcome, project, readMetrics, toyProject } from "./support/agl.js";
import { startAglStore } from "./support/servers.js";

/** With DIE="phase count ms", the trainer kills itself that long after it has entered the phase that many times. */
const MORTAL = `{
  steps: 45,
  valEvery: 3,
  val: questions(4, "held out"),
  // A slow learner, so that every step has an update.
  policy: bigramPolicy({ learningRate: 0.1 }),
  onEvent: ((seen, [phase, count, ms] = process.env.DIE?.split(" ") ?? []) => (event) => {
    if (phase && event.phase === phase && ++seen == count) setTimeout(() => process.kill(process.pid, "SIGKILL"), ms);
  })(0),
}`;

test("20 kills at random moments change no weight and no metric", async () => {
  const dir = toyProject(MORTAL);
  await aglJson(dir, ["train", "--out", "unbroken"]);

  const random = randomStream("kills");
  const phases = ["collecting", "updating", "saving", "collecting", "updating", "saving", "validating"];
  for (let kill = 0; kill < 20; kill++) {
    const phase = phases[kill % phases.length];
    const count = phase === "validating" ? 1 : 1 + Math.floor(2 * random());
    const env = { DIE: `${phase} ${count} ${random() * (phase === "collecting" ? 60 : 8)}` };
    const { signal, output } = await agl(dir, ["train", "--out", "broken", "--resume"], { env });
    expect(signal, output).toBe("SIGKILL");
  }
  expect(readMetrics(join(dir, "broken")).length).toBeGreaterThan(5);
  await aglJson(dir, ["train", "--out", "broken", "--resume"]);
  expect(outcome(dir, "broken")).toEqual(outcome(dir, "unbroken"));
});

test("2,000 rollouts each end once and lose no span, while processes are killed and replies dropped", async () => {
  const db = join(project(), "faults.sqlite");
  let server = await startAglStore(["--db", db]);
  onTestFinished(() => server.stop());
  const proxy = await lossyProxy(() => server.url);
  const runners = startRunners([proxy, proxy, proxy]);
  async function killServer() {
    await server.stop("SIGKILL");
    server = await startAglStore(["--db", db]);
  }
  const client = httpStore(proxy.url);
  onTestFinished(client.close);
  const endings = await runWithFaults(client, runners, [runners.killOne, killServer]);
  await server.stop("SIGKILL");
  const file = sqliteStore(db);
  onTestFinished(file.close);
  await expectNothingLostOrDoubled(file, endings, runners);
  expect(proxy.dropped).toBeGreaterThan(20);
});
