import { basename } from "node:path";
import { bindLlm } from "@agl/gateway";
import {
  type Agent,
  type AgentContext,
  AglError,
  type Attempt,
  type Failure,
  failureOf,
  type Logger,
  type NewSpan,
  type Rollout,
  readReward,
  type Store,
  type Tracer,
} from "@agl/types";
import { isLlmResource, redactSpan, rememberSecrets } from "@agl/types/internal";
import { deriveSeed, untilAborted } from "@agl/utils";
import { fire, type Hooks } from "./hooks.js";
import { Reports } from "./reports.js";
import { supervise } from "./strays.js";

const MAX_ERROR_CHARS = 4000;

export interface Workplace {
  agent: Agent<unknown>;
  store: Store;
  tracer: Tracer;
  hooks: readonly Hooks[];
  logger: Logger;
  root: string;
}

export type Claimed = Rollout & { attempt: Attempt };

/** Runs the agent on a claimed rollout and ends the attempt. It rejects only if the store does. */
export async function runAttempt(place: Workplace, rollout: Claimed, signal: AbortSignal): Promise<void> {
  const { store, tracer, hooks, logger } = place;
  const { attempt } = rollout;
  const started = performance.now();
  const label = `[Worker ${attempt.workerId} | Rollout ${rollout.id}]`;

  let ending: Partial<Attempt> = { status: "succeeded" };
  try {
    await supervise((own) => play(place, rollout, own), signal);
  } catch (error) {
    // A runner that is told to stop hands its work back, where the rollout allows another try.
    const handBack = signal.aborted && rollout.config.retryCondition.includes("unresponsive");
    ending = { status: handBack ? "unresponsive" : "failed", error: describe(error) };
    logger.warn(`${label} Failed: ${ending.error?.message}`);
    if (error instanceof Error && !signal.aborted) logger.debug(error.stack);
  }

  const spans = await store.listSpans(rollout.id, { attemptId: attempt.attemptId });
  if (!ending.error) {
    const seconds = ((performance.now() - started) / 1000).toFixed(2);
    const reward = spans.map(readReward).findLast((value) => value !== null) ?? null;
    logger.info(`${label} Completed in ${seconds}s. Collected ${spans.length} span(s). Final reward: ${reward}`);
  }
  await fire(hooks, "onRolloutEnd", { rollout, tracer, spans }, logger);
  await store.updateAttempt(attempt, ending);
}

async function play(place: Workplace, rollout: Claimed, signal: AbortSignal): Promise<void> {
  const { agent, store, tracer, hooks, logger, root } = place;
  const { id, mode, attempt, metadata, resourcesId, sampling } = rollout;
  const ref = { rolloutId: id, attemptId: attempt.attemptId };
  const [record] = await store.listResources(resourcesId === null ? { latest: true } : { id: resourcesId });
  const { main_llm: model, ...others } = record?.resources ?? {};
  rememberSecrets(process.env);
  const appendSpans = (spans: NewSpan[]) => store.appendSpans(spans.map(redactSpan));
  const reports = new Reports({ appendSpans }, ref);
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
    const result = await untilAborted(Promise.resolve(agent(rollout.input, ctx)).finally(reports.close), signal);
    signal.throwIfAborted();
    await fire(hooks, "onTraceEnd", { rollout, tracer }, logger);
    return result;
  });
  await reports.finish(returned);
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
