import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { until } from "../../packages/gateway-lightning/test/support.js";
import { given, log, scratch, tinyModel } from "../../packages/policy-onnx/test/support.js";
import { aglJson, inRepository, project, readMetrics, start } from "../support/agl.js";
import { openTorch, processesMarked, python, rows } from "./support.js";

const model = tinyModel();
const workerOf = (mark, rank) => processesMarked(mark).find((found) => found.rank === String(rank)).pid;

/** A policy whose processes can be found by the returned mark. */
async function marked(options) {
  const mark = randomUUID();
  const policy = await openTorch({ model, nodes: [["env", `AGL_TEST_MARK=${mark}`]], host: "127.0.0.1", ...options });
  return { mark, policy };
}

describe.skipIf(!python)("torchPolicy", () => {
  test("a killed worker ends the run, a killed trainer ends its workers, and the run resumes, learns and exports", async () => {
    // After step $PAUSE_AT, the agents wait for a file.
    const config = `
      import { existsSync } from "node:fs";
      import { grpo } from "@agl/algo-grpo";
      import { torchPolicy } from "@agl/policy-torch";
      import { ask } from ${JSON.stringify(join(import.meta.dirname, "../support/toy.ts"))};
      export default {
        train: [{ question: "a" }, { question: "b" }],
        val: [{ question: "a" }],
        policy: torchPolicy({ model: ${JSON.stringify(model)}, device: "cpu", processes: 2 }),
        algorithm: grpo({ steps: 12, tasksPerStep: 2, groupSize: 8, learningRate: 0.02 }),
        saveEvery: 1,
        agent: async ({ question }, { llm }) => {
          if (step >= Number(process.env.PAUSE_AT)) {
            console.log("Paused.");
            while (!existsSync("go-" + step)) await new Promise((resolve) => setTimeout(resolve, 10));
          }
          return [...(await ask(llm, question, { max_tokens: 4 }))].filter((letter) => /[a-z]/i.test(letter)).length;
        },
        onEvent: (event) => void (event.type === "step" && (step = event.step)),
      };
      let step = 0;`;
    const [dir, mark] = [project({ "agl.config.ts": config }), randomUUID()];
    const env = { AGL_PYTHON: python, AGL_TEST_MARK: mark };
    const train = (PAUSE_AT) => start(dir, ["train", "--out", "run", "--resume"], { env: { ...env, PAUSE_AT } });

    const first = train("3");
    await first.printed(/Paused/);
    process.kill(workerOf(mark, 1), "SIGKILL");
    writeFileSync(join(dir, "go-3"), "");
    expect(await first.done).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/PyTorch worker 1 died.*--resume/),
    });
    expect(processesMarked(mark)).toEqual([]);

    const second = train("6");
    await second.printed(/Paused/);
    process.kill(workerOf(mark, 0), "SIGSTOP");
    second.child.kill("SIGKILL");
    await until(() => processesMarked(mark).length === 0);

    expect(await train("99").done).toMatchObject({ code: 0 });
    expect(processesMarked(mark)).toEqual([]);
    const metrics = readMetrics(join(dir, "run"));
    expect(metrics.map(({ step }) => step)).toEqual([...Array(13).keys()]);
    expect(metrics.at(-1)["train/reward"]).toBeGreaterThan(metrics[1]["train/reward"] + 1);

    const flags = ["--run", "run", "--out", "merged", "--merged", "--set", "policy.processes=1"];
    expect((await aglJson(dir, ["export", ...flags], { env })).gap).toBeLessThan(1e-4);
  });

  test("on one machine, nothing listens beyond loopback", async () => {
    const { mark } = await marked({});
    const isOurs = (line) => processesMarked(mark).some(({ pid }) => line.includes(`pid=${pid},`));
    const listeners = execFileSync("ss", ["-ltnp"], { encoding: "utf8" }).split("\n").filter(isOurs);
    expect(new Set(listeners.map((line) => line.match(/(\S+):\d+ /)[1]))).toEqual(new Set(["127.0.0.1"]));
  });

  test("a worker that hangs fails every call, and is killed", async () => {
    const { mark, policy } = await marked({ timeoutSeconds: 2 });
    process.kill(workerOf(mark, 0), "SIGSTOP");
    const hung = { code: "AGL_UNAVAILABLE", message: expect.stringMatching(/worker 0 gave no answer for 2 s/) };
    const calls = [policy.sample({ prompt: [1] }), policy.forwardBackward(rows, given)];
    await Promise.all(calls.map((call) => expect(call).rejects.toMatchObject(hung)));
    expect(processesMarked(mark)).toEqual([]);
    await expect(policy.publish()).rejects.toMatchObject(hung);
  });

  test("a worker that runs out of memory says so, with the options that save some", async () => {
    const { mark, policy } = await marked({ device: "cpu", microBatchTokens: 1e6 });
    await policy.forwardBackward(rows, given);
    const pid = workerOf(mark, 0);
    const kilobytes = Number(readFileSync(`/proc/${pid}/status`, "utf8").match(/VmData:\s*(\d+)/)[1]);
    execFileSync("prlimit", [`--pid=${pid}`, `--data=${1024 * kilobytes + 100e6}`]);
    const long = Array(200).fill({ prompt: Array(2000).fill(1), response: [1], dLogprobs: [1] });
    await expect(policy.forwardBackward(long, given)).rejects.toThrow(/worker 0 ran out of memory.*`microBatchTokens`/);
    expect(processesMarked(mark)).toEqual([]);
  });

  test("the check names a missing package", async () => {
    const dir = scratch();
    execFileSync(python, ["-m", "venv", "--without-pip", dir]);
    const opening = openTorch({ model, python: "bin/python" }, { root: dir });
    await expect(opening).rejects.toThrow(/peft is not installed.*torch is not installed.*pip install -r/);
  });

  test("the check gives the problems of every node at once, before any worker starts", async () => {
    const peft = (version) => project({ [`peft-${version}.dist-info/METADATA`]: `Name: peft\nVersion: ${version}\n` });
    const libraries = project({ "libcudnn.so.8": "" });
    const nodes = [
      ["env", `LD_LIBRARY_PATH=${libraries}`, "CUDA_VISIBLE_DEVICES="],
      ["env", `PYTHONPATH=${peft("0.9.0")}`],
      ["env", `PYTHONPATH=${peft("99.0")}`],
    ];
    const warnings = [];
    const context = { log: { ...log, warn: (line) => warnings.push(line) } };
    const { message } = await openTorch({ model, nodes, host: "127.0.0.1", device: "cuda" }, context).catch(
      (error) => error,
    );
    expect(message.split("\n")).toEqual([
      expect.stringMatching(/Node 0 .*(finds no GPU|without CUDA)/),
      expect.stringMatching(/Node 1 .*peft is 0.9.0, older than/),
      expect.stringMatching(/Node 2 .*peft is 99.0, and .* on node 0/),
    ]);
    expect(warnings[0]).toContain(`${libraries} hide PyTorch's own`);
  });
});

test.skipIf(!python)("on macOS, which has no signal for it, a frozen worker still ends with its parent", async () => {
  const mark = randomUUID();
  const worker = `
import os, signal, sys, worker
sys.platform = "darwin"
worker.die_with_parent()
print("ready", flush=True)
os.kill(os.getpid(), signal.SIGSTOP)`;
  const parent = "import subprocess, sys; subprocess.run([sys.executable, '-Bc', sys.argv[1]], start_new_session=True)";
  const options = { cwd: inRepository("packages/policy-torch/python"), env: { ...process.env, AGL_TEST_MARK: mark } };
  const child = spawn(python, ["-c", parent, worker], options);
  await once(child.stdout, "data");
  expect(processesMarked(mark)).toHaveLength(3);
  child.kill("SIGKILL");
  await expect.poll(() => processesMarked(mark), { timeout: 30_000 }).toEqual([]);
});
