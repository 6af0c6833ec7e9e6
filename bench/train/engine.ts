// Measures the engine in a process of its own, so that the peak memory is one job's. Reads a job, prints a result.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { grpo } from "@agl/algo-grpo";
import { Trainer } from "@agl/core";
import { type OnnxPolicyOptions, onnxPolicy } from "@agl/policy-onnx";
import type { Policy, Row, Tokens } from "@agl/types";
import { mean, parseImage } from "@agl/utils";
import { agent, type Problem } from "../../examples/quickstart/agent.js";
import { torchPolicy } from "../../packages/policy-torch/src/index.js";
import { type Cost, MODEL, type Pictures, picture, quiet, type Script } from "./workloads.js";

type Setting = "model" | "device" | "weights" | "arithmetic" | "samplerPrecision" | "imageSize";
export type Job = Pick<Partial<OnnxPolicyOptions>, Setting> & Work & { torch?: { python: string } };

type Work =
  | { kind: "quickstart"; steps: number }
  | { kind: "script"; script: Script; learn?: false }
  | ({ kind: "pictures" } & Pictures)
  /** Samples again from each step's prompts, and learns from tied groups too. */
  | { kind: "replay"; prompts: Tokens[][]; share: boolean };

export interface Result extends Cost {
  /** For each step: the rows that were trained, the prompts that were sampled from, and the quickstart's tasks. */
  rows: Row[][];
  prompts: Tokens[][];
  tasks: Problem[][];
}

const job: Job = JSON.parse(readFileSync(0, "utf8"));
const { device, weights, arithmetic, samplerPrecision, imageSize } = job;
const model = job.model ?? MODEL;
const plugin = job.torch
  ? torchPolicy({ model, imageSize, device: device === "cuda" ? device : "cpu", processes: 1, ...job.torch })
  : onnxPolicy({ model, device, weights, arithmetic, samplerPrecision, imageSize });
const seconds = () => performance.now() / 1000;
const seen: Omit<Result, keyof Cost> = { rows: [], prompts: [], tasks: [] };
const times: { learning: number; step: number }[] = [];

/** The real thing: the Trainer, the gateway and the quickstart's agent on the OpenAI SDK. */
async function quickstart(steps: number): Promise<void> {
  let [rows, prompts, tasks]: [Row[], Tokens[], Problem[]] = [[], [], []];
  const watched = (policy: Policy): Policy => {
    const { sample, forwardBackward } = policy;
    policy.sample = (request) => {
      prompts.push(request.prompt);
      return sample(request);
    };
    policy.forwardBackward = (batch, ...rest) => {
      rows.push(...batch.map(({ prompt, response }) => ({ prompt, response })));
      return forwardBackward(batch, ...rest);
    };
    return policy;
  };
  const trainer = new Trainer({
    policy: { name: "watched", open: (options) => plugin.open(options).then(watched) },
    algorithm: grpo({ steps, tasksPerStep: 8, groupSize: 8 }),
    logger: quiet,
    onEvent(event) {
      if (event.type !== "step" || !event.metrics["time/step"]) return;
      times.push({ learning: event.metrics["time/update"] as number, step: event.metrics["time/step"] });
      // Before the first step's 64 rollouts comes the Trainer's check of the agent.
      seen.prompts.push(prompts.slice(-64));
      seen.tasks.push([...new Map(tasks.slice(-64).map((task) => [task.question, task])).values()]);
      seen.rows.push(rows);
      [rows, prompts, tasks] = [[], [], []];
    },
  });
  const train = fileURLToPath(new URL("../../examples/quickstart/train.jsonl", import.meta.url));
  const noting: typeof agent = (task, context) => {
    tasks.push(task);
    return agent(task, context);
  };
  await trainer.fit(noting, { train });
}

async function step(policy: Policy, rollouts: (() => Promise<Row>)[], learn = true): Promise<void> {
  const start = seconds();
  const rows = await Promise.all(rollouts.map((rollout) => rollout()));
  const sampled = seconds();
  if (learn) {
    await policy.forwardBackward(rows, ({ logprobs }, row) => ({
      value: 0,
      dLogprobs: logprobs.map(() => (rows.indexOf(row) % 2 ? 1 : -1)),
    }));
    // These advantages mean nothing, and must not change what later steps sample.
    await policy.optimStep({ learningRate: 0 });
    seen.rows.push(rows);
  }
  // This also empties the prefix cache, so no step gains from the one before.
  await policy.publish();
  times.push({ learning: seconds() - sampled, step: seconds() - start });
}

async function play(policy: Policy, turns: Tokens[], sampled: number): Promise<Row> {
  const [tokens, mask]: [number[], number[]] = [[], []];
  for (const turn of turns) {
    tokens.push(...turn);
    mask.push(...turn.map(() => 0));
    // A reply that ends early is continued, since lengths are fixed.
    for (const end = tokens.length + sampled; tokens.length < end; ) {
      const reply = await policy.sample({ prompt: tokens, maxTokens: end - tokens.length });
      tokens.push(...reply.tokens);
      mask.push(...reply.tokens.map(() => 1));
    }
  }
  const start = mask.indexOf(1);
  return { prompt: tokens.slice(0, start), response: tokens.slice(start), mask: mask.slice(start) };
}

async function scripted(job: Exclude<Job, { kind: "quickstart" }>): Promise<void> {
  const policy = await plugin.open({ seed: 0, log: quiet, sampleOnly: job.kind === "script" && job.learn === false });
  // As under the Trainer, whose check of the agent comes before the first step.
  await policy.sample({ prompt: [0], maxTokens: 1 });
  if (job.kind === "script") {
    const { rollouts, sampled, steps } = job.script;
    const encoded = await Promise.all(rollouts.map((turns) => Promise.all(turns.map((turn) => policy.encode(turn)))));
    const players = encoded.map((turns) => () => play(policy, turns, sampled));
    // A GPU's first step loads and compiles its kernels, so neither side counts it.
    if (device && device !== "cpu") await step(policy, players, job.learn);
    times.length = 0;
    for (let i = 0; i < steps; i++) await step(policy, players, job.learn);
  } else if (job.kind === "pictures") {
    const ask = async (file: string, sampled: number) => {
      const images = [{ ...parseImage(Buffer.from(file, "base64")), at: 0 }];
      const prompt = await policy.encodeChat({ messages: [{ role: "user", content: job.question, images }] });
      return play(policy, [prompt], sampled);
    };
    // The agent's check would load the tower. The step's own pictures are new to it, and are decoded in the step.
    await ask(picture(0, job.imageSize), 1);
    const players = job.pictures.flatMap((file) => Array(8).fill(() => ask(file, job.sampled)));
    await step(policy, players);
  } else {
    for (const prompts of job.prompts) {
      const players = prompts.map((tokens, i) => async () => {
        // Prompts that differ in their first token share nothing.
        const prompt = job.share ? tokens : [100 + i, ...tokens.slice(1)];
        return { prompt, response: (await policy.sample({ prompt, maxTokens: 20 })).tokens };
      });
      await step(policy, players);
    }
  }
  await policy.close();
}

await (job.kind === "quickstart" ? quickstart(job.steps) : scripted(job));
const [learning, whole] = [mean(times.map((time) => time.learning)), mean(times.map((time) => time.step))];
const peakBytes = 1024 * process.resourceUsage().maxRSS;
console.log(JSON.stringify({ ...seen, sampling: whole - learning, learning, step: whole, peakBytes } satisfies Result));
