import { tripletAdapter } from "@agl/adapter-triplet";
import { grpo } from "@agl/algo-grpo";
import { callSpan, rewardSpan } from "@agl/types/internal";
import { randomStream } from "@agl/utils";
import { vi } from "vitest";

let callCount = 0;

/** An answered call. `sample` overrides parts of its sample. */
export function call(prompt, tokens, sample = {}, rest = {}) {
  return {
    ...{ id: `call${callCount++}`, agent: null, outcome: "ok", request: null, reply: null, sampling: {}, prompt },
    sample: { tokens, text: "", logprobs: tokens.map(() => -1), finish: "end", version: 0, ...sample },
    ...rest,
  };
}

/** Scores each token by `logprobOf`, and keeps what every update was given. */
export function scriptedPolicy(logprobOf = () => -1, { updateMs = 0, applied = true } = {}) {
  const score = (row, weights) => ({
    logprobs: Float32Array.from(row.response, (token, t) => (row.mask[t] ? logprobOf(token, weights) : 0)),
  });
  const policy = {
    info: { contextLength: 100, learningRate: 0.5 },
    version: 0,
    /** For each update: its rows, their derivatives, and the optimizer's options. */
    updates: [],
    /** The weights of each extra pass. */
    passes: [],
    async logprobs(rows, { weights }) {
      policy.passes.push(weights);
      return rows.map((row) => score(row, weights));
    },
    async forwardBackward(rows, loss) {
      if (updateMs) await wait(updateMs);
      const results = rows.map((row) => loss(score(row, "current"), row));
      policy.updates.push({ rows, slopes: results.map(({ dLogprobs }) => [...dLogprobs]) });
      const metrics = {};
      for (const [name, value] of results.flatMap((result) => Object.entries(result.metrics ?? {}))) {
        metrics[name] = (metrics[name] ?? 0) + value;
      }
      return { loss: results.reduce((sum, { value }) => sum + value, 0), metrics };
    },
    async optimStep(options) {
      policy.updates.at(-1).options = options;
      return { gradNorm: 1, applied };
    },
    publish: async () => ({ version: ++policy.version }),
  };
  return policy;
}

const wait = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Runs GRPO on a fake clock, in place of the Trainer. Without `train`, task n is the nth drawn.
 * A rollout is `play(task, copy, tools)`,
 * which returns its reward: `tools.ask(make)` records the call that `make` gives, and `tools.wait(ms)` takes time.
 */
export async function simulate(options, play, world = {}) {
  const { policy = scriptedPolicy(), seed = 0, agentMatch, train = [], algorithm = grpo, rewardMode = "final" } = world;
  vi.useFakeTimers({ now: 0 });
  const [steps, groups, warnings, notes] = [[], [], [], []];
  let [drawn, held] = [0, null];

  function launch(task, { copies, sampling, metadata }) {
    const group = {
      id: groups.length,
      task,
      sampling,
      metadata,
      minVersion: null,
      launchedAt: Date.now(),
      cancelled: false,
      calls: [],
    };
    const cancelled = new Promise((resolve) => {
      group.cancel = async () => {
        group.cancelled = true;
        resolve(null);
      };
    });
    async function rollout(copy) {
      const [calls, spans] = [[], []];
      const record = (span) => spans.push({ ...span, sequenceId: spans.length });
      async function ask(make) {
        while (held) await held;
        const made = await make(sampling);
        if (group.cancelled) return new Promise(() => {});
        for (const list of [calls, group.calls]) list.push(made);
        record(callSpan({}, made));
        if (made.sample) group.minVersion = Math.min(group.minVersion ?? Infinity, made.sample.version);
        return made;
      }
      const report = (value) => record(rewardSpan({}, value));
      const reward = await Promise.race([play(task, copy, { ask, wait, report, launch: group.id }), cancelled]);
      const attempt = { rolloutId: `${group.id}-${copy}`, attemptId: "a" };
      return { rollout: { attempt }, calls, spans, reward };
    }
    group.results = Promise.all(Array.from({ length: copies }, (_, copy) => rollout(copy)));
    groups.push(group);
    return group;
  }

  const ctx = {
    ...{ step: 0, stepsBefore: 0, train, policy, launch, adapter: tripletAdapter({ agentMatch }) },
    ...{
      passReward: 1,
      rewardMode,
      persist() {},
      store: { appendSpans: async (spans) => notes.push(...spans) },
    },
    log: { warn: (line) => warnings.push(line) },
    draw: (count) => Array.from({ length: count }, () => (train.length > 0 ? train[drawn++ % train.length] : drawn++)),
    random: (...labels) => randomStream(seed, ...labels),
    hold(work) {
      held = work().finally(() => {
        held = null;
      });
      return held;
    },
    async endStep(metrics) {
      steps.push({ ...metrics, at: Date.now() });
      ctx.step++;
    },
  };
  try {
    await Promise.all([algorithm(options).run(ctx), vi.runAllTimersAsync()]);
    return { steps, groups, warnings, notes, policy };
  } finally {
    vi.useRealTimers();
  }
}

/** One step on one group, whose rollouts are given as `[reward, ...calls]`. */
export async function oneGroup(options, rollouts, world = {}) {
  const play = async (_, copy, { ask }) => {
    const [reward, ...calls] = rollouts[copy];
    for (const made of calls) await ask(() => made);
    return reward;
  };
  const run = await simulate({ steps: 1, tasksPerStep: 1, groupSize: rollouts.length, ...options }, play, world);
  return { ...run, ...run.policy.updates[0], metrics: run.steps[0] };
}

export const dropped = (metrics) =>
  Object.fromEntries(
    Object.entries(metrics).flatMap(([name, calls]) =>
      name.startsWith("calls/dropped/") ? [[name.slice(14), calls]] : [],
    ),
  );
