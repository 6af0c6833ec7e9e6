import { basename } from "node:path";
import { inspect } from "node:util";
import { bindLlm } from "@agl/gateway";
import { isScore, returnedSpan } from "@agl/runs/internal";
import {
  type Agent,
  type AgentContext,
  AglError,
  type Attempt,
  type AttemptRef,
  createSpan,
  type Failure,
  failureOf,
  isObject,
  jsonSchema,
  type Logger,
  type NewSpan,
  parseOptions,
  type Rollout,
  readReward,
  type Store,
  type Tracer,
} from "@agl/types";
import { isLlmResource, redactSpan, rememberSecrets, rewardSpan } from "@agl/types/internal";
import { deriveSeed, withImages } from "@agl/utils";
import { namedImages, untilAborted } from "@agl/utils/internal";
import { z } from "zod";
import type { Hooks } from "../config.js";
import { supervise } from "./uncaught.js";

const MAX_ERROR_CHARS = 4000;

export interface AttemptOptions {
  agent: Agent<unknown>;
  store: Store;
  tracer: Tracer;
  hooks: readonly Hooks[];
  logger: Logger;
  root: string;
  quiet: boolean;
}

export type Claimed = Rollout & { attempt: Attempt };

/** Runs the agent on a claimed rollout and ends the attempt. It rejects only if the store does. */
export async function runAttempt(options: AttemptOptions, rollout: Claimed, signal: AbortSignal): Promise<void> {
  const { store, tracer, hooks, logger, quiet } = options;
  const { attempt } = rollout;
  const started = performance.now();
  const label = `[Worker ${attempt.workerId} | Rollout ${rollout.id}]`;

  let ending: Partial<Attempt> = { status: "succeeded" };
  try {
    await supervise((own) => play(options, rollout, own), signal);
  } catch (error) {
    // A runner that is told to stop hands its work back, where the rollout allows another try.
    const handBack = signal.aborted && rollout.config.retryCondition.includes("unresponsive");
    ending = { status: handBack ? "unresponsive" : "failed", error: describe(error) };
    logger[quiet ? "debug" : "warn"](`${label} Failed: ${ending.error?.message}`);
    if (error instanceof Error && !signal.aborted) logger.debug(error.stack);
  }

  const spans = await store.listSpans(rollout.id, { attemptId: attempt.attemptId });
  if (!ending.error) {
    const seconds = ((performance.now() - started) / 1000).toFixed(2);
    const reward = spans.map(readReward).findLast((value) => value !== null) ?? null;
    const line = `${label} Completed in ${seconds}s. Collected ${spans.length} span(s). Final reward: ${reward}`;
    logger[quiet ? "debug" : "info"](line);
  }
  await fire(hooks, "onRolloutEnd", { rollout, tracer, spans }, logger);
  await store.updateAttempt(attempt, ending);
}

async function play(options: AttemptOptions, rollout: Claimed, signal: AbortSignal): Promise<void> {
  const { agent, store, tracer, hooks, logger, root } = options;
  const { id, mode, attempt, metadata, resourcesId, sampling } = rollout;
  const ref = { rolloutId: id, attemptId: attempt.attemptId };
  const [record] = await store.listResources(resourcesId === null ? { latest: true } : { id: resourcesId });
  const { main_llm: model, ...others } = record?.resources ?? {};
  const task = await withImages(rollout.input, store);
  const [lost] = namedImages(task);
  if (lost) {
    const remedy = "Launch the task with the image's data URL.";
    throw new AglError(
      "AGL_NOT_FOUND",
      `The task names the image ${lost.slice(0, 8)}, which the store lacks. ${remedy}`,
    );
  }
  rememberSecrets(process.env);
  const appendSpans = (spans: NewSpan[]) => store.appendSpans(spans.map(redactSpan));
  const reports = new Reports(appendSpans, ref);
  const ctx: AgentContext = {
    get llm() {
      if (isLlmResource(model)) return bindLlm(model, ref);
      throw new AglError(
        "AGL_INVALID_OPTION",
        "The agent read `llm`, but the run has no model. Set `policy` or `llm`.",
      );
    },
    resources: others,
    tracer,
    signal,
    root,
    rollout: { id, mode, attempt, metadata, seed: sampling.seed ?? deriveSeed(id) },
    reward: reports.reward,
    observe: reports.observe,
  };

  await fire(hooks, "onRolloutStart", { rollout, tracer }, logger);
  await store.updateAttempt(ref, { status: "running" });
  const returned = await tracer.run(ref, appendSpans, async () => {
    await fire(hooks, "onTraceStart", { rollout, tracer }, logger);
    signal.throwIfAborted();
    // The tracer's run must end even if the agent never does.
    const result = await untilAborted(Promise.resolve(agent(task, ctx)).finally(reports.close), signal);
    signal.throwIfAborted();
    await fire(hooks, "onTraceEnd", { rollout, tracer }, logger);
    return result;
  });
  await reports.finish(returned);
}

const rewardSchema = z.union([z.number(), z.boolean().transform(Number)], "expected a finite number or a boolean");
const metricsSchema = z.record(z.string(), z.number());
const detailSchema = z.strictObject({ parts: metricsSchema.optional(), reason: z.string().optional() });
const resultSchema = z.strictObject({
  reward: rewardSchema.nullish(),
  output: jsonSchema.optional(),
  metrics: metricsSchema.optional(),
});

/** Stores what one attempt's agent reports, in the order reported, whether or not the agent awaits each write. */
class Reports {
  #writes: Promise<unknown> = Promise.resolve();
  #isOpen = true;

  constructor(
    private readonly appendSpans: (spans: NewSpan[]) => Promise<unknown>,
    private readonly ref: AttemptRef,
  ) {}

  readonly reward: AgentContext["reward"] = (value, detail = {}) =>
    this.#report(() => [
      rewardSpan(this.ref, checkReward(value, "reported"), parseOptions("ctx.reward()", detailSchema, detail)),
    ]);

  readonly observe: AgentContext["observe"] = (text) =>
    this.#report(() => [createSpan(this.ref, "agl.observation", { "agl.observation.text": String(text) })]);

  /** The agent has returned, which is its last word: what a stray timer or promise reports later is dropped. */
  readonly close = () => {
    this.#isOpen = false;
  };

  /** Stores what the agent returned. Rejects if this or any earlier write failed. */
  finish(returned: unknown): Promise<void> {
    this.close();
    return this.#write(() => {
      if (returned === null || returned === undefined) return [];
      if (!isObject(returned)) return [rewardSpan(this.ref, checkReward(returned, "returned"))];
      const { reward, ...rest } = parseOptions("The agent's result", resultSchema, returned);
      const spans = typeof reward === "number" ? [rewardSpan(this.ref, checkReward(reward, "returned"))] : [];
      if (rest.output === undefined && rest.metrics === undefined) return spans;
      return [returnedSpan(this.ref, rest), ...spans];
    });
  }

  #report(build: () => NewSpan[]): Promise<void> {
    return this.#isOpen ? this.#write(build) : Promise.resolve();
  }

  #write(build: () => NewSpan[]): Promise<void> {
    const write = this.#writes.then(async () => {
      const spans = build();
      if (spans.length > 0) await this.appendSpans(spans);
    });
    write.catch(() => {}); // `finish` reports it.
    this.#writes = write;
    return write;
  }
}

function checkReward(value: unknown, verb: string): number {
  const { data } = rewardSchema.safeParse(value);
  if (isScore(data)) return data;
  const problem = `The agent ${verb} ${inspect(value, { maxStringLength: 60, maxArrayLength: 3, depth: 0 })} as its reward.`;
  throw new AglError("AGL_INVALID_INPUT", `${problem} A reward is a finite number within ±2⁵³, or a boolean.`);
}

/** Runs the hooks one at a time, in order. A hook's error is logged and changes nothing. */
async function fire<Name extends keyof Hooks>(
  hooks: readonly Hooks[],
  name: Name,
  event: Parameters<NonNullable<Hooks[Name]>>[0],
  log: Logger,
): Promise<void> {
  for (const set of hooks) {
    try {
      await (set[name] as ((input: typeof event) => unknown) | undefined)?.call(set, event);
    } catch (error) {
      log.error(`The hook ${name} threw on rollout ${event.rollout.id}: ${failureOf(error).message}`);
    }
  }
}

/** An agent's error with the line of the user's own code that raised it. */
function describe(error: unknown): Failure {
  const { code, message } = failureOf(error, "AGL_AGENT_FAILED");
  const frames = error instanceof Error && !AglError.is(error) ? (error.stack?.split("\n    at ").slice(1) ?? []) : [];
  const own = frames.find(isUsers)?.match(/([^\s(]+:\d+):\d+\)?$/);
  const [stack, ...causes] = stacksOf(error);
  return {
    code,
    message: message.slice(0, MAX_ERROR_CHARS) + (own?.[1] ? ` (${basename(own[1])})` : ""),
    ...(frames.length > 0 && { stack }),
    ...(causes.length > 0 && { cause: causes.join("\nCaused by: ").slice(0, MAX_ERROR_CHARS) }),
  };
}

/** The stacks of an error and of its first few causes, which may form a circle. */
function stacksOf(error: unknown, depth = 5): string[] {
  const { stack = error, cause } = error instanceof Error ? error : ({} as Partial<Error>);
  const own = failureOf(stack).message.slice(0, MAX_ERROR_CHARS);
  return cause === undefined || depth === 0 ? [own] : [own, ...stacksOf(cause, depth - 1)];
}

const HERE = new URL(".", import.meta.url).href;
const isUsers = (frame: string) => !/node_modules|node:|<anonymous>\)/.test(frame) && !frame.includes(HERE);
